//! A small game with one of each kind of actor, and ways to record and watch it.

use std::io::Cursor;
use std::time::Duration;

use replicate_runtime::demo::{Demo, DemoWriter, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Map, Placed, World};

pub const DT: Duration = Duration::from_millis(50);

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

pub fn bad_link() -> Link {
    Link::perfect().loss(0.2).duplicate(0.1).latency(seconds(0.06)).jitter(seconds(0.04))
}

/// What has been called in a world since the last look.
pub fn heard(world: &mut World) -> Vec<String> {
    world.take_emitted()
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Controller {
    #[replicated]
    pub score: i32,
}

#[actor]
impl Controller {
    #[rpc(server, reliable)]
    pub fn order(&mut self, cx: &mut Context<Self>, text: String) {
        cx.emit(format!("order {text}"));
        self.whisper(cx, text);
    }

    #[rpc(client, reliable)]
    pub fn whisper(&mut self, cx: &mut Context<Self>, text: String) {
        cx.emit(format!("whisper {text}"));
    }
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[actor(kind = pawn, cull_distance = 1000.0)]
pub struct Pawn {
    #[replicated]
    pub health: i32,
    #[replicated]
    pub name: String,
    #[replicated]
    pub log: Vec<u32>,
    #[replicated(if = net_owner)]
    pub ammo: u8,
    #[replicated(if = demo_recording)]
    pub for_demo: u8,
    #[replicated(if = "bRepClientDemo")]
    pub for_recording_owner: u8,
    #[replicated(if = "bClientDemoRecording")]
    pub zoom: u8,
}

#[actor]
impl Pawn {
    #[rpc(multicast, reliable)]
    pub fn shout(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(format!("shout {number} at {}", self.health));
    }

    #[rpc(multicast, unreliable)]
    pub fn explode(&mut self, cx: &mut Context<Self>) {
        cx.emit("explode".to_string());
    }

    #[rpc(demo, reliable)]
    pub fn mark(&mut self, cx: &mut Context<Self>, text: &str) {
        cx.emit(format!("mark {text}"));
    }

    #[rpc(server, reliable)]
    pub fn fire(&mut self, cx: &mut Context<Self>) -> Result<(), NotRun> {
        cx.emit("fire".to_string());
        Ok(())
    }

    #[event]
    fn torn_off(&mut self, cx: &mut Context<Self>) {
        cx.emit(format!("torn off at {}", self.health));
    }
}

#[derive(Actor, Default)]
#[actor(kind = projectile, net_temporary, life_span = 2.0)]
pub struct Rocket;

#[actor]
impl Rocket {
    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        cx.set_location(cx.location() + cx.velocity() * dt);
    }
}

#[derive(Actor, Default)]
#[actor(no_delete, always_relevant)]
pub struct Door {
    #[replicated]
    pub is_open: bool,
}

#[derive(Actor, Default)]
#[actor(only_relevant_to_owner)]
pub struct Backpack;

#[derive(Actor, Default)]
pub struct Ghost {
    pub is_hiding: bool,
}

#[actor]
impl Ghost {
    #[event]
    fn is_relevant_to(&self, _: &View) -> Option<bool> {
        self.is_hiding.then_some(false)
    }
}

pub fn classes() -> Classes {
    Classes::new()
        .with::<Controller>()
        .with::<Pawn>()
        .with::<Rocket>()
        .with::<Door>()
        .with::<Backpack>()
        .with::<Ghost>()
}

/// A map with a door that starts open, unlike the class default.
pub fn map(name: &str) -> (Map, Placed<Door>) {
    let mut map = Map::new(name);
    let door = map.place(SpawnParams::default(), || Door { is_open: true });
    (map, door)
}

pub fn sim() -> Sim {
    Sim::builder(classes()).tick_rate(20).seed(5).build().unwrap()
}

/// Gives a connection a controller and a pawn.
pub fn seat(world: &mut World, id: ConnectionId) -> (ActorRef<Controller>, ActorRef<Pawn>) {
    let controller = world.spawn(Controller::default(), SpawnParams::player(id));
    (
        controller,
        world.spawn(Pawn { ammo: 9, ..Pawn::default() }, SpawnParams::default().owner(controller).autonomous()),
    )
}

pub fn record_server(sim: &mut Sim) -> DemoWriter<Vec<u8>> {
    let (recording, writer) = Recording::manual(Vec::new());
    sim.server_endpoint().start_recording(recording);
    writer
}

pub fn stop_server(sim: &mut Sim, writer: DemoWriter<Vec<u8>>) -> Vec<u8> {
    sim.server_endpoint().stop_recording().unwrap();
    writer.finish().unwrap()
}

pub fn open(bytes: &[u8]) -> Demo {
    Demo::from_reader(Cursor::new(bytes.to_vec())).unwrap()
}

pub fn play(bytes: &[u8]) -> Playback {
    Playback::new(classes(), PlaybackConfig::default(), open(bytes)).unwrap()
}

/// A demo in which one pawn's health is the number of the tick.
pub fn counting_demo(ticks: i32) -> (Vec<u8>, ActorRef<Pawn>) {
    let mut sim = sim();
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    let writer = record_server(&mut sim);
    for tick in 0..ticks {
        sim.server().update(pawn, |pawn, _| pawn.health = tick).unwrap();
        sim.step();
    }
    (stop_server(&mut sim, writer), pawn)
}

/// Every pawn's fields and location.
pub fn pawns(world: &World) -> Vec<(ActorRef<Pawn>, Pawn, Vector)> {
    let about = |pawn| (pawn, world.get::<Pawn>(pawn).unwrap().clone(), world.info(pawn).unwrap().location());
    let mut pawns: Vec<_> = world.actors::<Pawn>().map(about).collect();
    pawns.sort_by_key(|pawn| pawn.0);
    pawns
}

/// A seeded source of numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % end
    }
}

/// Spawns, changes, moves or destroys a pawn.
pub fn meddle(world: &mut World, dice: &mut Dice) {
    let all: Vec<_> = world.actors::<Pawn>().collect();
    let (action, number) = (dice.below(40), dice.below(1000));
    let Some(&pawn) = all.get(dice.below(all.len().max(1))).filter(|_| action > 0) else {
        world.spawn(Pawn { health: number as i32, ..Pawn::default() }, SpawnParams::default());
        return;
    };
    let outcome = world.update(pawn, |pawn, cx| match (action, pawn.log.len()) {
        (1, _) if all.len() > 5 => cx.destroy(cx.this()).unwrap(),
        (2..6, len) => pawn.log.insert(number % (len + 1), number as u32),
        (6..9, len @ 1..) => drop(pawn.log.remove(number % len)),
        (9..12, len @ 1..) => pawn.log.iter_mut().skip(number % len).step_by(2).for_each(|entry| *entry += 1),
        (12, 1..) => pawn.log.rotate_left(1),
        (13..16, _) => pawn.name = "ö".repeat(number % 40),
        (16..24, _) => pawn.health -= number as i32,
        _ => cx.set_location(Vector::new(number as f32, -(action as f32), 0.0)),
    });
    outcome.unwrap();
}
