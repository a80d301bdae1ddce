//! The settings that a class's actors start with.

#![allow(missing_docs, reason = "kinds and flags are named as in `#[actor(..)]`")]

use crate::role::Role;
use crate::world::motion::MotionSpec;

/// A preset of priority, update frequency and relevancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Plain,
    Controller,
    Pawn,
    Vehicle,
    Projectile,
    Matinee,
    Inventory,
    Pickup,
    Info,
    TeamInfo,
}

impl Kind {
    /// Whether it is a pawn or a vehicle.
    pub fn is_pawn(self) -> bool {
        matches!(self, Self::Pawn | Self::Vehicle)
    }

    pub(crate) fn priority(self, is_controlled: impl FnOnce() -> bool) -> f32 {
        match self {
            Self::Controller => 3.0,
            _ if self.is_pawn() && is_controlled() => 3.0,
            Self::Matinee => 2.7,
            Self::Projectile => 2.5,
            Self::Pawn => 2.0,
            Self::Inventory | Self::Pickup => 1.4,
            Self::Plain | Self::Vehicle | Self::Info | Self::TeamInfo => 1.0,
        }
    }

    fn update_frequency(self) -> f32 {
        match self {
            Self::TeamInfo => 2.0,
            Self::Pickup => 8.0,
            Self::Info => 10.0,
            _ => 100.0,
        }
    }
}

bitflags::bitflags! {
    /// An actor's yes-or-no settings, named as the class options are, and its states. Saves hold these bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const ALWAYS_RELEVANT = 1;
        const ONLY_RELEVANT_TO_OWNER = 1 << 1;
        const ONLY_OWNER_SEE = 1 << 2;
        const HIDDEN = 1 << 3;
        const BLOCK_ACTORS = 1 << 4;
        const NET_TEMPORARY = 1 << 5;
        const PERSISTENT = 1 << 6;
        const IS_STATIC = 1 << 7;
        const NO_DELETE = 1 << 8;
        const CLIENT_AUTHORITATIVE = 1 << 9;
        const REPLICATE_MOVEMENT = 1 << 10;
        /// A player's controller.
        const PLAYER = 1 << 11;
        const TORN_OFF = 1 << 12;
        /// Placed in the map, and kept by clients.
        const KEPT = 1 << 13;
        /// A temporary actor that its owner has already been sent.
        const SPENT_FOR_OWNER = 1 << 14;
        /// A shared simulation moves it on every machine.
        const SIMULATED = 1 << 15;
    }
}

impl Flags {
    /// Whether any of these is set.
    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.intersects(flags)
    }
}

/// The class defaults. A value that a class or one of its bases spells out wins over a preset.
#[derive(Clone, Debug)]
pub struct ClassDefaults {
    /// The preset.
    pub kind: Kind,
    pub(crate) remote_role: Role,
    pub(crate) flags: Flags,
    pub(crate) always_relevant: Option<bool>,
    pub(crate) net_priority: Option<f32>,
    pub(crate) net_update_frequency: Option<f32>,
    pub(crate) cull_distance: Option<f32>,
    pub(crate) always_relevant_distance: Option<f32>,
    pub(crate) life_span: Option<f32>,
    pub(crate) motion: MotionSpec,
}

impl Default for ClassDefaults {
    fn default() -> Self {
        Self {
            kind: Kind::Plain,
            remote_role: Role::SimulatedProxy,
            flags: Flags::REPLICATE_MOVEMENT,
            always_relevant: None,
            net_priority: None,
            net_update_frequency: None,
            cull_distance: None,
            always_relevant_distance: None,
            life_span: None,
            motion: MotionSpec::default(),
        }
    }
}

impl ClassDefaults {
    pub(crate) fn flags(&self) -> Flags {
        let mut flags = self.flags;
        let preset = matches!(self.kind, Kind::Info | Kind::TeamInfo);
        flags.set(Flags::ALWAYS_RELEVANT, self.always_relevant.unwrap_or(preset));
        flags
    }

    pub(crate) fn update_frequency(&self) -> f32 {
        self.net_update_frequency.unwrap_or(self.kind.update_frequency())
    }
}
