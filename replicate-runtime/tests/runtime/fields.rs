//! What arrives of a field, and what it costs.

use std::collections::HashMap;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ClientConfig, ProblemKind};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Stash {
    gold: u32,
    items: HashMap<String, u8>,
}

#[derive(Actor, Default)]
struct Board {
    #[replicated]
    fast: u32,
    #[replicated]
    slow: u32,
    #[replicated]
    exact: f32,
    #[replicated(precision = 0.5, range = -10.0..=10.0)]
    coarse: f32,
    #[replicated]
    text: String,
    #[replicated]
    pages: [String; 3],
    #[replicated]
    list: Vec<u32>,
    #[replicated]
    stash: Stash,
    #[replicated]
    shapes: Shapes,
}

#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq)]
struct Shapes(Vector, Rotator, Quat, Plane, CompressedPosition);

#[actor]
impl Board {
    #[rpc(multicast, reliable)]
    fn show(&mut self, cx: &mut Context<Self>, shapes: Shapes) {
        cx.emit(shapes);
    }
}

fn with_board(link: Link) -> (Sim, ConnectionId, ActorRef<Board>) {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Board>(), 4);
    let (ann, _) = join(&mut sim, link);
    let board = sim.server().spawn(Board::default(), SpawnParams::default());
    sim.run_until(secs(5), |sim| sim.client(ann).contains(board));
    sim.run(secs(1));
    (sim, ann, board)
}

/// The bytes of the one tick in which a change is made. On a perfect link it is not one with a keep-alive.
fn cost(sim: &mut Sim, client: ConnectionId, board: ActorRef<Board>, how: impl FnOnce(&mut Board)) -> u64 {
    change(sim, board, |board, _| board.fast += 1);
    sim.run(ms(100));
    bytes_during(sim, client, |sim| {
        change(sim, board, |board, _| how(board));
        sim.step();
    })
}

#[test]
fn fields_that_change_at_different_rates_only_ever_show_states_that_the_server_held() {
    let (mut sim, ann, board) = with_board(bad_link());
    sim.set_link_toward(ann, Toward::Server, bad_link().latency(ms(400)));
    let mut shown = 0;
    for tick in 1..=900 {
        change(&mut sim, board, |board, _| (board.fast, board.slow) = (tick * 3, tick / 17 * 1000));
        sim.step();
        let copy = sim.client(ann).get(board).unwrap();
        assert!(copy.fast >= shown && copy.fast.is_multiple_of(3) && copy.slow == copy.fast / 3 / 17 * 1000);
        shown = copy.fast;
    }
    sim.run_until(secs(5), |sim| sim.client(ann).get(board).unwrap().fast == 2700);
}

#[test]
fn an_actor_that_stops_ends_exactly_on_the_servers_place_though_its_last_packets_are_lost() {
    let (mut sim, ann, board) = with_board(Link::perfect().latency(ms(50)));
    for tick in 1..=30 {
        if tick == 28 {
            sim.drop_next(ann, Toward::Client, 3);
        }
        change(&mut sim, board, |_, cx| {
            cx.set_location(x(tick as f32 * 10.0));
            cx.set_velocity(x(if tick < 30 { 300.0 } else { 0.0 }));
        });
        sim.step();
    }
    sim.run(secs(1));
    let info = sim.client(ann).info(board).unwrap();
    assert_eq!((info.location(), info.velocity()), (x(300.0), Vector::ZERO));
}

#[test]
fn a_clients_own_write_lasts_until_the_next_value_and_corrupts_nothing() {
    let (mut sim, ann, board) = with_board(Link::perfect().latency(ms(100)));
    change(&mut sim, board, |board, _| (board.slow, board.list) = (10, vec![1, 2, 3]));
    sim.run_until(secs(1), |sim| {
        change(sim, board, |board, _| board.fast += 1);
        sim.client(ann).get(board).unwrap().slow == 10
    });
    sim.client(ann).update(board, |copy, _| (copy.slow, copy.list) = (999, Vec::new())).unwrap();
    sim.run(secs(1));
    assert_eq!((sim.client(ann).get(board).unwrap().slow, sim.server().get(board).unwrap().slow), (999, 10));
    change(&mut sim, board, |board, _| {
        board.slow += 1;
        board.list.push(4);
    });
    sim.run(secs(1));
    let copy = sim.client(ann).get(board).unwrap();
    assert_eq!((copy.slow, &copy.list[..]), (11, &[1, 2, 3, 4][..]));
}

#[test]
fn nothing_is_sent_for_a_change_that_is_undone_hidden_by_quantising_or_only_apparent() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    let items = || (0..40).map(|index| (format!("item {index}"), index)).collect();
    assert!(cost(&mut sim, ann, board, |board| (board.exact, board.stash.items) = (f32::NAN, items())) > 100);
    assert_eq!(cost(&mut sim, ann, board, |board| board.exact = f32::NAN), 0);
    assert_eq!(cost(&mut sim, ann, board, |board| board.stash.items = items()), 0, "an equal map in another order");
    assert_eq!(cost(&mut sim, ann, board, |board| board.coarse = 0.2), 0);
    change(&mut sim, board, |board, _| board.slow = 5);
    change(&mut sim, board, |board, _| board.slow = 0);
    assert_eq!(bytes_during(&mut sim, ann, Sim::step), 0);
    assert!(sim.client(ann).get(board).unwrap().exact.is_nan());
}

#[test]
fn a_return_to_the_acknowledged_value_is_sent_if_the_other_value_was() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    sim.drop_next(ann, Toward::Server, 5);
    for value in [5, 0] {
        change(&mut sim, board, |board, _| board.slow = value);
        sim.step();
        assert_eq!(sim.client(ann).get(board).unwrap().slow, value);
    }
}

mod built_on_monday {
    use super::*;

    #[derive(Actor)]
    pub struct Rules {
        #[replicated]
        pub lives: u8,
        #[replicated]
        pub modes: Vec<u8>,
    }

    impl Default for Rules {
        fn default() -> Self {
            Self { lives: 3, modes: vec![1, 2] }
        }
    }
}

mod built_on_friday {
    use super::*;

    #[derive(Actor, Default)]
    #[actor(hidden)]
    pub struct Rules {
        #[replicated]
        pub lives: u8,
        #[replicated]
        pub modes: Vec<u8>,
    }
}

#[test]
fn a_client_whose_defaults_differ_still_gets_the_servers_values() {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<built_on_monday::Rules>(), 1);
    let classes = Classes::new().with::<Player>().with::<built_on_friday::Rules>();
    let ann = sim.join_built_with(bad_link(), classes, ClientConfig::default()).unwrap();
    sim.server().spawn(Player::default(), SpawnParams::player(ann));
    let rules = sim.server().spawn(built_on_monday::Rules::default(), SpawnParams::default());
    sim.run(secs(3));
    change(&mut sim, rules, |rules, _| rules.modes.push(3));
    sim.run(secs(3));
    let copy = sim.client(ann).get_as::<built_on_friday::Rules>(rules).unwrap();
    assert_eq!((copy.lives, &copy.modes[..]), (3, &[1, 2, 3][..]));
    assert!(!sim.client(ann).info(rules).unwrap().is_hidden());
}

#[test]
fn array_and_list_elements_travel_separately() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    let mut random = Random::new(1);
    change(&mut sim, board, |board, _| {
        board.pages = [(); 3].map(|()| random.text(300));
        board.list = (0..5000).map(|_| random.below(1 << 30) as u32).collect();
    });
    sim.run(secs(1));
    assert!(cost(&mut sim, ann, board, |board| board.pages[1] = "short".into()) < 30);
    let edits: [fn(&mut Vec<u32>); 5] = [
        |list| list.insert(0, 7),
        |list| _ = list.remove(0),
        |list| list[2500] = 9,
        |list| list.rotate_left(1),
        |list| drop(list.splice(100..103, [1, 2])),
    ];
    for edit in edits {
        assert!((15..45).contains(&cost(&mut sim, ann, board, |board| edit(&mut board.list))));
        assert_eq!(sim.client(ann).get(board).unwrap().list.clone(), sim.server().get(board).unwrap().list);
    }
}

#[test]
fn many_inserts_at_one_place_in_a_list_stay_cheap_on_average() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    change(&mut sim, board, |board, _| board.list = (0..3000).collect());
    sim.run(secs(1));
    let sent = bytes_during(&mut sim, ann, |sim| {
        for number in 0..300 {
            change(sim, board, |board, _| board.list.insert(1500, 10_000 + number));
            sim.step();
        }
    });
    sim.run(ms(300));
    assert_eq!(sim.client(ann).get(board).unwrap().list.clone(), sim.server().get(board).unwrap().list);
    assert!(sent < 300 * 80, "{sent}");
}

#[test]
fn a_value_larger_than_a_packet_arrives_whole_while_other_actors_go_on() {
    let (mut sim, ann, board) = with_board(Link::perfect().loss(0.1).latency(ms(30)).jitter(ms(20)));
    let other = sim.server().spawn(Board::default(), SpawnParams::default());
    sim.run(secs(1));
    let text = Random::new(2).text(400_000);
    change(&mut sim, board, |board, _| (board.text, board.slow) = (text.clone(), 1));
    sim.step();
    change(&mut sim, board, |board, _| board.slow = 2);
    change(&mut sim, other, |other, _| other.text = "x".repeat(3000));
    let third = sim.server().spawn(Board::default(), SpawnParams::default());
    sim.run_until(secs(1), |sim| {
        sim.client(ann).get(other).unwrap().text.len() == 3000 && sim.client(ann).contains(third)
    });
    sim.run_until(secs(12), |sim| {
        let copy = sim.client(ann).get(board).unwrap();
        assert!(if copy.slow == 0 { copy.text.is_empty() } else { copy.text == text });
        copy.slow == 2
    });
}

#[test]
fn a_value_over_the_limit_is_reported_and_the_last_one_stays() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    change(&mut sim, board, |board, _| board.text = "kept".into());
    sim.step();
    change(&mut sim, board, |board, _| (board.text, board.slow) = ("x".repeat(2 << 20), 1));
    sim.step();
    let copy = sim.client(ann).get(board).unwrap();
    assert_eq!((&*copy.text, copy.slow), ("kept", 1));
    assert_eq!(
        sim.server().take_problems()[0].to_string(),
        "`Board.text`: the value is over the limit of 1048576 bytes"
    );
}

#[test]
fn the_compressed_types_arrive_alike_in_fields_and_arguments() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    let body = |location, velocity, rotation| CompressedPosition { location, velocity, rotation };
    let sent = Shapes(
        Vector::new(1.5, -2.5, 0.49999997),
        Rotator::new(0x1234, -1, 0x1_00ff),
        Quat::new(0.5, -0.5, 0.5, -0.5),
        Plane::new(0.6, -40_000.0, 40_000.0, -7.5),
        body(Vector::new(1e10, -1e10, 0.6), x(-0.6), Rotator::new(0x12ff, 0x3400, 0x5600)),
    );
    let arrives = Shapes(
        Vector::new(1.5, -2.5, 0.5),
        sent.1,
        Quat::new(-0.5, 0.5, -0.5, 0.5),
        sent.3,
        body(Vector::new(i32::MAX as f32, i32::MIN as f32, 614.0 / 1024.0), x(-614.0 / 1024.0), sent.4.rotation),
    );
    change(&mut sim, board, |board, cx| {
        board.shapes = sent;
        board.show(cx, sent);
    });
    sim.step();
    assert_eq!(sim.client(ann).get(board).unwrap().shapes, arrives);
    assert_eq!(sim.client(ann).take_emitted::<Shapes>(), [arrives]);
    assert_eq!(sim.server().take_emitted::<Shapes>(), [sent], "a call that runs here is not quantised");
}

#[test]
fn a_value_out_of_range_is_clamped_with_a_warning_that_names_the_field() {
    let (mut sim, ann, board) = with_board(Link::perfect());
    change(&mut sim, board, |board, _| board.coarse = -300.0);
    sim.step();
    assert_eq!(sim.client(ann).get(board).unwrap().coarse, -10.0);
    let problems = sim.server().take_problems();
    assert_eq!((problems[0].kind, problems[0].class, problems[0].member), (ProblemKind::Clamped, "Board", "coarse"));
}

#[test]
fn owner_instigator_attachment_and_hidden_replicate_like_fields() {
    let (mut sim, ann, board) = with_board(bad_link());
    let parent = sim.server().spawn(Board::default(), SpawnParams::at(x(100.0)));
    change(&mut sim, board, |_, cx| {
        cx.set_owner(parent).unwrap();
        cx.set_instigator(parent);
        cx.attach_at(parent, x(10.0)).unwrap();
        cx.set_hidden(true);
    });
    change(&mut sim, parent, |_, cx| cx.set_rotation(Rotator::new(0, 0x4000, 0)));
    sim.run(secs(3));
    let info = sim.client(ann).info(board).unwrap();
    assert!([info.owner(), info.instigator(), info.attached_to()] == [parent.upcast(); 3] && info.is_hidden());
    assert_eq!((info.attachment_offset(), info.location()), (x(10.0), Vector::new(100.0, 10.0, 0.0)));
}

#[test]
fn with_replicate_movement_off_only_the_opening_places_an_actor() {
    let (mut sim, ann, _) = with_board(Link::perfect());
    let board = sim.server().spawn(Board::default(), SpawnParams::at(x(5.0)));
    change(&mut sim, board, |_, cx| cx.set_replicate_movement(false));
    sim.step();
    change(&mut sim, board, |_, cx| cx.set_location(x(50.0)));
    sim.run(ms(300));
    assert_eq!(sim.client(ann).info(board).unwrap().location(), x(5.0));
    change(&mut sim, board, |_, cx| cx.set_replicate_movement(true));
    sim.step();
    assert_eq!(sim.client(ann).info(board).unwrap().location(), x(50.0));
}
