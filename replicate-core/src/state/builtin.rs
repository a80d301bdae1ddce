//! The state that every actor has, and where it sits among a snapshot's words.

use std::time::Duration;

pub use super::movement::{LOCATION, MOVEMENT_WORDS, Movement, ROTATION, VELOCITY};
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::role::Role;
use crate::room::Room;
use crate::wire::{Lanes, Scalar};

/// The built-in properties that follow a class's fields, in order. They change rarely, so they take the dearer indices.
pub const TRAILING: [&str; 8] =
    ["status", "owner", "instigator", "attached_to", "attachment_offset", "expires_at", "room", "base"];

/// What replicates of an actor besides its fields.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Builtins {
    pub location: Vector,
    pub velocity: Vector,
    pub rotation: Rotator,
    pub status: Status,
    pub owner: ActorId,
    pub instigator: ActorId,
    pub parent: ActorId,
    /// From its parent, or else from its base.
    pub offset: Vector,
    pub expiry: Expiry,
    pub room: Room,
    pub base: ActorId,
}

/// When an actor's life span ends, in the time of the world, connection or demo that holds this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expiry {
    /// Nothing is said, so a new copy has its class's life span.
    #[default]
    Unset,
    /// Its class's life span has been lifted.
    Never,
    /// At this time.
    At(Duration),
}

impl Expiry {
    /// How it is stored: as 0, as 1, or as its milliseconds and 2.
    pub(crate) const SCALAR: Scalar = Scalar::Int { bits: 64, signed: false, range: None };

    pub(super) fn from_lanes(lanes: Lanes) -> Self {
        match Self::SCALAR.unpack(lanes) as u64 {
            0 => Self::Unset,
            1 => Self::Never,
            millis => Self::At(Duration::from_millis(millis - 2)),
        }
    }

    /// As its property holds it.
    #[inline]
    pub fn to_lanes(self) -> Lanes {
        Self::SCALAR.pack(match self {
            Self::Unset => 0,
            Self::Never => 1,
            Self::At(time) => i64::try_from(time.as_millis() + 2).unwrap_or(i64::MAX),
        })
    }

    /// Its time, if it has one.
    pub fn time(self) -> Option<Duration> {
        if let Self::At(time) = self { Some(time) } else { None }
    }

    /// The same moment, by a clock that reads `to` when this one's reads `from`.
    #[must_use]
    pub fn shifted(self, from: Duration, to: Duration) -> Self {
        self.time().map_or(self, |time| Self::At(time.saturating_add(to).saturating_sub(from)))
    }
}

/// The few bits of an actor's own status that its copies need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub remote_role: Role,
    pub hidden: bool,
    pub is_player: bool,
    /// Counts its teleports, and wraps.
    pub teleports: u8,
}

impl Status {
    pub const BITS: u8 = 7;
    pub const TELEPORTS: u8 = 8;

    pub fn to_word(self) -> u32 {
        self.remote_role.min(Role::AutonomousProxy) as u32
            | u32::from(self.hidden) << 2
            | u32::from(self.is_player) << 3
            | u32::from(self.teleports) << 4
    }

    pub fn from_word(word: u32) -> Self {
        Self {
            remote_role: Role::from_bits(word & 3),
            hidden: word & 4 != 0,
            is_player: word & 8 != 0,
            teleports: (word >> 4) as u8 % Self::TELEPORTS,
        }
    }
}

impl Default for Status {
    fn default() -> Self {
        Self::from_word(0)
    }
}

/// A status that says that the actor is hidden, and nothing of where it has been.
pub fn concealed(status: u32) -> u32 {
    Status { hidden: true, teleports: 0, ..Status::from_word(status) }.to_word()
}

/// Whether a status says that the actor is hidden.
pub fn is_hidden(status: u32) -> bool {
    Status::from_word(status).hidden
}

/// A status for playback, where nobody steers: only a controller stays an autonomous proxy.
pub fn for_playback(word: u32) -> u32 {
    let status = Status::from_word(word);
    let most = if status.is_player { Role::AutonomousProxy } else { Role::SimulatedProxy };
    Status { remote_role: status.remote_role.min(most), ..status }.to_word()
}
