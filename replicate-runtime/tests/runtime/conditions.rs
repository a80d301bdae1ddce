//! Fields that only some connections get, or only sometimes.

use replicate_runtime::Classes;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};

use crate::support::*;

#[derive(Actor, Default)]
struct Safe {
    #[replicated]
    dial: u32,
    #[replicated(if = net_owner)]
    code: u32,
    #[replicated(if = net_initial)]
    serial: u32,
    #[replicated(if = !net_initial)]
    afterthought: u32,
    #[replicated(if = self.is_open)]
    contents: String,
    #[replicated(if = self.is_open)]
    coins: u32,
    #[replicated(if = world.get_as::<Player>(viewer).is_ok_and(|player| player.team == self.team))]
    plans: u32,
    #[replicated(if = time > self.opens_at)]
    will: u32,
    is_open: bool,
    team: u8,
    opens_at: f64,
}

fn with_safe(link: Link, safe: Safe) -> (Sim, ConnectionId, ActorRef<Player>, ActorRef<Safe>) {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Safe>(), 5);
    let (ann, controller) = join(&mut sim, link);
    let safe = sim.server().spawn(safe, SpawnParams::default());
    sim.run(secs(2));
    (sim, ann, controller, safe)
}

#[test]
fn a_new_owner_gets_the_owner_only_fields_and_the_old_one_keeps_what_it_had() {
    let (mut sim, ann, anns, safe) = with_safe(bad_link(), Safe { code: 1, ..Safe::default() });
    let (bob, bobs) = join(&mut sim, bad_link());
    let codes = |sim: &mut Sim| {
        sim.run(secs(3));
        [ann, bob].map(|client| sim.client(client).get(safe).unwrap().code)
    };
    assert_eq!(codes(&mut sim), [0, 0]);
    change(&mut sim, safe, |_, cx| cx.set_owner(anns)).unwrap();
    assert_eq!(codes(&mut sim), [1, 0]);
    change(&mut sim, safe, |safe, cx| {
        safe.code = 2;
        cx.set_owner(bobs).unwrap();
    });
    assert_eq!(codes(&mut sim), [1, 2]);
}

#[test]
fn a_change_of_owner_takes_effect_at_once_however_rarely_the_actor_is_looked_at() {
    let (mut sim, ann, controller, safe) = with_safe(Link::perfect(), Safe::default());
    change(&mut sim, safe, |safe, cx| {
        safe.code = 7;
        cx.set_net_update_frequency(0.1);
    });
    sim.step();
    change(&mut sim, safe, |_, cx| cx.set_owner(controller)).unwrap();
    sim.step();
    assert_eq!(sim.client(ann).get(safe).unwrap().code, 7);
}

#[test]
fn a_value_that_the_connection_is_known_to_hold_is_not_sent_again_when_its_condition_returns() {
    let contents = Random::new(1).text(600);
    let (mut sim, ann, _, safe) = with_safe(Link::perfect(), Safe { contents, is_open: true, ..Safe::default() });
    let sent = bytes_during(&mut sim, ann, |sim| {
        for is_open in [false, true, false, true] {
            change(sim, safe, |safe, _| safe.is_open = is_open);
            sim.run(ms(100));
        }
    });
    assert!(sent < 30, "{sent}");
}

#[test]
fn nothing_written_while_a_condition_is_false_arrives_in_a_resend_or_serves_as_a_baseline() {
    let (mut sim, ann, _, safe) = with_safe(Link::perfect(), Safe { coins: 10, is_open: true, ..Safe::default() });
    sim.drop_next(ann, Toward::Client, 1);
    change(&mut sim, safe, |safe, _| (safe.coins, safe.dial) = (11, 1));
    sim.step();
    change(&mut sim, safe, |safe, _| (safe.coins, safe.is_open) = (5000, false));
    sim.run(ms(500));
    let copy = sim.client(ann).get(safe).unwrap();
    assert_eq!((copy.dial, copy.coins), (1, 10));
    change(&mut sim, safe, |safe, _| (safe.coins, safe.is_open) = (5001, true));
    sim.step();
    assert_eq!(sim.client(ann).get(safe).unwrap().coins, 5001);
}

#[test]
fn a_field_that_went_back_to_its_default_while_withheld_is_caught_up_on() {
    let (mut sim, ann, _, safe) = with_safe(bad_link(), Safe { coins: 10, is_open: true, ..Safe::default() });
    for (coins, is_open) in [(0, false), (0, true)] {
        change(&mut sim, safe, |safe, _| (safe.coins, safe.is_open) = (coins, is_open));
        sim.run(secs(2));
    }
    assert_eq!(sim.client(ann).get(safe).unwrap().coins, 0);
}

#[test]
fn net_initial_holds_for_the_opening_alone_even_while_that_is_being_resent() {
    let (mut sim, ann, ..) = with_safe(Link::perfect().latency(ms(100)), Safe::default());
    sim.drop_next(ann, Toward::Client, 2);
    let safe = sim.server().spawn(Safe { serial: 1, afterthought: 9, ..Safe::default() }, SpawnParams::default());
    for _ in 0..30 {
        sim.step();
        change(&mut sim, safe, |safe, _| (safe.serial, safe.dial) = (safe.serial + 1, safe.dial + 1));
    }
    let (bob, _) = join(&mut sim, Link::perfect());
    sim.run(secs(1));
    let copy = sim.client(ann).get(safe).unwrap();
    assert_eq!((copy.serial, copy.dial, copy.afterthought), (1, 30, 9));
    assert_eq!(sim.client(bob).get(safe).unwrap().serial, 31);
}

#[test]
fn a_condition_on_the_viewer_follows_other_actors_and_holds_if_it_does_for_any_viewer() {
    let (mut sim, ann, controller, safe) = with_safe(Link::perfect(), Safe { plans: 1, team: 2, ..Safe::default() });
    let plans = |sim: &mut Sim| {
        sim.step();
        sim.client(ann).get(safe).unwrap().plans
    };
    assert_eq!(plans(&mut sim), 0);
    change(&mut sim, controller, |player, _| player.team = 2);
    assert_eq!(plans(&mut sim), 1);
    change(&mut sim, controller, |player, _| player.team = 0);
    change(&mut sim, safe, |safe, _| safe.plans = 2);
    assert_eq!(plans(&mut sim), 1);
    sim.server().spawn(Player { team: 2, score: 0 }, SpawnParams::player(ann));
    assert_eq!(plans(&mut sim), 2);
}

#[test]
fn a_condition_on_the_time_turns_true_with_nothing_written() {
    let (mut sim, ann, _, safe) = with_safe(Link::perfect(), Safe { will: 1, opens_at: 4.0, ..Safe::default() });
    sim.run_until(secs(3), |sim| sim.client(ann).get(safe).unwrap().will == 1);
    assert!((4.0..4.1).contains(&sim.server().time()));
}

macro_rules! switchboard {
    ($($field:ident $line:literal)*) => {
        #[derive(Actor, Default)]
        struct Switchboard {
            $(#[replicated(if = self.connected >> $line & 1 == 1)] $field: u64,)*
            connected: u64,
        }

        impl Switchboard {
            fn lines(&mut self) -> Vec<&mut u64> {
                vec![$(&mut self.$field),*]
            }
        }
    };
}

switchboard!(
    a0 0 a1 1 a2 2 a3 3 a4 4 a5 5 a6 6 a7 7 b0 8 b1 9 b2 10 b3 11 b4 12 b5 13 b6 14 b7 15
    c0 16 c1 17 c2 18 c3 19 c4 20 c5 21 c6 22 c7 23 d0 24 d1 25 d2 26 d3 27 d4 28 d5 29 d6 30 d7 31
    e0 32 e1 33 e2 34 e3 35 e4 36 e5 37 e6 38 e7 39 f0 40 f1 41 f2 42 f3 43 f4 44 f5 45 f6 46 f7 47
    g0 48 g1 49 g2 50 g3 51 g4 52 g5 53 g6 54 g7 55 h0 56 h1 57 h2 58 h3 59 h4 60 h5 61 h6 62 h7 63
);

#[test]
fn sixty_four_different_conditions_are_each_kept_to() {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Switchboard>(), 6);
    let clients = [join(&mut sim, Link::perfect()).0, join(&mut sim, Link::perfect()).0];
    let board = sim.server().spawn(Switchboard::default(), SpawnParams::default());
    let (mut random, mut expected) = (Random::new(6), [0; 64]);
    for round in 1..=60 {
        let connected = (random.below(1 << 32) as u64) << random.below(33);
        change(&mut sim, board, |board, _| {
            board.connected = connected;
            board.lines().into_iter().for_each(|line| *line = round);
        });
        (0..64).filter(|line| connected >> line & 1 == 1).for_each(|line| expected[line] = round);
        sim.step();
        for client in clients {
            let held = sim
                .client(client)
                .update(board, |copy, _| copy.lines().into_iter().map(|line| *line).collect::<Vec<_>>());
            assert_eq!(held.unwrap(), expected);
        }
    }
}
