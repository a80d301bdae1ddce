//! What the topics share.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig, World};

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Player {
    #[replicated]
    pub score: i32,
    pub team: u8,
}

/// A line of a machine's log, emitted by game code to show that it ran.
pub struct Note(pub String);

pub fn note<T: ?Sized>(cx: &mut Context<T>, text: impl Into<String>) {
    cx.emit(Note(text.into()));
}

/// Takes a machine's log.
pub fn notes(world: &mut World) -> Vec<String> {
    world.take_emitted::<Note>().into_iter().map(|Note(text)| text).collect()
}

pub const NOTHING: [&str; 0] = [];

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// A point on the X axis.
pub fn x(x: f32) -> Vector {
    Vector::new(x, 0.0, 0.0)
}

/// 25% loss, 25% duplicates, and enough jitter to reorder packets of different ticks.
pub fn bad_link() -> Link {
    Link::perfect().loss(0.25).duplicate(0.25).latency(ms(40)).jitter(ms(100))
}

pub fn sim_with(classes: Classes, config: ServerConfig) -> Sim {
    Sim::builder(classes).server(config).build().unwrap()
}

/// Adds a client with a controller at the origin, which reaches it in the steps that follow.
pub fn join(sim: &mut Sim, link: Link) -> (ConnectionId, ActorRef<Player>) {
    let connection = sim.join(link);
    (connection, sim.server().spawn(Player::default(), SpawnParams::player(connection)))
}

/// Changes an actor on the server.
pub fn change<T: 'static, R>(sim: &mut Sim, actor: ActorRef<T>, how: impl FnOnce(&mut T, &mut Context<T>) -> R) -> R {
    sim.server().update(actor, how).unwrap()
}

/// The bytes sent to a client while `act` runs.
pub fn bytes_during(sim: &mut Sim, client: ConnectionId, act: impl FnOnce(&mut Sim)) -> u64 {
    let before = sim.bytes_to(client);
    act(sim);
    sim.bytes_to(client) - before
}

/// A seeded xorshift generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }

    /// Letters that do not repeat in any useful way.
    pub fn text(&mut self, length: usize) -> String {
        (0..length).map(|_| char::from(b'a' + self.below(26) as u8)).collect()
    }
}
