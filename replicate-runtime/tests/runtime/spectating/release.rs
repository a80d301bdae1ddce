//! A demo that release 0.1.0 recorded on a server, of classes that leave every precision to its default. The defaults
//! have changed since, and the classes here have not. Neither they nor the sample may ever change.

use std::collections::BTreeMap;

use replicate_runtime::demo::{Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Server, ServerConfig};

use super::game::{open, seconds};

const SAMPLE: &[u8] = include_bytes!("samples/release-0.1.0.demo");

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
enum Order {
    #[default]
    Wait,
    March {
        to: Vector,
        facing: Option<Rotator>,
        then: Vec<Order>,
    },
}

#[derive(NetValue, Default)]
struct Keys {
    walk: Vector,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[actor(kind = pawn, predicted, smoothing = interpolate)]
struct Knight {
    #[replicated]
    goal: Vector,
    #[replicated(range = -500..=500)]
    lean: Vector,
    #[replicated]
    aim: Rotator,
    #[replicated]
    corners: [Vector; 2],
    #[replicated]
    route: Vec<Vector>,
    #[replicated]
    posts: BTreeMap<String, (Vector, Rotator)>,
    #[replicated]
    last_seen: Option<Vector>,
    #[replicated]
    order: Order,
    #[replicated]
    floor: Plane,
    #[replicated]
    mount: CompressedPosition,
    #[replicated]
    twist: Quat,
}

impl Predict for Knight {
    type Input = Keys;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, keys: &Keys, dt: f32) {
        cx.set_location(cx.location() + keys.walk * dt);
    }

    fn save(&self) {}

    fn restore(&mut self, (): ()) {}
}

type Blow = (Vector, Rotator, Vec<Order>, Plane);

#[actor]
impl Knight {
    #[rpc(multicast, reliable)]
    fn strike(&mut self, cx: &mut Context<Self>, at: Vector, swing: Rotator, orders: &[Order], edge: Plane) {
        cx.emit::<Blow>((at, swing, orders.to_vec(), edge));
    }
}

#[derive(Actor, Default)]
#[actor(life_span = 60.0)]
struct Banner;

fn classes() -> Classes {
    Classes::new().with::<Knight>().with::<Banner>()
}

/// Whole units and byte angles, which the release carried exactly.
fn vector(n: i32) -> Vector {
    Vector::new(n as f32, (-3 * n) as f32, 7.0)
}

fn rotator(n: i32) -> Rotator {
    Rotator::new((n << 8) & 0xffff, (n << 10) & 0xffff, 0x300)
}

fn knight(n: i32) -> Knight {
    let march = |then| Order::March { to: vector(n + 1), facing: Some(rotator(n + 2)), then };
    Knight {
        goal: vector(100_000 + n),
        lean: vector(-n),
        aim: rotator(n),
        corners: [vector(n), vector(9)],
        route: (n..2 * n).map(vector).collect(),
        posts: [("gate".into(), (vector(n), rotator(n))), (format!("tower {n}"), (vector(4), rotator(5)))].into(),
        last_seen: (n % 2 == 1).then(|| vector(n)),
        order: march(vec![Order::Wait, march(Vec::new())]),
        floor: Plane::new(0.0, -1.0, 0.0, n as f32),
        mount: CompressedPosition {
            location: vector(n),
            rotation: Rotator { roll: 0, ..rotator(n) },
            velocity: vector(2 * n),
        },
        twist: Quat::new(0.5, -0.5, 0.5, 0.5),
    }
}

fn blow(n: i32) -> Blow {
    (vector(n), rotator(n), vec![knight(n).order], knight(n).floor)
}

const STEPS: i32 = 6;

/// What made the sample. Each step is followed by a second in which nothing happens.
fn record_the_script() -> Vec<u8> {
    let mut server = Server::standalone(classes(), ServerConfig::default()).unwrap();
    let (recording, writer) = Recording::manual(Vec::new());
    server.start_recording(recording);
    let hero = server.world_mut().spawn(Knight::default(), SpawnParams::default());
    let banner = server.world_mut().spawn(Banner, SpawnParams::default());
    for n in 1..=STEPS {
        let step = |hero: &mut Knight, cx: &mut Context<Knight>| {
            *hero = knight(n);
            cx.set_location(vector(10 * n));
            cx.set_velocity(vector(-n));
            cx.set_rotation(rotator(3 * n));
            let (at, swing, orders, edge) = blow(n);
            hero.strike(cx, at, swing, &orders, edge);
        };
        server.world_mut().update(hero, step).unwrap();
        server.world_mut().update(banner, |_, cx| cx.attach_at(hero, vector(n))).unwrap().unwrap();
        (0..10).for_each(|_| server.tick(seconds(0.1)));
    }
    server.stop_recording();
    writer.finish().unwrap()
}

#[track_caller]
fn assert_shows_step(playback: &Playback, n: i32) {
    let world = playback.world();
    let hero = world.first::<Knight>();
    assert_eq!(world.get(hero).unwrap(), &knight(n));
    let (info, banner) = (world.info(hero).unwrap(), world.info(world.first::<Banner>()).unwrap());
    assert_eq!((info.location(), info.velocity(), info.rotation()), (vector(10 * n), vector(-n), rotator(3 * n)));
    assert_eq!((banner.attached_to(), banner.attachment_offset()), (hero.upcast(), vector(n)));
}

fn check(demo: &[u8]) {
    let mut playback = Playback::new(classes(), PlaybackConfig::default(), open(demo)).unwrap();
    for n in 1..=STEPS {
        playback.tick(seconds(0.5)).unwrap();
        assert_shows_step(&playback, n);
        assert_eq!(playback.world_mut().take_emitted::<Blow>(), [blow(n)]);
        playback.tick(seconds(0.5)).unwrap();
    }
    for n in [2, 5, 1] {
        playback.seek(seconds(f64::from(n) - 0.5)).unwrap();
        assert_shows_step(&playback, n);
    }
    assert_eq!(playback.unmatched(), []);
    assert_eq!(playback.world_mut().take_problems(), []);
}

#[test]
fn the_releases_demo_plays_into_its_classes_with_every_value_right() {
    check(SAMPLE);
}

#[test]
fn its_script_plays_the_same_when_recorded_today() {
    check(&record_the_script());
}
