//! The handshake, and the few other messages that are about a connection rather than an actor.
//!
//! The server speaks first, with an [`Offer`]. The client compares it with what it has, fetching the whole schema only
//! if the digests differ, and then says `Hello`. The approval hook decides, and the server says `Welcome`.

use replicate_core::__private::engine::{
    BitBuf, BitReader, Engine, Layout, Schema, Snapshot, ValueLimits, digest_map, serde_bridge,
};
use replicate_core::{ConnectionId, Map, World};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::message::{Composer, Kind};
use super::update;
use crate::disconnect::Ending;
use crate::link::SendStream;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToClient {
    Offer(Offer),
    Catalogue(Catalogue),
    /// The client's id, and the server's milliseconds when the connection began. A relay, which runs no game code, says so.
    Welcome {
        id: ConnectionId,
        origin: u64,
        is_relay: bool,
    },
    Travel(MapStamp),
    /// From a relay: what this spectator has said.
    Chat(ConnectionId, String),
    /// To a relay: a call of its primary spectator's has earned a kick with this reason, or with none has panicked.
    KickPrimary(Option<String>),
    /// From a relay: the milliseconds by which the game's time is ahead of the relay's own.
    TimeShift(i64),
    /// Ahead of the welcome: what the client may come back with, and for how many milliseconds.
    Pass(Pass, u64),
    /// A client that has come back has been sent all that it is to have.
    CaughtUp,
}

/// No `Debug`, since a login may hold credentials.
#[derive(Serialize, Deserialize)]
pub enum ToServer {
    WantCatalogue,
    Hello {
        login: Vec<u8>,
    },
    /// In place of `Hello`. The passes are its latest, since the server may have gone back to an earlier save.
    Rejoin(ConnectionId, [Pass; KEPT_PASSES]),
    /// The map of the oldest unanswered `Travel` is loaded.
    Loaded,
    Control(ClientControl),
}

pub const KEPT_PASSES: usize = 8;

/// Random bytes that prove a client to be the one that had a place.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pass(pub [u8; 16]);

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Pass")
    }
}

/// The size of a line of spectators' chat.
pub const MAX_CHAT_BYTES: usize = 256;

/// What an admitted client says that is about no actor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ClientControl {
    /// Whether it records a demo.
    Recording(bool),
    Chat(String),
    /// It is a relay, whose calls from here on are a spectator's. It also answers a `KickPrimary`.
    Relaying,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    pub serde_format: String,
    pub version: String,
    pub catalogue_digest: u64,
    pub map: MapStamp,
}

/// The schema, and each class's default state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Catalogue {
    pub schema: Schema,
    /// Each an absolute update of every property.
    pub defaults: Vec<Vec<u8>>,
}

impl Catalogue {
    pub fn of(world: &World) -> Self {
        let defaults = world.classes().map(|(class, default)| {
            let (mut bits, mut bytes) = (BitBuf::default(), Vec::new());
            update::write_all(&class.layout, default, &mut bits);
            bits.copy_bytes_to(&mut bytes);
            bytes
        });
        Self { schema: world.schema(), defaults: defaults.collect() }
    }

    /// Each class's default state, unless one is malformed or has a collection of over `max_bytes`.
    pub fn read_defaults(&self, max_bytes: usize) -> Option<Vec<Snapshot>> {
        let mut bits = BitBuf::default();
        let defaults = self.schema.0.iter().enumerate().map(|(index, class)| {
            bits.set_bytes(self.defaults.get(index)?);
            update::read_all(&Layout::new(class), &bits, max_bytes)
        });
        defaults.collect()
    }

    pub fn digest(&self) -> u64 {
        let mut digest = Digest::default();
        digest.write(&encode(self));
        digest.0
    }
}

/// Which map the server has loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MapStamp {
    pub name: String,
    pub digest: u64,
    pub epoch: u32,
}

impl MapStamp {
    pub fn of(map: &Map, epoch: u32) -> Self {
        let mut digest = Digest::default();
        let foreign = digest_map(map, &mut |bytes| digest.write(bytes));
        Self { name: map.name().into(), digest: foreign.unwrap_or(digest.0), epoch }
    }
}

/// FNV-1a, which is the same on every platform. It finds mistakes, and need not resist anyone.
struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |digest, &byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    bitcode::serialize(message).expect("control messages use nothing that bitcode lacks")
}

/// Queues a control message, and returns the offset of its end.
pub fn push(message: &impl Serialize, composer: &mut Composer, stream: &mut SendStream) -> u64 {
    composer.start(Kind::Control).write_bytes(&encode(message));
    composer.push(stream)
}

/// Reads the rest of a control message.
pub fn read<T: DeserializeOwned>(input: BitReader<'_>) -> Result<T, Ending> {
    let mut bytes = Vec::new();
    input.copy_bytes_to(&mut bytes);
    let mut guard =
        ValueLimits { value_bytes: bytes.len().clamp(1 << 12, 1 << 20), depth: 200, ..ValueLimits::default() }.guard();
    serde_bridge::decode(&bytes, &mut guard).map_err(|_| Ending::violation("a control message does not decode"))
}
