//! Shots at what a player saw.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ServerConfig, World};

use super::game::*;

/// A shot hits within this of a target's centre. A runner covers it in a twentieth of a second.
const RADIUS: f32 = 15.0;

fn take_aim(sim: &mut Sim, shooter: ActorRef<Runner>, target: ActorRef<impl ?Sized>) {
    sim.server().update(shooter, |runner, _| runner.target = target.upcast()).unwrap();
}

fn call_shot(world: &mut World, shooter: ActorRef<Runner>, aim: Vector, view: ViewTime) {
    world.update(shooter, |runner, cx| runner.server_shoot(cx, aim, view)).unwrap();
}

/// The share of shots that hit, with lag compensation and without, and the median miss.
fn score(sim: &mut Sim) -> (f32, f32, f32) {
    let mut shots = sim.server().take_emitted::<Shot>();
    assert!(shots.len() > 100);
    shots.sort_by(|a, b| a.miss.total_cmp(&b.miss));
    let share =
        |miss: fn(&Shot) -> f32| shots.iter().filter(|shot| miss(shot) < RADIUS).count() as f32 / shots.len() as f32;
    (share(|shot| shot.miss), share(|shot| shot.miss_of_present), shots[shots.len() / 2].miss)
}

#[test]
fn a_shot_at_a_drawn_running_player_hits() {
    for (name, link) in links() {
        for (is_call, least) in [(false, 0.99), (true, 0.95)] {
            let mut sim = Sim::new(classes(), 1);
            let (shooter, target) = (join(&mut sim, link, 144), join(&mut sim, link, 60));
            take_aim(&mut sim, shooter.runner, target.runner);
            let mut frame = 0;
            for tick in 0..ticks(40.0) {
                sim.step_with(|id, world, dt| {
                    if id == target.id {
                        let (sin, cos) = (world.time() as f32).sin_cos();
                        return drive(world, target.runner, Keys::walking(Vector::new(cos, sin, 0.0)), dt);
                    }
                    frame += 1;
                    let aim = (tick > 60 && frame % 13 == 0).then(|| drawn(world, target.runner));
                    if let Some(aim) = aim.filter(|_| is_call) {
                        call_shot(world, shooter.runner, aim, world.view_time());
                    }
                    drive(world, shooter.runner, Keys { shoots_at: aim.filter(|_| !is_call), ..Keys::default() }, dt);
                });
            }
            let (hits, uncompensated, miss) = score(&mut sim);
            println!("{name}, by call {is_call}: {hits:.3} hit, {uncompensated:.3} without, median miss {miss:.2}");
            assert!(hits >= least && uncompensated < 0.01 && miss < 2.0, "{name}: {hits} {uncompensated} {miss}");
        }
    }
}

/// Shoots where a target that the server moves east is drawn, or `ticks_ago` was.
fn shoot_at<T: Actor>(link: Link, ticks_ago: usize) -> Sim {
    let mut sim = Sim::new(classes(), 2);
    let shooter = join(&mut sim, link, 30);
    let target = sim.server().spawn(T::default(), SpawnParams::default());
    take_aim(&mut sim, shooter.runner, target);
    sim.run(millis(1000));
    let mut seen = Vec::new();
    for _ in 0..ticks(8.0) {
        glide(&mut sim, target, EAST * SPEED);
        sim.step_with(|_, world, _| {
            seen.push((drawn(world, target), world.view_time()));
            if seen.len() > 90 {
                let (aim, view) = seen[seen.len() - 1 - ticks_ago];
                call_shot(world, shooter.runner, aim, view);
            }
        });
    }
    sim
}

#[test]
fn each_class_is_rewound_to_the_moment_at_which_it_is_drawn() {
    for mut sim in [shoot_at::<Runner>(slow(), 0), shoot_at::<Ball>(slow(), 0), shoot_at::<Barge>(slow(), 0)] {
        let (hits, uncompensated, miss) = score(&mut sim);
        assert!(hits == 1.0 && uncompensated == 0.0 && miss < 1.5, "{hits} {uncompensated} {miss}");
    }
}

#[test]
fn nothing_is_rewound_past_its_limit_or_without_one() {
    let far = slow().latency(millis(250));
    let (hits, _, miss) = score(&mut shoot_at::<Ball>(far, 0));
    assert!(hits == 0.0 && (0.2..0.3).contains(&(miss / SPEED)), "{hits} {miss}");
    let shots = shoot_at::<Plain>(slow(), 0).server().take_emitted::<Shot>();
    assert!(!shots.is_empty() && shots.iter().all(|shot| shot.miss == shot.miss_of_present));
}

#[test]
fn a_claim_that_the_round_trip_does_not_explain_is_cut_short() {
    let near = Link::perfect().latency(millis(10));
    assert_eq!(score(&mut shoot_at::<Runner>(near, 0)).0, 1.0);
    assert_eq!(score(&mut shoot_at::<Runner>(near, 12)).0, 0.0);
}

#[test]
fn a_claim_from_the_future_is_the_present() {
    let mut sim = Sim::new(classes(), 3);
    let shooter = join(&mut sim, slow(), 60);
    let ball = sim.server().spawn(Ball, SpawnParams::default());
    (0..30).for_each(|_| (glide(&mut sim, ball, EAST * SPEED), sim.step()).1);
    let mut other = World::new(classes()).unwrap();
    other.tick(millis(1 << 50));
    let seen = sim.server().update(shooter.runner, |_, cx| cx.rewind(other.view_time()).location(ball));
    assert_eq!(seen, Ok(Ok(location(sim.server(), ball))));
}

#[test]
fn nobody_is_hit_where_they_were_before_a_teleport() {
    let mut sim = Sim::new(classes(), 4);
    let shooter = join(&mut sim, slow(), 60);
    let target = sim.server().spawn(Runner::default(), SpawnParams::default());
    take_aim(&mut sim, shooter.runner, target);
    sim.run(millis(1000));
    let world = sim.client(shooter.id);
    call_shot(world, shooter.runner, drawn(world, target), world.view_time());
    sim.server().update(target, |_, cx| cx.teleport(EAST * 500.0)).unwrap();
    sim.run(millis(500));
    assert_eq!(sim.server().take_emitted::<Shot>()[0].miss, 500.0);
}

#[test]
fn a_host_shoots_at_the_present() {
    let listen = Sim::builder(classes()).server(ServerConfig::default().listen());
    for builder in [listen, Sim::builder(classes()).standalone()] {
        let mut sim = builder.build().unwrap();
        let [shooter, target] = [(); 2].map(|()| sim.server().spawn(Runner::default(), SpawnParams::default()));
        take_aim(&mut sim, shooter, target);
        for _ in 0..150 {
            sim.step();
            glide(&mut sim, target, EAST * SPEED);
            let keys = Keys { shoots_at: Some(drawn(sim.server(), target)), ..Keys::default() };
            drive(sim.server(), shooter, keys, TICK);
        }
        let shots = sim.server().take_emitted::<Shot>();
        assert!(shots.len() == 150 && shots.iter().all(|shot| shot.miss == shot.miss_of_present));
    }
}
