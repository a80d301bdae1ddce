//! Actors' arrivals and departures on clients.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, Refused, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0)]
struct Crate {
    #[replicated]
    weight: i32,
    #[replicated]
    label: String,
    scratches: u32,
}

#[actor]
impl Crate {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("began with {} at {} facing {}", self.weight, cx.location().x, cx.rotation().yaw));
    }

    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        note(cx, "destroyed");
    }

    #[event]
    fn torn_off(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("torn off with {} as {:?}", self.weight, cx.role()));
    }

    #[rpc(multicast, reliable)]
    fn rattle(&mut self, cx: &mut Context<Self>) {
        note(cx, "rattled");
    }
}

#[derive(Actor, Default)]
#[actor(net_temporary, life_span = 2.0)]
struct Bullet {
    #[actor(base)]
    base: Crate,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Bullet>()
}

fn with_one_client() -> (Sim, ConnectionId) {
    let mut sim = Sim::new(classes(), 2);
    let (ann, _) = join(&mut sim, Link::perfect());
    (sim, ann)
}

fn weighing(weight: i32) -> Crate {
    Crate { weight, ..Crate::default() }
}

#[test]
fn a_copy_has_its_place_and_fields_before_any_of_its_code_runs_whatever_is_lost() {
    let (mut sim, ann) = with_one_client();
    sim.set_link(ann, Link::perfect().loss(0.6));
    sim.server().spawn(weighing(7), SpawnParams::at(x(40.0)).rotation(Rotator::new(0, 0x4000, 0)));
    sim.run(secs(5));
    assert_eq!(notes(sim.client(ann)), ["began with 7 at 40 facing 16384"]);
}

#[test]
fn an_irrelevant_actor_goes_after_the_timeout_and_comes_back_fresh_under_the_same_handle() {
    let (mut sim, ann) = with_one_client();
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    sim.step();
    sim.client(ann).update(handle, |copy, _| copy.scratches = 3).unwrap();
    change(&mut sim, handle, |_, cx| cx.set_location(x(5000.0)));
    let took = sim.run_until(secs(6), |sim| !sim.client(ann).contains(handle));
    assert!((secs(5)..ms(5400)).contains(&took), "{took:?}");
    change(&mut sim, handle, |real, cx| {
        real.weight = 2;
        cx.set_location(x(10.0));
    });
    sim.run(ms(300));
    assert_eq!(sim.client(ann).get(handle).unwrap().scratches, 0);
    assert_eq!(notes(sim.client(ann)), ["began with 1 at 0 facing 0", "destroyed", "began with 2 at 10 facing 0"]);
}

#[test]
fn an_actor_that_is_relevant_again_within_the_timeout_stays_and_its_timeout_starts_over() {
    let (mut sim, ann) = with_one_client();
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    sim.step();
    for (at, stay) in [(5000.0, 4), (0.0, 1), (5000.0, 4), (0.0, 6)] {
        change(&mut sim, handle, |_, cx| cx.set_location(x(at)));
        sim.run(secs(stay));
    }
    assert_eq!(notes(sim.client(ann)), ["began with 1 at 0 facing 0"]);
}

#[test]
fn a_no_that_guards_a_secret_closes_the_channel_at_once_and_without_that_ticks_changes() {
    let keep_secret: [fn(&mut Context<Crate>); 2] =
        [|cx| cx.set_only_relevant_to_owner(true), |cx| cx.set_remote_role(Role::None).unwrap()];
    for keep_secret in keep_secret {
        let (mut sim, ann) = with_one_client();
        let handle = sim.server().spawn(weighing(1), SpawnParams::default());
        sim.run(ms(200));
        let sent = bytes_during(&mut sim, ann, |sim| {
            change(sim, handle, |real, cx| {
                real.label = "secret".repeat(50);
                keep_secret(cx);
            });
            sim.step();
        });
        assert!(!sim.client(ann).contains(handle) && sent < 50, "{sent}");
    }
}

#[test]
fn a_temporary_actor_is_sent_once_to_each_connection_and_each_machine_ends_its_own() {
    let (mut sim, ann) = with_one_client();
    let bullet = sim.server().spawn(Bullet { base: weighing(1) }, SpawnParams::default());
    sim.run(ms(500));
    change(&mut sim, bullet, |real, cx| {
        real.base.weight = 2;
        cx.set_location(x(5000.0));
    });
    sim.run(ms(300));
    change(&mut sim, bullet, |_, cx| cx.set_location(x(1.0)));
    let (bob, _) = join(&mut sim, Link::perfect());
    sim.run(ms(300));
    sim.server().destroy(bullet).unwrap();
    sim.run(ms(300));
    assert_eq!(notes(sim.client(ann)), ["began with 1 at 0 facing 0"]);
    assert_eq!(notes(sim.client(bob)), ["began with 2 at 1 facing 0"]);
    assert_eq!(sim.server_endpoint().stats(ann).unwrap().channels, 1, "only its controller's is left");
    sim.run(ms(500));
    assert!(sim.client(ann).contains(bullet) && sim.client(bob).contains(bullet));
    sim.run(ms(200));
    assert!(!sim.client(ann).contains(bullet) && !sim.client(bob).contains(bullet));
}

#[test]
fn a_client_may_destroy_a_temporary_copy_which_then_stays_gone() {
    let (mut sim, ann) = with_one_client();
    let bullet = sim.server().spawn(Bullet::default(), SpawnParams::default());
    sim.step();
    sim.client(ann).destroy(bullet).unwrap();
    sim.run(secs(1));
    assert!(!sim.client(ann).contains(bullet) && sim.is_connected(ann));
}

#[test]
fn tearing_off_delivers_the_end_of_that_tick_and_makes_each_copy_an_authority() {
    let (mut sim, ann) = with_one_client();
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    change(&mut sim, handle, |_, cx| cx.set_net_update_frequency(0.1));
    sim.step();
    sim.set_link(ann, bad_link());
    change(&mut sim, handle, |real, cx| {
        cx.tear_off().unwrap();
        real.weight = 2;
    });
    sim.step();
    change(&mut sim, handle, |real, _| real.weight = 3);
    let (bob, _) = join(&mut sim, Link::perfect());
    sim.run(secs(3));
    assert!(sim.server().contains(handle));
    sim.server().destroy(handle).unwrap();
    sim.run(secs(3));
    assert_eq!(notes(sim.client(ann)), ["began with 1 at 0 facing 0", "torn off with 2 as Authority"]);
    assert_eq!(notes(sim.client(bob)), NOTHING);
    assert_eq!(sim.client(ann).destroy(handle), Ok(()));
}

#[test]
fn a_spawn_a_call_and_a_destroy_arrive_once_and_in_order_though_the_first_packet_is_lost() {
    let (mut sim, ann) = with_one_client();
    sim.run(ms(200));
    sim.drop_next(ann, Toward::Client, 1);
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    sim.step();
    change(&mut sim, handle, |real, cx| real.rattle(cx));
    sim.step();
    sim.server().destroy(handle).unwrap();
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), ["began with 1 at 0 facing 0", "rattled", "destroyed"]);
}

#[test]
fn a_thousand_actors_that_come_and_go_between_sends_leave_no_ghosts() {
    let mut sim = sim_with(classes(), ServerConfig::default().bytes_per_second(3000));
    let (ann, _) = join(&mut sim, bad_link());
    let (mut living, mut random) = (Vec::new(), Random::new(3));
    for _ in 0..20 {
        living.extend((0..1000).map(|weight| sim.server().spawn(weighing(weight), SpawnParams::default())));
        sim.step();
        while living.len() > 50 {
            sim.server().destroy(living.swap_remove(random.below(living.len()))).unwrap();
        }
    }
    living.sort();
    sim.run_until(secs(20), |sim| {
        let mut held: Vec<_> = sim.client(ann).actors::<Crate>().collect();
        held.sort();
        held == living
    });
    sim.run(secs(3));
    assert_eq!(sim.server_endpoint().stats(ann).unwrap().channels, 51);
}

#[test]
fn a_client_cannot_destroy_its_proxy_and_goes_on_hearing_of_it() {
    let (mut sim, ann) = with_one_client();
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    sim.step();
    assert_eq!(sim.client(ann).destroy(handle), Err(Refused::NotAuthority));
    assert_eq!(sim.client(ann).update(handle, |_, cx| cx.tear_off()), Ok(Err(Refused::NotAuthority)));
    assert_eq!(
        sim.client(ann).take_problems()[0].to_string(),
        "`Crate.destroy`: this machine has no authority over it"
    );
    change(&mut sim, handle, |real, _| real.weight = 2);
    sim.step();
    assert_eq!(sim.client(ann).get(handle).unwrap().weight, 2);
    sim.server().destroy(handle).unwrap();
    sim.step();
    assert!(!sim.client(ann).contains(handle));
}

#[test]
fn changes_made_while_the_opening_is_on_its_way_do_not_wait_for_its_answer() {
    let (mut sim, ann) = with_one_client();
    sim.set_link(ann, Link::perfect().latency(ms(300)));
    let handle = sim.server().spawn(weighing(1), SpawnParams::default());
    sim.step();
    change(&mut sim, handle, |real, _| real.weight = 2);
    sim.run_until(secs(1), |sim| sim.client(ann).contains(handle));
    sim.step();
    assert_eq!(sim.client(ann).get(handle).unwrap().weight, 2);
}
