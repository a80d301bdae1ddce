//! Where an actor is, where it faces and how it moves.

use super::interpolate::Interpolate;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};

/// Where an actor is, and where it faces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub location: Vector,
    pub rotation: Rotator,
}

impl Pose {
    /// As `==`, but a NaN is identical to itself.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        let bits = |Vector { x, y, z }| [x, y, z].map(|part| (part + 0.0).to_bits());
        bits(self.location) == bits(other.location) && self.rotation == other.rotation
    }
}

#[diagnostic::do_not_recommend]
impl Interpolate for Pose {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        Self {
            location: self.location.interpolate(&other.location, fraction),
            rotation: self.rotation.interpolate(&other.rotation, fraction),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Movement {
    pub pose: Pose,
    pub velocity: Vector,
}

/// Where an actor stands on a platform.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Footing {
    pub base: ActorId,
    /// In the base's frame.
    pub offset: Vector,
    /// The base's yaw when the actor was last turned with it.
    pub yaw: i32,
}

impl Footing {
    pub const NONE: Self = Self { base: ActorId::NONE, offset: Vector::ZERO, yaw: 0 };
}

/// A pose, which gives way to the footing wherever its base is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stance {
    pub pose: Pose,
    pub footing: Footing,
}

/// Where a client says that its `client_moved` actor is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Claim {
    /// The new location. It is finite, and within the speed limit of `cx.location()`.
    pub location: Vector,
    /// The new rotation.
    pub rotation: Rotator,
    /// The new velocity, which is within the limit too.
    pub velocity: Vector,
}
