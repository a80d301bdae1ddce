//! A player's own runner.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ClientConfig, ProblemKind, ServerConfig, World};

use super::game::*;

fn corrections(sim: &mut Sim, player: Player) -> u64 {
    sim.client(player.id).info(player.runner).unwrap().corrections()
}

#[track_caller]
fn assert_comes_to_agree(sim: &mut Sim, player: Player) {
    play(sim, player, 3.0, |_| Keys::default());
    let truth = location(sim.server(), player.runner);
    assert_eq!(location(sim.client(player.id), player.runner), truth);
    assert_eq!(drawn(sim.client(player.id), player.runner), truth);
}

#[test]
fn input_moves_the_own_runner_in_the_same_frame() {
    for (link, frame_rate) in FRAME_RATES.into_iter().flat_map(|rate| [(lossy(), rate), (jittery(), rate)]) {
        let mut sim = Sim::new(classes(), 1);
        let player = join(&mut sim, link, frame_rate);
        let mut direction = EAST;
        for _ in 0..ticks(2.0) {
            sim.step_with(|_, world, dt| {
                let before = drawn(world, player.runner);
                direction = -direction;
                drive(world, player.runner, Keys::walking(direction), dt);
                assert!(drawn(world, player.runner).distance(before + direction * SPEED * dt) < 0.05);
            });
        }
    }
}

#[test]
fn under_one_tick_in_a_hundred_needs_a_correction() {
    let bursts = ("bursts", slow().burst_loss(0.0125, 4.0));
    for (name, link) in links().into_iter().chain([bursts]) {
        for frame_rate in FRAME_RATES {
            let mut sim = Sim::new(classes(), frame_rate.into());
            let player = join(&mut sim, link, frame_rate);
            let (up, down) = (sim.bytes_from(player.id), sim.bytes_to(player.id));
            play(&mut sim, player, 60.0, Keys::wandering);
            let count = corrections(&mut sim, player);
            let (up, down) = ((sim.bytes_from(player.id) - up) / 60, (sim.bytes_to(player.id) - down) / 60);
            println!("{name}, {frame_rate} fps: {count} corrections in 1800 ticks, {up} B/s up, {down} B/s down");
            assert!(count < 18, "{name} at {frame_rate}: {count}");
            assert_comes_to_agree(&mut sim, player);
            assert_eq!(sim.server().take_problems(), []);
        }
    }
}

#[test]
fn thousands_of_frames_a_second_keep_time_and_stay_within_the_call_limits() {
    let mut sim = Sim::new(classes(), 2);
    let player = join(&mut sim, slow(), 2500);
    let mut serial = 0;
    play(&mut sim, player, 3.0, |_| {
        serial += 1;
        Keys { serial: serial / 100, ..Keys::walking(EAST) }
    });
    assert_comes_to_agree(&mut sim, player);
    assert!((location(sim.server(), player.runner).x - 3.0 * SPEED).abs() < 3.0);
    assert_eq!((corrections(&mut sim, player), sim.server().take_problems()), (0, vec![]));
}

#[test]
fn each_input_is_applied_at_most_once_and_in_order() {
    let awful = slow().loss(0.5).duplicate(0.25).jitter(millis(200));
    for (link, least_share) in [(jittery(), 1.0), (awful, 0.5)] {
        let mut sim = Sim::new(classes(), 3);
        let player = join(&mut sim, slow(), 60);
        sim.set_link(player.id, link);
        let mut serial = 0;
        play(&mut sim, player, 20.0, |time| {
            serial += 1;
            Keys { serial, ..Keys::wandering(time) }
        });
        sim.set_link(player.id, slow());
        assert_comes_to_agree(&mut sim, player);
        let named = |world: &World| -> Vec<_> {
            world.get(player.runner).unwrap().steps.iter().copied().filter(|&(serial, _)| serial > 0).collect()
        };
        let (made, applied) = (named(sim.client(player.id)), named(sim.server()));
        assert!(applied.is_sorted_by(|a, b| a.0 < b.0));
        assert!(applied.iter().all(|step| made[step.0 as usize - 1] == *step));
        assert!(applied.len() as f32 >= least_share * serial as f32, "{} of {serial}", applied.len());
    }
}

#[test]
fn a_client_whose_clock_runs_fast_gets_no_further() {
    for (calls, speed_up) in [(1, 1.2), (1, 5.0), (10, 1.0)] {
        let mut sim = Sim::new(classes(), 4);
        let player = join(&mut sim, slow(), 60);
        for _ in 0..ticks(20.0) {
            sim.step_with(|_, world, dt| {
                (0..calls).for_each(|_| drive(world, player.runner, Keys::walking(EAST), dt * speed_up));
            });
        }
        let seconds = location(sim.server(), player.runner).x / SPEED;
        assert!((19.0..20.6).contains(&seconds), "{calls} calls at {speed_up} got {seconds} s far");
        assert!(corrections(&mut sim, player) > 0);
        assert_comes_to_agree(&mut sim, player);
    }
}

#[test]
fn a_client_cannot_save_up_time_or_hang_in_the_air() {
    let mut sim = Sim::new(classes(), 5);
    let player = join(&mut sim, slow(), 60);
    sim.server().update(player.runner, |runner, _| runner.steps.clear()).unwrap();
    sim.run(millis(5000));
    let stepped: f32 = sim.server().get(player.runner).unwrap().steps.iter().map(|step| step.1).sum();
    assert!((4.0..5.3).contains(&stepped), "{stepped}");
    (0..20).for_each(|_| drive(sim.client(player.id), player.runner, Keys::walking(EAST), 0.25));
    sim.run(millis(2000));
    assert!((0.4..0.7).contains(&(location(sim.server(), player.runner).x / SPEED)));
}

#[test]
fn a_push_on_the_server_is_replayed_onto_and_eased_over() {
    let mut sim = Sim::new(classes(), 6);
    let player = join(&mut sim, slow(), 60);
    play(&mut sim, player, 1.0, |_| Keys::walking(EAST));
    let push = |runner: &mut Runner, cx: &mut Context<Runner>| {
        cx.set_location(cx.location() + Vector::new(0.0, 60.0, 0.0));
        runner.breath.spent = 10.0;
    };
    sim.server().update(player.runner, push).unwrap();
    let (mut sideways, mut forward) = (Speeds::default(), Speeds::default());
    for _ in 0..ticks(1.0) {
        sim.step_with(|_, world, dt| {
            drive(world, player.runner, Keys::walking(EAST), dt);
            sideways.see(EAST * drawn(world, player.runner).y, dt);
            forward.see(EAST * location(world, player.runner).x, dt);
        });
    }
    assert!((100.0..60.0 / 0.14).contains(&sideways.greatest()), "{}", sideways.greatest());
    assert_eq!(forward.uneven(SPEED), 0.0, "the moves since the push are kept");
    assert_eq!(drawn(sim.client(player.id), player.runner).y, 60.0);
    assert_eq!(corrections(&mut sim, player), 1);
    let runner = sim.client(player.id).get(player.runner).unwrap();
    assert!((8.5..9.0).contains(&runner.breath.spent) && (10..20).contains(&runner.replays), "{}", runner.replays);
}

#[test]
fn a_teleport_is_not_eased_even_for_an_owner_that_sends_nothing() {
    let mut sim = Sim::new(classes(), 7);
    let (player, far) = (join(&mut sim, lossy(), 60), EAST * 5000.25);
    sim.server().update(player.runner, |_, cx| cx.teleport(far)).unwrap();
    for _ in 0..ticks(1.0) {
        sim.step_with(|_, world, _| assert!([Vector::ZERO, far].contains(&drawn(world, player.runner))));
    }
    assert_eq!(drawn(sim.client(player.id), player.runner), far);
}

#[test]
fn a_short_outage_costs_nothing_and_a_long_one_is_put_right() {
    for (seconds, is_corrected) in [(0.2, false), (3.0, true)] {
        let mut sim = Sim::new(classes(), 8);
        let player = join(&mut sim, slow(), 60);
        sim.set_link(player.id, slow().loss(1.0));
        play(&mut sim, player, seconds, |_| Keys::walking(EAST));
        sim.set_link(player.id, lossy());
        play(&mut sim, player, 3.0, Keys::wandering);
        let count = corrections(&mut sim, player);
        assert_eq!(count > 0, is_corrected);
        play(&mut sim, player, 10.0, Keys::wandering);
        assert_eq!(corrections(&mut sim, player), count);
        assert_comes_to_agree(&mut sim, player);
    }
}

#[test]
fn an_owner_that_predicts_rightly_is_sent_no_movement() {
    let mut sim = Sim::new(classes(), 9);
    let player = join(&mut sim, slow(), 60);
    let [still, moving] = [Vector::ZERO, EAST].map(|walk| {
        let before = sim.bytes_to(player.id);
        play(&mut sim, player, 5.0, |time| Keys::walking(walk * time.sin() as f32));
        sim.bytes_to(player.id) - before
    });
    assert!(moving <= still + still / 20, "{moving} against {still}");
}

#[test]
fn corrections_reach_a_client_whose_connection_is_saturated() {
    let mut sim = Sim::new(classes(), 10);
    let player = join(&mut sim, lossy(), 60);
    sim.server_endpoint().set_bytes_per_second(player.id, 3000).unwrap();
    for place in 0..3000 {
        sim.server().spawn(Plain, SpawnParams::at(EAST * place as f32));
    }
    play(&mut sim, player, 0.5, |_| Keys::default());
    sim.server().update(player.runner, |_, cx| cx.set_location(EAST * 77.0)).unwrap();
    assert_comes_to_agree(&mut sim, player);
    assert!(sim.client(player.id).actors::<Plain>().count() < 3000);
}

#[test]
fn a_runner_changes_hands_and_comes_back() {
    let mut sim = Sim::new(classes(), 11);
    let (ann, bob) = (join(&mut sim, lossy(), 60), join(&mut sim, lossy(), 45));
    for (owner, other) in [(bob, ann), (ann, bob), (bob, ann)] {
        sim.server().update(ann.runner, |_, cx| cx.set_owner(owner.controller)).unwrap().unwrap();
        let before = location(sim.server(), ann.runner);
        for _ in 0..ticks(2.0) {
            sim.step_with(|id, world, dt| {
                let keys = Keys::walking(if id == owner.id { EAST } else { Vector::new(0.0, 1.0, 0.0) });
                let outcome = world.update(ann.runner, |runner, cx| runner.drive(cx, keys, dt)).unwrap();
                assert_eq!(outcome.is_ok(), world.info(ann.runner).unwrap().role() == Role::AutonomousProxy);
            });
        }
        assert_comes_to_agree(&mut sim, Player { runner: ann.runner, ..owner });
        let after = location(sim.server(), ann.runner);
        assert!(after.x > before.x + SPEED && after.y == before.y, "{before:?} {after:?}");
        assert!(drawn(sim.client(other.id), ann.runner).distance(after) <= 0.5);
    }
}

#[test]
fn moves_that_the_server_never_got_are_undone_when_control_is_lost() {
    let mut sim = Sim::new(classes(), 12);
    let player = join(&mut sim, slow(), 60);
    sim.set_link_toward(player.id, Toward::Server, slow().loss(1.0));
    play(&mut sim, player, 0.3, |_| Keys::walking(EAST));
    sim.server().update(player.runner, |_, cx| cx.set_remote_role(Role::SimulatedProxy)).unwrap().unwrap();
    sim.run(millis(1000));
    assert_eq!(location(sim.client(player.id), player.runner), Vector::ZERO);
    assert_eq!(drawn(sim.client(player.id), player.runner), Vector::ZERO);
}

#[test]
fn a_passenger_is_carried_without_corrections() {
    let mut sim = Sim::new(classes(), 13);
    let player = join(&mut sim, lossy(), 60);
    let barge = sim.server().spawn(Barge, SpawnParams::default());
    sim.server().update(player.runner, |_, cx| cx.attach_at(barge, EAST * 10.0)).unwrap().unwrap();
    play(&mut sim, player, 2.0, |_| Keys::default());
    let before = corrections(&mut sim, player);
    for _ in 0..ticks(3.0) {
        glide(&mut sim, barge, EAST * SPEED);
        play(&mut sim, player, TICK, |_| Keys::default());
        let world = sim.client(player.id);
        assert_eq!(drawn(world, player.runner), drawn(world, barge) + EAST * 10.0);
    }
    assert_eq!(corrections(&mut sim, player), before);
    sim.server().update(player.runner, |_, cx| cx.detach()).unwrap().unwrap();
    assert_comes_to_agree(&mut sim, player);
}

#[test]
fn a_derived_class_inherits_the_step() {
    let mut sim = Sim::new(classes(), 14);
    let player = join(&mut sim, slow(), 60);
    let rider = sim.server().spawn(Rider::default(), SpawnParams::default().owner(player.controller).autonomous());
    sim.run(millis(200));
    let player = Player { runner: rider.upcast(), ..player };
    play(&mut sim, player, 1.0, |_| Keys::walking(EAST));
    assert_comes_to_agree(&mut sim, player);
    assert!((location(sim.server(), rider).x - SPEED).abs() < 1.0);
}

#[test]
fn the_same_code_goes_as_far_standalone_on_a_listen_server_and_on_a_client() {
    let run = |world: &mut World, runner, frame: u32| {
        drive(world, runner, Keys::wandering(f64::from(frame) * 0.04), 0.04);
        drawn(world, runner)
    };
    let hosted = |builder: replicate_runtime::sim::SimBuilder| {
        let mut sim = builder.tick_rate(25).build().unwrap();
        let runner = sim.server().spawn(Runner::default(), SpawnParams::default().autonomous());
        (0..100).map(|frame| (sim.step(), run(sim.server(), runner, frame)).1).collect::<Vec<_>>()
    };
    let standalone = hosted(Sim::builder(classes()).standalone());
    assert_eq!(hosted(Sim::builder(classes()).server(ServerConfig::default().listen())), standalone);

    let mut sim = Sim::builder(classes()).tick_rate(25).build().unwrap();
    let player = join(&mut sim, lossy(), 25);
    let on_client = (0..100).map(|frame| (sim.step(), run(sim.client(player.id), player.runner, frame)).1);
    assert_eq!(on_client.collect::<Vec<_>>(), standalone);
    sim.run(millis(500));
    assert_eq!(location(sim.server(), player.runner), standalone[99]);
}

#[test]
fn an_input_that_cannot_be_sent_is_refused_and_moves_nothing() {
    let mut sim = Sim::new(classes(), 15);
    let player = join(&mut sim, Link::perfect(), 60);
    let world = sim.client(player.id);
    let keys = Keys { throttle: f32::NAN, ..Keys::walking(EAST) };
    assert_eq!(world.update(player.runner, |runner, cx| runner.drive(cx, keys, 0.1)), Ok(Err(NotRun::Rejected)));
    assert_eq!(world.problem_count(ProblemKind::CallRejected), 1);
    [f32::NAN, -1.0, 0.0].into_iter().for_each(|dt| drive(world, player.runner, Keys::walking(EAST), dt));
    assert_eq!(location(world, player.runner), Vector::ZERO);
    drive(world, player.runner, Keys::walking(EAST), f32::INFINITY);
    assert!((location(world, player.runner).x - SPEED / 4.0).abs() < 0.5);
}

#[derive(Actor, Default)]
struct Unmarked;

#[derive(Actor, Default)]
#[actor(name = "Runner", kind = pawn, predicted)]
struct OtherRunner;

macro_rules! stands_still {
    ($($Class:ty),*) => {$(
        impl Predict for $Class {
            type Input = bool;
            type State = ();
            fn step(&mut self, _: &mut Context<Self>, _: &bool, _: f32) {}
            fn save(&self) {}
            fn restore(&mut self, (): ()) {}
        }
    )*};
}
stands_still!(Unmarked, OtherRunner);

#[test]
fn a_class_that_lacks_the_attribute_is_told_so() {
    let mut world = World::new(Classes::new().with::<Unmarked>()).unwrap();
    let actor = world.spawn(Unmarked, SpawnParams::default());
    assert_eq!(world.update(actor, |actor, cx| actor.drive(cx, true, 0.1)), Ok(Err(NotRun::Rejected)));
    assert!(world.take_problems()[0].to_string().contains("#[actor(predicted)]"));
}

#[test]
fn a_client_with_another_state_or_input_is_refused_at_the_handshake() {
    #[derive(Actor, Default)]
    #[actor(name = "Runner", kind = pawn, predicted)]
    struct Ours;
    impl Predict for Ours {
        type Input = u8;
        type State = ();
        fn step(&mut self, _: &mut Context<Self>, _: &u8, _: f32) {}
        fn save(&self) {}
        fn restore(&mut self, (): ()) {}
    }
    let mut sim = Sim::new(Classes::new().with::<Ours>(), 16);
    let refusal = sim.join_built_with(slow(), Classes::new().with::<OtherRunner>(), ClientConfig::default());
    assert!(refusal.unwrap_err().to_string().contains("`input` of `Runner.(moves)` is `bool`"));
}
