//! A simulation that the server and its clients run together.

use std::cell::Cell;
use std::io::Cursor;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Member, Rollback, ServerConfig, Simulation, Steering, World};

use super::game::{Controller, millis};

thread_local!(static STEPS: Cell<u32> = const { Cell::new(0) });

/// Discs in a round rink, which push each other apart.
#[derive(Default)]
struct Discs;

#[derive(NetValue, Clone, Debug, PartialEq)]
struct Disc {
    #[net(precision = 0.001)]
    at: Vector,
    #[net(precision = 0.01)]
    velocity: Vector,
}

impl Simulation for Discs {
    type Input = Vector;
    type Body = Disc;

    fn step(&mut self, members: &mut [Member<Self>], dt: f32) {
        STEPS.set(STEPS.get() + 1);
        let places: Vec<_> = members.iter().map(|member| member.body.at).collect();
        for member in members {
            let (steered, disc) = (member.input().copied().unwrap_or_default(), &mut member.body);
            let shove = |other: &Vector| {
                (disc.at - *other).normalize_or_zero() * (2.0 - disc.at.distance(*other)).max(0.0) * 200.0
            };
            let wall = -disc.at.normalize_or_zero() * (disc.at.length() - 10.0).max(0.0) * 200.0;
            let velocity =
                disc.velocity + places.iter().map(shove).fold(steered * 20.0 + wall, |sum, each| sum + each) * dt;
            disc.velocity = velocity.normalize_or_zero() * (velocity.length() * 0.98 - 0.02).max(0.0);
            disc.at += disc.velocity * dt;
        }
    }

    fn place(disc: &Disc) -> (Vector, Quat, Vector) {
        (disc.at, Rotator::facing(disc.at).into(), disc.velocity)
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Rink(#[component] Rollback<Discs>);

#[derive(Actor, Default)]
#[actor(always_relevant, lag_compensation = 0.5)]
struct Puck;

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Skater(#[component] Steering<Discs>);

fn classes() -> Classes {
    Classes::new().with::<Controller>().with::<Rink>().with::<Puck>().with::<Skater>()
}

fn resting(x: f32, y: f32) -> Disc {
    Disc { at: Vector::new(x, y, 0.0), velocity: Vector::ZERO }
}

struct Game {
    sim: Sim,
    ids: [ConnectionId; 2],
    rink: ActorRef<Rink>,
    /// Each client's, and then the host's.
    skaters: [ActorRef<Skater>; 3],
    pucks: Vec<ActorRef<Puck>>,
}

impl Game {
    fn new(link: Link, pucks: usize) -> Self {
        let mut sim = Sim::builder(classes()).server(ServerConfig::default().listen()).build().unwrap();
        let ids = [(); 2].map(|()| sim.join(link));
        ids.iter().for_each(|&id| sim.set_frame_rate(id, 100));
        let world = sim.server();
        let owners = [SpawnParams::player(ids[0]), SpawnParams::player(ids[1]), SpawnParams::local_player()];
        let skaters = owners
            .map(|params| world.spawn(Controller, params))
            .map(|owner| world.spawn(Skater::default(), SpawnParams::default().owner(owner)));
        let pucks: Vec<_> = (0..pucks).map(|_| world.spawn(Puck, SpawnParams::default())).collect();
        let mut rink = Rink::default();
        (0..3).for_each(|place| rink.0.insert(skaters[place], resting(-7.0, place as f32 * 3.0 - 3.0)));
        (0..pucks.len()).for_each(|place| {
            rink.0.insert(pucks[place], resting((place % 4) as f32 * 2.5 - 2.0, (place / 4) as f32 * 2.5 - 3.5))
        });
        let rink = world.spawn(rink, SpawnParams::default());
        sim.run(millis(3000));
        Self { sim, ids, rink, skaters, pucks }
    }

    fn hold(&mut self, skater: usize, x: f32, y: f32) {
        let (world, skater) = (
            if let Some(&id) = self.ids.get(skater) { self.sim.client(id) } else { self.sim.server() },
            self.skaters[skater],
        );
        world.update(skater, |skater, _| skater.0.hold(Vector::new(x, y, 0.0))).unwrap();
    }

    fn rollbacks(&mut self) -> [u64; 2] {
        self.ids.map(|id| self.sim.client(id).get(self.rink).unwrap().0.rollbacks())
    }

    fn settle(&mut self) {
        (0..3).for_each(|skater| self.hold(skater, 0.0, 0.0));
        self.sim.run(millis(12_000));
        let places = |world: &World| {
            world
                .actors::<dyn replicate_runtime::AnyActor>()
                .filter(|&actor| !world.info(actor).unwrap().is_player())
                .map(|actor| (actor, world.info(actor).unwrap().drawn_location().to_array().map(f32::to_bits)))
                .collect::<std::collections::BTreeMap<_, _>>()
        };
        let truth = places(self.sim.server());
        for id in self.ids {
            assert!(
                self.sim.client(id).get(self.rink).unwrap().0.members().to_vec()
                    == self.sim.server().get(self.rink).unwrap().0.members()
            );
            assert_eq!(places(self.sim.client(id)), truth);
        }
    }
}

fn lossy() -> Link {
    Link::perfect().latency(millis(100)).loss(0.05)
}

#[test]
fn nobody_rolls_back_while_inputs_are_held_and_nobody_for_their_own() {
    let mut game = Game::new(lossy(), 16);
    let (before, puck) = (game.rollbacks(), game.pucks[0]);
    let start = game.sim.server().info(puck).unwrap().location();
    for turn in 0..40 {
        game.hold(0, (turn as f32 / 3.0).cos(), (turn as f32 / 3.0).sin());
        game.sim.run(millis(400));
    }
    let after = game.rollbacks();
    assert!(after[0] == before[0] && after[1] >= before[1] + 39, "{before:?} {after:?}");

    (0..3).for_each(|skater| game.hold(skater, 1.0, skater as f32 - 1.0));
    game.sim.run(millis(600));
    let held = game.rollbacks();
    game.sim.run(millis(10_000));
    assert_eq!(game.rollbacks(), held);
    assert!(game.sim.server().info(puck).unwrap().location().distance(start) > 1.0);
    game.settle();
}

#[test]
fn a_player_moves_at_once_and_others_are_eased_over() {
    let mut game = Game::new(lossy(), 0);
    game.hold(0, 1.0, 0.0);
    game.sim.run(millis(67));
    let skater = game.skaters[0];
    assert!(game.sim.client(game.ids[0]).info(skater).unwrap().location().x > -7.0);
    assert_eq!(game.sim.server().info(skater).unwrap().location().x, -7.0);

    let (watcher, mut last, mut longest) = (game.ids[1], -7.0, 0.0_f32);
    for _ in 0..20 {
        game.sim.step_with(|id, world, _| {
            let x = world.info(skater).unwrap().drawn_location().x;
            longest = if id == watcher { longest.max((x - std::mem::replace(&mut last, x)).abs()) } else { longest };
        });
    }
    assert!(last > -5.0 && longest < 0.2, "{last} {longest}");
}

#[test]
fn resting_bodies_cost_no_bytes() {
    let [few, many] = [0, 16].map(|pucks| {
        let mut game = Game::new(Link::perfect(), pucks);
        let before = game.sim.bytes_to(game.ids[0]);
        game.sim.run(millis(5000));
        game.sim.bytes_to(game.ids[0]) - before
    });
    assert!(many <= few + few / 50, "{few} {many}");
}

#[test]
fn a_slow_client_on_a_long_link_runs_a_bounded_number_of_steps_and_still_agrees() {
    let mut game = Game::new(Link::perfect().latency(millis(400)), 8);
    game.sim.set_frame_rate(game.ids[0], 2);
    let mut most = 0;
    for tick in 0..300 {
        (0..3).for_each(|skater| game.hold(skater, (tick as f32 / 9.0).cos(), (tick as f32 / 7.0).sin()));
        STEPS.set(0);
        game.sim.step_with(|_, _, _| most = most.max(STEPS.replace(0)));
    }
    assert!((Discs::MAX_STEPS..=2 * Discs::MAX_STEPS + 3).contains(&most), "{most}");
    game.settle();
}

#[test]
fn members_come_and_go_and_a_silent_client_lets_go() {
    let mut game = Game::new(lossy(), 3);
    let (rink, pucks, skater) = (game.rink, game.pucks.clone(), game.skaters[1]);
    let world = game.sim.server();
    world.destroy(pucks[0]).unwrap();
    world.update(rink, |rink, _| (rink.0.remove(pucks[1]), rink.0.insert(pucks[2], resting(0.0, 8.0)))).unwrap();
    game.sim.step();
    game.sim.server().update(pucks[1], |_, cx| cx.set_location(Vector::new(50.0, 0.0, 0.0))).unwrap();
    game.settle();
    assert_eq!(game.sim.server().get(rink).unwrap().0.members().len(), 4);

    game.hold(1, 0.5, 0.0);
    game.sim.run(millis(500));
    let input = |game: &mut Game| {
        *game
            .sim
            .server()
            .get(rink)
            .unwrap()
            .0
            .members()
            .iter()
            .find(|member| member.actor().is(skater))
            .unwrap()
            .input()
            .unwrap()
    };
    assert_eq!(input(&mut game).x, 0.5);
    game.sim.set_link(game.ids[1], Link::perfect().loss(1.0));
    game.sim.run(millis(800));
    assert_eq!(input(&mut game), Vector::ZERO);
}

#[test]
fn a_demo_plays_and_seeks_the_simulation() {
    let mut game = Game::new(lossy(), 8);
    let ((on_server, servers), (on_client, clients)) = (Recording::manual(Vec::new()), Recording::manual(Vec::new()));
    game.sim.server_endpoint().start_recording(on_server);
    game.sim.client_endpoint(game.ids[0]).start_recording(on_client);
    game.hold(0, 1.0, 0.1);
    let path: Vec<_> = (0..90)
        .map(|_| {
            game.sim.step();
            let world = game.sim.server();
            (world.time(), world.info(game.skaters[0]).unwrap().location())
        })
        .collect();
    drop(game.sim);
    for writer in [servers, clients] {
        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        for position in [2000, 500, 1200] {
            playback.seek(millis(position)).unwrap();
            (0..10).for_each(|_| playback.tick(millis(16)).unwrap());
            let world = playback.world();
            let shown = world.info(game.skaters[0]).unwrap().drawn_location();
            let (_, was) = path.iter().find(|(time, _)| *time >= world.server_time()).unwrap();
            assert!(shown.distance(*was) < 0.5, "{position}: {shown:?} {was:?}");
        }
    }
}

#[test]
fn a_rotator_and_a_quaternion_turn_into_each_other() {
    for [pitch, yaw, roll] in
        [[0, 0, 0], [3000, 40_000, -9000], [16_384, 5000, 7000], [-16_384, 1, 2], [30_000, -20_000, 32_768]]
    {
        let (rotator, probe) = (Rotator::new(pitch, yaw, roll), Vector::new(1.0, 2.0, 3.0));
        let quat = Quat::from(rotator);
        assert!(
            [quat.rotate(probe), Rotator::from(quat).rotate(probe)]
                .iter()
                .all(|turned| turned.distance(rotator.rotate(probe)) < 1e-3)
        );
    }
}
