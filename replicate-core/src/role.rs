//! Who has a say over an actor, and what kind of machine this is.

use std::fmt;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

/// How much say one machine has over one actor, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    /// As a remote role: the actor is never sent.
    None,
    /// A copy that stays where the last update put it.
    DumbProxy,
    /// A copy that moves on between updates.
    SimulatedProxy,
    /// The owning client's copy, which runs code that is not marked `simulated` too.
    AutonomousProxy,
    /// The original, on the machine that spawned it.
    Authority,
}

impl Role {
    pub(crate) fn from_bits(bits: u32) -> Self {
        match bits {
            0 => Self::None,
            1 => Self::DumbProxy,
            2 => Self::SimulatedProxy,
            _ => Self::AutonomousProxy,
        }
    }

    /// The role of a client's copy, when this is the actor's remote role.
    pub(crate) fn for_client(self, is_owner: bool) -> Self {
        self.min(if is_owner { Self::AutonomousProxy } else { Self::SimulatedProxy })
    }
}

/// What a machine is to the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NetMode {
    /// Local players and no network.
    Standalone,
    /// A server with no player of its own.
    DedicatedServer,
    /// A server that also has local players.
    ListenServer,
    /// Connected to a server.
    Client,
}

/// One client's stay on a server. A server never uses an id twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ConnectionId(pub(crate) NonZeroU64);

impl ConnectionId {
    /// The id as a number: 1 for a server's first connection, and counting up.
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "connection {}", self.0)
    }
}

/// The id that follows `earlier` others.
pub fn nth_connection(earlier: u64) -> ConnectionId {
    ConnectionId(NonZeroU64::MIN.saturating_add(earlier))
}
