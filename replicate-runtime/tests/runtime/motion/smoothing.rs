//! Where a client draws what it does not control.

use std::io::Cursor;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};

use super::game::*;

fn spectator(link: Link, frame_rate: u32, seed: u64) -> (Sim, ConnectionId) {
    let mut sim = Sim::new(classes(), seed);
    let id = sim.join(link);
    sim.set_frame_rate(id, frame_rate);
    sim.server().spawn(Controller, SpawnParams::player(id));
    (sim, id)
}

fn spawn<T: Actor>(sim: &mut Sim, actor: T) -> ActorRef<T> {
    let actor = sim.server().spawn(actor, SpawnParams::default());
    sim.run(millis(1500));
    actor
}

fn circling(tick: u32) -> Vector {
    let (sin, cos) = (tick as f32 * TICK).sin_cos();
    Vector::new(cos, sin, 0.0) * SPEED
}

/// Moves an actor on the server for so many seconds, and watches it.
fn watch<T: 'static>(sim: &mut Sim, actor: ActorRef<T>, seconds: f32, velocity: fn(u32) -> Vector) -> Speeds {
    let mut speeds = Speeds::default();
    for tick in 0..ticks(seconds) {
        glide(sim, actor, velocity(tick));
        sim.step_with(|_, world, dt| speeds.see(drawn(world, actor), dt));
    }
    speeds
}

#[track_caller]
fn assert_rests_exactly(sim: &mut Sim, id: ConnectionId, actor: ActorRef<impl ?Sized>) {
    let truth =
        Vector::from(location(sim.server(), actor).to_array().map(|part| (part * 256.0).round_ties_even() / 256.0));
    let info = sim.client(id).info(actor).unwrap();
    assert_eq!((info.drawn_location(), info.drawn_rotation()), (truth, info.rotation()));
}

#[test]
fn another_players_runner_is_drawn_without_jumps_and_comes_to_rest_exactly() {
    for (name, link) in links() {
        for frame_rate in FRAME_RATES {
            let mut sim = Sim::new(classes(), frame_rate.into());
            let (watcher, player) = (join(&mut sim, link, 144), join(&mut sim, link, frame_rate));
            let mut speeds = Speeds::default();
            for tick in 0..ticks(32.0) {
                let walk = if tick < ticks(30.0) { circling(tick) / SPEED } else { Vector::ZERO };
                sim.step_with(|id, world, dt| match id == player.id {
                    true => drive(world, player.runner, Keys::walking(walk), dt),
                    false => speeds.see(drawn(world, player.runner), dt),
                });
            }
            let greatest = speeds.greatest() / SPEED;
            speeds.all = speeds.all[144..30 * 144].into();
            let uneven = speeds.uneven(SPEED);
            println!("{name}, runner at {frame_rate} fps: {greatest:.2} times its speed at most, {uneven:.3} uneven");
            assert!(greatest < 1.5 && uneven < 0.05, "{name} at {frame_rate}: {greatest} {uneven}");
            assert_rests_exactly(&mut sim, watcher.id, player.runner);
        }
    }
}

#[test]
fn what_the_server_moves_is_drawn_at_an_even_speed() {
    fn check<T: Actor>(kind: &str, most: f32, most_uneven: f32) {
        for (name, link) in links() {
            let (mut sim, id) = spectator(link, 144, 1);
            let actor = spawn(&mut sim, T::default());
            watch(&mut sim, actor, std::f32::consts::TAU, circling);
            let speeds = watch(&mut sim, actor, 30.0, circling);
            let (greatest, uneven) = (speeds.greatest() / SPEED, speeds.uneven(SPEED));
            println!("{name}, {kind}: {greatest:.2} times its speed at most, {uneven:.3} uneven");
            assert!(greatest < most && uneven < most_uneven, "{name}, {kind}: {greatest} {uneven}");
            assert!(watch(&mut sim, actor, 2.0, |_| Vector::ZERO).greatest() < most * SPEED);
            assert_rests_exactly(&mut sim, id, actor);
        }
    }
    check::<Runner>("interpolated", 1.6, 0.01);
    check::<Barge>("interpolated at 10 Hz", 1.6, 0.02);
    check::<Ball>("extrapolated", 1.6, 0.01);
}

#[test]
fn by_default_a_simulated_proxy_goes_on_by_its_velocity_and_a_dumb_one_stays_put() {
    let (mut sim, id) = spectator(slow(), 144, 2);
    let (simulated, dumb) = (spawn(&mut sim, Plain), spawn(&mut sim, Ball));
    sim.server().update(dumb, |_, cx| cx.set_remote_role(Role::DumbProxy)).unwrap().unwrap();
    sim.run(millis(500));
    let mut speeds = Speeds::default();
    for tick in 0..ticks(4.0) {
        glide(&mut sim, simulated, EAST * SPEED);
        glide(&mut sim, dumb, EAST * SPEED);
        sim.step_with(|_, world, dt| {
            assert_eq!(drawn(world, dumb), location(world, dumb));
            if tick > 30 {
                speeds.see(drawn(world, simulated), dt);
            }
        });
    }
    assert!(speeds.uneven(SPEED) < 0.05, "{}", speeds.uneven(SPEED));
    assert!(location(sim.client(id), dumb).x > SPEED);
    assert_eq!(drawn(sim.server(), simulated), location(sim.server(), simulated));
}

#[test]
fn a_stop_ends_exactly_though_the_last_packets_are_lost_or_the_velocity_is_left_set() {
    fn check<T: Actor>() {
        for is_velocity_cleared in [true, false] {
            let (mut sim, id) = spectator(slow(), 60, 3);
            let actor = spawn(&mut sim, T::default());
            watch(&mut sim, actor, 1.0, circling);
            sim.drop_next(id, Toward::Client, 3);
            watch(&mut sim, actor, 2.0 * TICK, circling);
            if is_velocity_cleared {
                glide(&mut sim, actor, Vector::ZERO);
            }
            sim.run(millis(3000));
            assert_rests_exactly(&mut sim, id, actor);
        }
    }
    check::<Plain>();
    check::<Ball>();
    check::<Runner>();
    check::<Barge>();
}

#[test]
fn an_outage_neither_runs_away_nor_ends_in_a_jump() {
    fn check<T: Actor>() {
        let (mut sim, id) = spectator(slow(), 60, 4);
        let actor = spawn(&mut sim, T::default());
        watch(&mut sim, actor, 2.0, |_| EAST * SPEED);
        let last_sent = location(sim.server(), actor).x.round();
        sim.set_link(id, slow().loss(1.0));
        watch(&mut sim, actor, 1.0, |_| EAST * SPEED);
        assert!((last_sent..=last_sent + 0.26 * SPEED).contains(&drawn(sim.client(id), actor).x));
        sim.set_link(id, slow());
        let greatest = watch(&mut sim, actor, 3.0, |_| EAST * SPEED).greatest();
        assert!(greatest / 60.0 < SPEED / 3.0, "a frame covered {} of the gap", greatest / 60.0 / SPEED);
        assert_eq!(watch(&mut sim, actor, 1.0, |_| EAST * SPEED).uneven(SPEED), 0.0);
    }
    check::<Ball>();
    check::<Runner>();
}

#[test]
fn a_start_after_a_long_rest_is_drawn_from_its_beginning_with_or_without_a_velocity() {
    for velocity in [EAST * SPEED, Vector::ZERO] {
        let (mut sim, _) = spectator(slow(), 144, 5);
        let (runner, mut speeds) = (spawn(&mut sim, Runner::default()), Speeds::default());
        for _ in 0..ticks(1.0) {
            glide(&mut sim, runner, EAST * SPEED);
            sim.server().update(runner, |_, cx| cx.set_velocity(velocity)).unwrap();
            sim.step_with(|_, world, dt| speeds.see(drawn(world, runner), dt));
        }
        speeds.all.retain(|&speed| speed > 0.0);
        assert!(speeds.greatest() < 1.2 * SPEED && speeds.uneven(SPEED) < 0.02, "{:?}", speeds.all);
    }
}

#[test]
fn a_teleport_has_nothing_in_between() {
    fn check<T: Actor>() {
        let (mut sim, id) = spectator(jittery().loss(0.3), 144, 6);
        let actor = spawn(&mut sim, T::default());
        for height in [1000.0, 0.0].repeat(6) {
            sim.server().update(actor, |_, cx| cx.teleport(Vector::new(0.0, 0.0, height))).unwrap();
            for tick in 0..ticks(1.0) {
                glide(&mut sim, actor, circling(tick));
                sim.step_with(|_, world, _| assert!([0.0, 1000.0].contains(&drawn(world, actor).z)));
            }
            assert_eq!(drawn(sim.client(id), actor).z, height);
        }
    }
    check::<Ball>();
    check::<Runner>();
}

#[test]
fn what_is_attached_is_drawn_on_its_parent_which_turns_the_short_way() {
    let (mut sim, id) = spectator(lossy(), 144, 7);
    let (runner, hat, feather) = (spawn(&mut sim, Runner::default()), spawn(&mut sim, Plain), spawn(&mut sim, Ball));
    sim.server().update(hat, |_, cx| cx.attach_at(runner, EAST * 40.0)).unwrap().unwrap();
    sim.server().update(feather, |_, cx| cx.attach_at(hat, EAST * 5.0)).unwrap().unwrap();
    sim.run(millis(1000));
    let mut facing = Speeds::default();
    for tick in 0..ticks(14.0) {
        glide(&mut sim, runner, circling(tick));
        sim.server().update(runner, |_, cx| cx.set_rotation(Rotator::facing(circling(tick)))).unwrap();
        sim.step_with(|_, world, dt| {
            let forward = world.info(runner).unwrap().drawn_rotation().forward();
            facing.see(forward, dt);
            assert!(drawn(world, hat).distance(drawn(world, runner) + forward * 40.0) < 0.01);
            assert!(drawn(world, feather).distance(drawn(world, hat) + EAST * 5.0) < 0.01);
        });
    }
    assert!((0.9..2.5).contains(&facing.greatest()), "{} radians a second", facing.greatest());
    assert!(drawn(sim.client(id), hat).length() > 100.0);
}

#[test]
fn a_temporary_actor_flies_on_unless_the_game_moves_it_itself() {
    let (mut sim, id) = spectator(slow(), 60, 8);
    sim.run(millis(1000));
    let spark = sim.server().spawn(Spark, SpawnParams::default().velocity(EAST * SPEED));
    sim.run(millis(3000));
    assert!((drawn(sim.client(id), spark).x / SPEED - 2.85).abs() < 0.06);
    sim.client(id).update(spark, |_, cx| cx.set_location(EAST)).unwrap();
    assert_eq!(drawn(sim.client(id), spark), EAST);
}

#[test]
fn a_torn_off_body_eases_to_where_it_fell() {
    let (mut sim, id) = spectator(slow(), 144, 9);
    let runner = spawn(&mut sim, Runner::default());
    watch(&mut sim, runner, 1.0, circling);
    sim.server().update(runner, |_, cx| cx.tear_off()).unwrap().unwrap();
    assert!(watch(&mut sim, runner, 1.0, |_| Vector::ZERO).greatest() < 1.2 * SPEED);
    assert_rests_exactly(&mut sim, id, runner);
}

#[test]
fn a_marked_field_is_drawn_between_its_values_and_others_are_not() {
    let (mut sim, id) = spectator(lossy(), 144, 10);
    let gate = spawn(&mut sim, Gate::default());
    let mut speeds = Speeds::default();
    for tick in 1..=ticks(6.0) {
        let angle = tick.min(ticks(5.0)) as f32;
        let turn = |gate: &mut Gate| (gate.door.angle, gate.door.width, gate.glow) = (angle, angle, [0.0, -angle]);
        sim.server().update(gate, |gate, _| turn(gate)).unwrap();
        assert_eq!(sim.server().drawn(gate, |gate| &gate.door.angle), Ok(angle));
        sim.step_with(|_, world, dt| {
            let angle = world.drawn(gate.upcast::<Door>(), |door| &door.angle).unwrap();
            assert_eq!(world.update(gate, |gate, cx| cx.drawn(&gate.door.angle)), Ok(angle));
            assert_eq!(world.drawn(gate, |gate| &gate.glow), Ok([0.0, -angle]));
            assert_eq!(world.drawn(gate, |gate| &gate.door.width), Ok(world.get(gate).unwrap().door.width));
            if (30..140).contains(&tick) {
                speeds.see(EAST * angle, dt);
            }
        });
    }
    assert!(speeds.uneven(30.0) < 0.03, "{}", speeds.uneven(30.0));
    assert_eq!(sim.client(id).drawn(gate, |gate| &gate.door.angle), Ok(150.0));
    sim.client(id).update(gate, |gate, _| gate.door.angle = 7.0).unwrap();
    assert_eq!(sim.client(id).drawn(gate, |gate| &gate.door.angle), Ok(7.0));
}

#[test]
fn a_demo_is_drawn_evenly_at_any_speed_and_after_a_seek() {
    for is_recorded_by_client in [false, true] {
        let (mut sim, id) = spectator(lossy(), 144, 11);
        let (runner, ball) = (spawn(&mut sim, Runner::default()), spawn(&mut sim, Ball));
        let (recording, writer) = Recording::manual(Vec::new());
        let earlier = match is_recorded_by_client {
            true => sim.client_endpoint(id).start_recording(recording),
            false => sim.server_endpoint().start_recording(recording),
        };
        assert!(earlier.is_none());
        for tick in 0..ticks(12.0) {
            glide(&mut sim, runner, circling(tick));
            glide(&mut sim, ball, circling(tick));
            sim.step();
        }
        sim.client_endpoint(id).stop_recording();
        sim.server_endpoint().stop_recording();

        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        for (speed, start) in [(1.0, 6000), (0.25, 1000)] {
            playback.seek(millis(start)).unwrap();
            playback.tick(millis(2000)).unwrap();
            playback.set_speed(speed);
            let mut speeds = [Speeds::default(), Speeds::default()];
            for _ in 0..400 {
                playback.tick(millis(7)).unwrap();
                speeds[0].see(drawn(playback.world(), runner), 0.007 * speed as f32);
                speeds[1].see(drawn(playback.world(), ball), 0.007 * speed as f32);
            }
            assert!(speeds.iter().all(|speeds| speeds.uneven(SPEED) < 0.02), "{is_recorded_by_client} at {speed}");
        }
    }
}

#[test]
fn slow_and_fast_servers_are_predicted_and_drawn_as_well() {
    for tick_rate in [10, 20, 64, 128] {
        let mut sim = Sim::builder(classes()).tick_rate(tick_rate).build().unwrap();
        let (watcher, player) = (join(&mut sim, lossy(), 144), join(&mut sim, lossy(), 60));
        let mut speeds = Speeds::default();
        for _ in 0..20 * tick_rate {
            sim.step_with(|id, world, dt| match id == player.id {
                true => drive(world, player.runner, Keys::walking(EAST), dt),
                false => speeds.see(drawn(world, player.runner), dt),
            });
        }
        speeds.all.drain(..2 * 144);
        let (greatest, uneven) = (speeds.greatest() / SPEED, speeds.uneven(SPEED));
        let delay = sim.client(watcher.id).interpolation_delay();
        println!("{tick_rate} ticks: {greatest:.2} times its speed at most, {uneven:.3} uneven, {delay:.3} s behind");
        assert!(greatest < 2.0 && uneven < 0.1, "{tick_rate}: {greatest} {uneven}");
        assert_eq!(sim.client(player.id).info(player.runner).unwrap().corrections(), 0);
    }
}
