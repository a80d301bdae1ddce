//! A seek shows what playing to that time shows.

use std::io::Cursor;
use std::time::Duration;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Sim;
use replicate_runtime::{AnyActor, Classes, Map, World};

use super::game::{self, *};

/// Once it is torn off, it sinks for as many seconds as it was told.
#[derive(Actor, Default)]
#[actor(smoothing = interpolate)]
struct Wreck {
    #[replicated]
    lasts: f32,
}

#[actor]
impl Wreck {
    #[event]
    fn torn_off(&mut self, cx: &mut Context<Self>) {
        cx.set_life_span(self.lasts);
    }

    #[event]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if cx.is_torn_off() {
            cx.set_location(cx.location() - Vector::new(0.0, 0.0, dt));
        }
    }
}

#[derive(Actor, Default)]
#[actor(net_temporary, life_span = 2.55)]
struct Flare;

#[derive(Actor, Default)]
#[actor(life_span = 4.05)]
struct Mine;

#[derive(Actor, Default)]
#[actor(replicate_movement = false)]
struct Comet;

#[derive(Actor, Default)]
#[actor(no_delete, cull_distance = 100.0)]
struct Lever {
    #[replicated]
    pulls: u32,
}

/// Fills a demo, so that it has keyframes.
#[derive(Actor, Default)]
#[actor(persistent)]
struct Ballast {
    #[replicated]
    text: String,
}

fn classes() -> Classes {
    game::classes().with::<Wreck>().with::<Flare>().with::<Mine>().with::<Comet>().with::<Lever>().with::<Ballast>()
}

fn map() -> Map {
    let mut map = Map::new("yard");
    map.place(SpawnParams::default(), Lever::default);
    map
}

/// Thirty seconds, as the server and as a client record them. `event` is called with each second and tick in it.
fn record(mut event: impl FnMut(&mut World, u32, u32)) -> [Vec<u8>; 2] {
    let mut sim = Sim::builder(classes()).map(map()).build().unwrap();
    let id = sim.join(lossy());
    sim.server().spawn(Controller, SpawnParams::player(id));
    let ((on_server, servers), (on_client, clients)) = (Recording::manual(Vec::new()), Recording::manual(Vec::new()));
    sim.server_endpoint().start_recording(on_server);
    sim.client_endpoint(id).start_recording(on_client);
    let ballast = sim.server().spawn(Ballast::default(), SpawnParams::default());
    for tick in 0..ticks(30.0) {
        event(sim.server(), tick / 30, tick % 30);
        sim.server().update(ballast, |ballast, _| ballast.text = format!("{tick:1000}")).unwrap();
        sim.step();
    }
    drop(sim);
    [servers, clients].map(|writer| writer.finish().unwrap())
}

fn shown(world: &World) -> Vec<(ActorRef, [f32; 6])> {
    let about = |actor: ActorRef| {
        let info = world.info(actor).unwrap();
        let angle = world.cast::<Door>(actor).map(|door| world.drawn(door, |door| &door.angle).unwrap());
        let pulls = world.get_as::<Lever>(actor).map(|lever| lever.pulls as f32).ok();
        let Vector { x, y, z } = info.drawn_location();
        let (life, is_torn_off) = (info.life_span().unwrap_or(-1.0), u8::from(info.is_torn_off()));
        (actor, [x / 10.0, y / 10.0, z, life, is_torn_off.into(), angle.or(pulls).unwrap_or(0.0)])
    };
    let mut all: Vec<_> = world.actors::<dyn AnyActor>().map(about).collect();
    all.sort_by_key(|actor| actor.0);
    all
}

fn assert_seeks_as_it_plays(demo: &[u8]) {
    const FRAME: Duration = Duration::from_millis(20);
    let open = |bytes: &[u8]| {
        let demo = Demo::from_reader(Cursor::new(bytes.to_vec())).unwrap();
        Playback::new(classes(), PlaybackConfig::default().map(map()), demo).unwrap()
    };
    let mut playing = open(demo);
    let frames: Vec<_> = (0..1440).map(|_| (shown(playing.world()), playing.tick(FRAME).unwrap()).0).collect();
    let mut seeking = open(demo);
    for first in [1003, 0].into_iter().chain((1..24).map(|count| count * 617 % 1430)) {
        seeking.seek(FRAME * first as u32).unwrap();
        for played in &frames[first..first + 10] {
            let sought = shown(seeking.world());
            let is_near = |a: [f32; 6], b: [f32; 6]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 0.02);
            let agrees = played.len() == sought.len()
                && played.iter().zip(&sought).all(|(a, b)| a.0 == b.0 && is_near(a.1, b.1));
            assert!(agrees, "at {:?}:\n{sought:?}\n{played:?}", seeking.position());
            seeking.tick(FRAME).unwrap();
        }
    }
}

fn shove<T: 'static>(world: &mut World, velocity: Vector) {
    for actor in world.actors::<T>() {
        let shove = |_: &mut T, cx: &mut Context<T>| {
            cx.set_velocity(velocity);
            cx.set_location(cx.location() + velocity * TICK);
        };
        world.update(actor, shove).unwrap();
    }
}

#[test]
fn smoothed_poses_and_fields_are_drawn_as_in_play_from_the_first_frame() {
    let demos = record(|world, second, tick| {
        if (second, tick) == (0, 0) {
            let params = SpawnParams::default;
            let _ = (world.spawn(Runner::default(), params()), world.spawn(Ball, params()));
            let _ =
                (world.spawn(Barge, params()), world.spawn(Plain, params()), world.spawn(Gate::default(), params()));
        }
        let (sin, cos) = (second as f32 + tick as f32 * TICK).sin_cos();
        for shove in [shove::<Runner>, shove::<Ball>, shove::<Barge>] {
            shove(world, Vector::new(cos, sin, 0.0) * SPEED);
        }
        // This one stops with its velocity set.
        if second % 3 == 0 {
            shove::<Plain>(world, EAST * SPEED);
        }
        world.update(world.first::<Gate>(), |gate, _| gate.door.angle = sin * 10.0).unwrap();
    });
    demos.iter().for_each(|demo| assert_seeks_as_it_plays(demo));
}

#[test]
fn torn_off_and_temporary_copies_are_there_for_as_long_as_in_play() {
    let mut wreck = ActorRef::NONE;
    let demos = record(|world, second, tick| match (second % 5, tick) {
        (0, 0) => wreck = world.spawn(Wreck { lasts: if second == 20 { 0.0 } else { 3.05 } }, SpawnParams::default()),
        (0, _) => shove::<Wreck>(world, EAST * SPEED),
        (1, 0) => world.update(wreck, |_, cx| cx.tear_off()).unwrap().unwrap(),
        (2, 7) => drop(world.spawn(Flare, SpawnParams::default().velocity(EAST * SPEED))),
        (4, 0) if second == 14 => world.restart().unwrap(),
        _ => {}
    });
    demos.iter().for_each(|demo| assert_seeks_as_it_plays(demo));
}

#[test]
fn life_spans_free_flight_and_placed_actors_out_of_range_are_as_in_play() {
    let demos = record(|world, second, tick| match (second, tick) {
        (1 | 8 | 17, 0) => drop(world.spawn(Mine, SpawnParams::default())),
        (12, 0) => drop(world.spawn(Comet, SpawnParams::default().velocity(EAST * SPEED))),
        (16, 0) => world.destroy(world.first::<Comet>()).unwrap(),
        (18, 0) => world.update(world.first::<Controller>(), |_, cx| cx.set_location(EAST * 1e3)).unwrap(),
        (_, 9) => world.update(world.first::<Lever>(), |lever, _| lever.pulls += 1).unwrap(),
        _ => {}
    });
    demos.iter().for_each(|demo| assert_seeks_as_it_plays(demo));
}
