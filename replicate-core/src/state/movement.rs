//! An actor's location, velocity and rotation, which travel together.

use crate::math::{Rotator, Vector};
use crate::schema::ClassSchema;
use crate::wire::{Coding, Flaws, Lanes, Scalar};

/// The most words of a movement property: location, velocity and rotation.
pub const MOVEMENT_WORDS: usize = 9;
/// The first word of the location.
pub const LOCATION: usize = 0;
/// The first word of the velocity.
pub const VELOCITY: usize = 3;
/// The first word of the rotation.
pub const ROTATION: usize = 6;

/// Under this speed an actor is at rest, so that a velocity which decays is not sent for ever.
const RESTING_SPEED: f32 = 1e-5;

/// How one class's movement is quantised.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    /// For its location, and its offset from what it is attached to.
    pub location: Scalar,
    /// For its velocity.
    pub velocity: Scalar,
    /// For its rotation.
    pub rotation: Scalar,
}

#[inline]
fn lanes(words: &[u32], at: usize) -> Lanes {
    [words[at], words[at + 1], words[at + 2]]
}

impl Movement {
    pub(super) fn of(class: &ClassSchema) -> Self {
        let stepped = class.location_precision.map(|precision| Scalar::Vector { precision, range: None });
        Self {
            location: stepped.unwrap_or(Scalar::CodedVector { coding: Coding::Location, range: None }),
            velocity: stepped.unwrap_or(Scalar::CodedVector { coding: Coding::Direction, range: None }),
            rotation: class.rotation_precision.map_or(Scalar::Rotator, |precision| Scalar::CoarseRotator { precision }),
        }
    }

    pub(super) fn width(&self) -> usize {
        ROTATION + self.rotation.width()
    }

    /// The distance between two locations that can be sent.
    #[inline]
    pub fn location_step(&self) -> f64 {
        if let Scalar::Vector { precision, .. } = self.location { precision } else { Coding::STEP.into() }
    }

    /// The velocity in some words, as steps of the location in a second.
    #[inline(always)]
    pub fn steps_per_second(&self, words: &[u32]) -> [i32; 3] {
        let [x, y, z] = lanes(words, VELOCITY);
        let steps = |lane: u32| match self.velocity {
            Scalar::CodedVector { .. } => (Coding::Direction.component(lane as i32) / Coding::STEP) as i32,
            _ => lane as i32,
        };
        [steps(x), steps(y), steps(z)]
    }

    /// The location, velocity and rotation in some words, each with its scalar.
    #[inline]
    pub fn split(&self, words: &[u32]) -> [(&Scalar, Lanes); 3] {
        [
            (&self.location, lanes(words, LOCATION)),
            (&self.velocity, lanes(words, VELOCITY)),
            (&self.rotation, lanes(words, ROTATION)),
        ]
    }

    /// The reverse of [`split`](Self::split).
    #[inline]
    pub fn join([x, y, z]: Lanes, [dx, dy, dz]: Lanes, [a, b, c]: Lanes) -> [u32; MOVEMENT_WORDS] {
        [x, y, z, dx, dy, dz, a, b, c]
    }

    /// The words of a location, velocity and rotation.
    #[inline]
    pub fn quantise(
        &self,
        (location, velocity, rotation): (Vector, Vector, Rotator),
        flaws: &mut Flaws,
    ) -> [u32; MOVEMENT_WORDS] {
        let is_resting = velocity.length_squared() < RESTING_SPEED * RESTING_SPEED;
        Self::join(
            self.location.quantise_vector(location, flaws),
            if is_resting { [0; 3] } else { self.velocity.quantise_vector(velocity, flaws) },
            self.rotation.quantise_rotator(rotation),
        )
    }

    /// The reverse of [`quantise`](Self::quantise).
    #[inline(always)]
    pub fn restore(&self, words: &[u32]) -> (Vector, Vector, Rotator) {
        (
            self.location.restore_vector(lanes(words, LOCATION)),
            self.velocity.restore_vector(lanes(words, VELOCITY)),
            self.rotation.restore_rotator(lanes(words, ROTATION)),
        )
    }
}
