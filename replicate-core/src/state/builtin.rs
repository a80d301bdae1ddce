//! The state that every actor has, and where it sits among a snapshot's words.

pub use super::movement::Movement;
use crate::role::Role;

/// The most words of a movement unit: location, velocity and rotation.
pub const MOVEMENT_WORDS: usize = 9;
/// The first word of the location.
pub const LOCATION: usize = 0;
/// The first word of the velocity.
pub const VELOCITY: usize = 3;
/// The first word of the rotation.
pub const ROTATION: usize = 6;

/// The built-in units that follow a class's fields, in order. They change rarely, so they take the dearer indices.
pub const TRAILING: [&str; 5] = ["status", "owner", "instigator", "attached_to", "attachment_offset"];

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

/// A status that says that the actor is hidden, and nothing of where it has been.
pub fn concealed(status: u32) -> u32 {
    Status { hidden: true, teleports: 0, ..Status::from_word(status) }.to_word()
}

/// Whether a status says that the actor is hidden.
pub fn is_hidden(status: u32) -> bool {
    Status::from_word(status).hidden
}
