//! How large values may be, and what is said of one that does not fit.

use serde::{Deserialize, Serialize};

use crate::id::{ActorId, Origin, RunTag};
use crate::serde_bridge::{Guard, SerdeError};

/// How much memory a decoded value may take, for each byte that its size limit allows on the wire.
const MEMORY_PER_BYTE: usize = 256;

/// Where a replicated function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// On the server.
    Server,
    /// On the owning client.
    Client,
    /// On the server and every client that has the actor.
    Multicast,
    /// In a demo's playback.
    Demo,
}

/// How large and deep values may be.
#[derive(Clone, Copy, Debug)]
pub struct ValueLimits {
    /// A field's value, or the arguments of a call to a client.
    pub value_bytes: usize,
    /// The arguments of a call to the server, unless it has a `max_size`.
    pub server_call_bytes: usize,
    /// Levels of nesting.
    pub depth: u32,
    /// The world that they are in, whose handles they may hold.
    pub run: RunTag,
}

impl Default for ValueLimits {
    fn default() -> Self {
        Self { value_bytes: 1 << 20, server_call_bytes: 4 << 10, depth: 64, run: RunTag::default() }
    }
}

impl ValueLimits {
    /// The size on the wire that is allowed this much memory.
    pub(crate) fn size_for_memory(memory: usize) -> usize {
        memory / MEMORY_PER_BYTE
    }

    /// How large a call's arguments may be.
    pub fn call_bytes(&self, direction: Direction, max_size: Option<u32>) -> usize {
        match (direction, max_size) {
            (Direction::Server, Some(own)) => own as usize,
            (Direction::Server, None) => self.server_call_bytes,
            (_, own) => own.map_or(self.value_bytes, |own| self.value_bytes.min(own as usize)),
        }
    }

    /// No flaws yet, in a value that is about to be written.
    pub fn flaws(&self) -> Flaws {
        Flaws { run: self.run, ..Flaws::default() }
    }

    /// The guard for what a server sends.
    pub fn guard(&self) -> Guard {
        Guard { run: self.run, ..Guard::new(self.depth, self.value_bytes.saturating_mul(MEMORY_PER_BYTE)) }
    }

    /// The guard for a client's call of at most `size_limit` bytes.
    pub fn client_guard(&self, size_limit: usize) -> Guard {
        Guard {
            memory: size_limit.saturating_mul(MEMORY_PER_BYTE),
            finite_only: true,
            contains_panics: false,
            map_handle: |bits| if ActorId::from_bits(bits).origin() == Origin::Client { 0 } else { bits },
            ..self.guard()
        }
    }
}

/// What was wrong with a value that was written.
#[derive(Debug, Default)]
pub struct Flaws {
    /// It was outside what can be sent, and the nearest value went instead.
    pub clamped: bool,
    /// It held a NaN or an infinity.
    pub not_finite: bool,
    /// It cannot be sent at all.
    pub error: Option<SerdeError>,
    /// The world that it is sent from, if that is known. A handle that was saved in another goes as `NONE`.
    pub run: RunTag,
}
