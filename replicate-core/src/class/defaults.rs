//! The settings that a class's actors start with.

use std::ops::BitOr;

use crate::role::Role;
use crate::world::motion::MotionSpec;

/// A preset of priority, update frequency and relevancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in `#[actor(kind = ..)]`")]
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

/// An actor's yes-or-no settings and states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u16);

#[expect(missing_docs, reason = "named as the class defaults are")]
impl Flags {
    pub const ALWAYS_RELEVANT: Self = Self(1);
    pub const ONLY_RELEVANT_TO_OWNER: Self = Self(1 << 1);
    pub const ONLY_OWNER_SEE: Self = Self(1 << 2);
    pub const HIDDEN: Self = Self(1 << 3);
    pub const BLOCK_ACTORS: Self = Self(1 << 4);
    pub const NET_TEMPORARY: Self = Self(1 << 5);
    pub const PERSISTENT: Self = Self(1 << 6);
    pub const IS_STATIC: Self = Self(1 << 7);
    pub const NO_DELETE: Self = Self(1 << 8);
    pub const CLIENT_AUTHORITATIVE: Self = Self(1 << 9);
    pub const REPLICATE_MOVEMENT: Self = Self(1 << 10);
    /// A player's controller.
    pub const PLAYER: Self = Self(1 << 11);
    pub const TORN_OFF: Self = Self(1 << 12);
    /// Placed in the map, and kept by clients.
    pub const KEPT: Self = Self(1 << 13);
    /// A temporary actor that its owner has already been sent.
    pub const SPENT_FOR_OWNER: Self = Self(1 << 14);

    /// Whether any of these is set.
    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    pub(crate) fn set(&mut self, flags: Self, on: bool) {
        self.0 = if on { self.0 | flags.0 } else { self.0 & !flags.0 };
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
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
    pub(crate) location_precision: f64,
    pub(crate) has_location_precision: bool,
    pub(crate) rotation_precision: Option<u16>,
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
            location_precision: crate::wire::fine::STEP.into(),
            has_location_precision: false,
            rotation_precision: None,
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
