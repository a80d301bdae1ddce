//! The committed sample of each format. These files and what they must play as never change: a test that fails here
//! means that people's demos would no longer play.

use std::collections::BTreeMap;

use replicate_runtime::demo::{Playback, PlaybackConfig};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ClientConfig, Map, ServerConfig, World};
use serde::{Deserialize, Serialize};

use super::damage::split;
use super::game::{heard, open, seconds};

pub const SAMPLE: &[u8] = include_bytes!("samples/format-1.demo");

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
enum Tree {
    #[default]
    Leaf,
    Fruit(u8),
    Fork {
        branches: Vec<Tree>,
    },
}

/// Each scalar again, as bits within a value.
#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Packed {
    flag: bool,
    small: (u8, i8, u16, i16),
    large: (u32, i32, u64, i64),
    floats: (f32, f64),
    #[net(range = -3..=100)]
    ranged: [i32; 2],
    #[net(range = -1.0..=1.0)]
    bounded: f32,
    #[net(precision = 0.25)]
    stepped: f32,
    #[net(precision = 0.5, range = -10.0..=10.0)]
    stepped_and_ranged: f64,
    vector: Vector,
    #[net(precision = 0.5, range = -8.0..=8.0)]
    ranged_vector: Vector,
    rotator: Rotator,
    handle: ActorRef,
    list: Vec<Option<String>>,
    map: BTreeMap<u8, char>,
    others: (u128, i128, Quat, Plane, CompressedPosition),
}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
enum Choice {
    #[default]
    Unit,
    Newtype(i8),
    Tuple(u16, f32),
    Struct {
        inner: Option<Box<Choice>>,
    },
}

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
struct Carried {
    numbers: (bool, u8, u32, u64, u128, i16, i32, i64, i128, f64, char),
    text: String,
    choices: Vec<Choice>,
    table: BTreeMap<String, ()>,
    handle: ActorRef,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[actor(location_precision = 0.5)]
struct Museum {
    #[replicated]
    flag: bool,
    #[replicated]
    short: i16,
    #[replicated]
    long: u64,
    #[replicated(range = -3..=100)]
    ranged: i64,
    #[replicated]
    float: f32,
    #[replicated(range = -1.0..=1.0)]
    double: f64,
    #[replicated(precision = 0.25)]
    stepped: f32,
    #[replicated(precision = 0.5, range = -8.0..=8.0)]
    vector: Vector,
    #[replicated]
    rotator: Rotator,
    #[replicated]
    handle: ActorRef,
    #[replicated]
    text: String,
    #[replicated]
    array: [i32; 2],
    #[replicated]
    texts: [String; 2],
    #[replicated]
    list: Vec<u16>,
    #[replicated]
    map: BTreeMap<String, i8>,
    #[replicated]
    tree: Tree,
    #[replicated]
    packed: Option<Packed>,
    #[replicated]
    carried: Carried,
    #[replicated]
    zeros: Choice,
}

#[actor]
impl Museum {
    #[rpc(multicast, reliable)]
    fn announce(&mut self, cx: &mut Context<Self>, null: Vector, text: &str, trees: &[Tree], choice: Choice) {
        cx.emit(format!("{} {text} {trees:?} {choice:?}", null.length()));
    }

    #[rpc(server, unreliable)]
    fn ask(&mut self, _: &mut Context<Self>) {}
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Visitor;

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Spark;

#[derive(Actor)]
#[actor(no_delete, always_relevant)]
struct Sign {
    #[replicated]
    words: Vec<String>,
}

impl Default for Sign {
    fn default() -> Self {
        Self { words: vec!["closed".into()] }
    }
}

pub fn classes() -> Classes {
    Classes::new().with::<Museum>().with::<Visitor>().with::<Spark>().with::<Sign>()
}

pub fn map() -> Map {
    let mut map = Map::new("gallery");
    map.place(SpawnParams::at(Vector::new(1.0, 2.0, 3.0)), Sign::default);
    map
}

fn exhibit(handle: ActorRef) -> Museum {
    let (vector, rotator) = (Vector::new(-7.5, 0.0, 8.0), Rotator::new(0x100, 0, 0xff00));
    let position = CompressedPosition { location: Vector::new(1.0, -2.0, 3e6), ..CompressedPosition::default() };
    let packed = Packed {
        flag: true,
        small: (200, -100, 60_000, -30_000),
        large: (u32::MAX, i32::MIN, u64::MAX, -5),
        floats: (-0.1, 1e300),
        ranged: [-3, 100],
        bounded: -0.5,
        stepped: -1000.25,
        stepped_and_ranged: -9.5,
        vector: Vector::new(0.0, -1.0, 70_000.0),
        ranged_vector: vector,
        rotator,
        handle,
        list: vec![None, Some("x".repeat(20_000))],
        map: [(1, 'é'), (2, '🦀')].into(),
        others: (1 << 100, -1 << 90, Quat::new(0.0, 1.0, 0.0, 0.0), Plane::new(1.0, -2.0, 3.0, -32_768.0), position),
    };
    let nested = Choice::Struct { inner: Some(Box::new(Choice::Newtype(-4))) };
    let carried = Carried {
        numbers: (true, 1, 70_000, u64::MAX, 1 << 100, -2, -70_000, i64::MIN, -1 << 90, 0.1, 'ß'),
        text: "serde".into(),
        choices: vec![Choice::Unit, Choice::Tuple(9, 1.5), nested],
        table: [("key".into(), ())].into(),
        handle,
    };
    Museum {
        flag: true,
        short: -12_345,
        long: u64::MAX - 1,
        ranged: -3,
        float: -0.1,
        double: 0.3,
        stepped: -2.75,
        vector,
        rotator,
        handle,
        text: "naïve\n".into(),
        array: [0, -7],
        texts: ["a".into(), String::new()],
        list: vec![1, 2, 3, 4, 5],
        map: [("a".into(), -1), ("b".into(), 2)].into(),
        tree: Tree::Fork { branches: vec![Tree::Fruit(3), Tree::Fork { branches: vec![Tree::Leaf] }] },
        packed: Some(packed),
        carried,
        zeros: Choice::Newtype(1),
    }
}

fn rearrange(museum: &mut Museum) {
    (museum.short, museum.long, museum.zeros) = (5, 1 << 32, Choice::Unit);
    museum.list = vec![9, 2, 3, 8, 5];
    museum.map.remove("a");
}

/// What a client recorded to make the sample.
fn record_the_script() -> Vec<u8> {
    let (server, client) = (ServerConfig::default().version("1.0"), ClientConfig::default().version("1.0"));
    let mut sim = Sim::builder(classes()).tick_rate(4).server(server).client(client).map(map()).build().unwrap();
    let id = sim.join(Link::perfect());
    let (recording, writer) = replicate_runtime::demo::Recording::manual(Vec::new());
    sim.client_endpoint(id).start_recording(recording);
    let visitor = sim.server().spawn(Visitor, SpawnParams::player(id));
    let params = SpawnParams::at(Vector::new(1.5, -2.0, 3.0)).rotation(Rotator::new(0, 0x4000, 0)).instigator(visitor);
    let museum = sim.server().spawn(exhibit(visitor.upcast()), params.velocity(Vector::new(0.0, 0.5, 0.0)));
    let [doomed, torn] = [(); 2].map(|()| sim.server().spawn(Museum::default(), SpawnParams::default()));
    sim.run(seconds(1.0));
    let script = |museum: &mut Museum, cx: &mut Context<Museum>| {
        museum.announce(cx, Vector::ZERO, "hello", &[Tree::Fruit(1)], Choice::Tuple(2, 0.5));
        rearrange(museum);
        cx.set_owner(visitor).unwrap();
        cx.attach_at(visitor, Vector::new(4.0, 0.0, 0.5)).unwrap();
        cx.set_hidden(true);
    };
    sim.server().update(museum, script).unwrap();
    sim.server().spawn(Spark, SpawnParams::default());
    sim.run(seconds(1.0));
    sim.server().destroy(doomed).unwrap();
    sim.server().update(torn, |_, cx| cx.tear_off()).unwrap().unwrap();
    let sign = sim.server().actors::<Sign>().next().unwrap();
    sim.server().update(sign, |sign, _| sign.words.insert(0, "not".into())).unwrap();
    sim.run(seconds(128.0));
    sim.client_endpoint(id).stop_recording();
    writer.finish().unwrap()
}

fn the_museum(world: &World) -> ActorRef<Museum> {
    world.actors::<Museum>().find(|&museum| world.get(museum).unwrap().flag).unwrap()
}

fn check(demo: &[u8]) {
    let mut playback = Playback::new(classes(), PlaybackConfig::default().map(map()), open(demo)).unwrap();
    let about = playback.demo();
    assert_eq!((about.length(), about.is_cut_off()), (seconds(130.0), false));
    assert_eq!((about.game_version(), about.recorded_on()), ("1.0", NetMode::Client));
    assert!(split(demo).iter().any(|chunk| chunk.head[0] == b'K'));

    playback.tick(seconds(1.0)).unwrap();
    let (world, visitor) = (playback.world(), playback.view_target());
    let (museum, mut expected) = (the_museum(world), exhibit(visitor));
    let info = world.info(museum).unwrap();
    assert!(world.info(visitor).unwrap().is_player() && *world.get(museum).unwrap() == expected);
    assert_eq!((info.location(), info.velocity()), (Vector::new(1.5, -2.0, 3.0), Vector::new(0.0, 0.5, 0.0)));
    assert_eq!((info.rotation().yaw, info.instigator(), info.is_locally_owned()), (0x4000, visitor, false));
    assert_eq!(world.actors::<Museum>().count(), 3);

    playback.tick(seconds(2.0)).unwrap();
    assert_eq!(heard(playback.world_mut()), ["0 hello [Fruit(1)] Tuple(2, 0.5)"]);
    let world = playback.world();
    let torn_off = world.actors::<Museum>().filter(|&museum| world.info(museum).unwrap().is_torn_off());
    assert_eq!((world.actors::<Museum>().count(), torn_off.count(), world.actors::<Spark>().count()), (2, 1, 1));
    rearrange(&mut expected);
    for is_from_the_keyframe in [false, true] {
        if is_from_the_keyframe {
            playback.seek(seconds(130.0)).unwrap();
        }
        let world = playback.world();
        let info = world.info(museum).unwrap();
        assert!(*world.get(museum).unwrap() == expected && info.is_hidden() && info.is_locally_owned());
        assert_eq!((info.owner(), info.attached_to()), (visitor, visitor));
        assert_eq!(info.attachment_offset(), Vector::new(4.0, 0.0, 0.5));
        assert_eq!(world.get(world.actors::<Sign>().next().unwrap()).unwrap().words, ["not", "closed"]);
    }
    assert_eq!((playback.unmatched(), playback.world().map().name()), (&[][..], "gallery"));
    assert_eq!(playback.world_mut().take_problems(), []);
}

#[test]
fn the_sample_of_format_1_plays() {
    check(SAMPLE);
}

#[test]
fn a_seek_in_format_1_finds_the_torn_off_and_temporary_copies() {
    let mut playback = Playback::new(classes(), PlaybackConfig::default().map(map()), open(SAMPLE)).unwrap();
    for (time, counts) in [(0.75, (0, 0)), (130.0, (1, 1)), (1.75, (0, 1)), (129.0, (1, 1)), (3.0, (1, 1))] {
        playback.seek(seconds(time)).unwrap();
        let world = playback.world();
        let torn_off = world.actors::<Museum>().filter(|&museum| world.info(museum).unwrap().is_torn_off());
        assert_eq!((torn_off.count(), world.actors::<Spark>().count()), counts, "at {time}");
    }
}

#[test]
fn the_samples_script_plays_the_same_when_recorded_today() {
    let demo = record_the_script();
    // The sample of a new format is a copy of this file.
    std::fs::write(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("newest-format.demo"), &demo).unwrap();
    check(&demo);
}

#[test]
fn the_sample_of_format_2_plays() {
    let sample = include_bytes!("samples/format-2.demo");
    assert_eq!(sample[12], 2);
    check(sample);
}
