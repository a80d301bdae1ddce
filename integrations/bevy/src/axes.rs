//! Between actors' coordinates and Bevy's.

use std::f64::consts::TAU;

use bevy::prelude::*;
use replicate_runtime::{Rotator, Vector};

/// How actors' locations and rotations become transforms. By default they are the same numbers, in 2D and in 3D.
///
/// A [`Rotator`]'s yaw turns about Z, which suits 2D. For yaw to be a heading in 3D, use [`Z_UP`](Self::Z_UP).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    is_z_up: bool,
    scale: f32,
}

impl Default for Axes {
    fn default() -> Self {
        Self::SAME
    }
}

impl Axes {
    /// Actors use Bevy's axes.
    pub const SAME: Self = Self { is_z_up: false, scale: 1.0 };
    /// Actors have Z up and face along X, as in Unreal. Those become Bevy's up and forward.
    pub const Z_UP: Self = Self { is_z_up: true, scale: 1.0 };

    /// With so many of Bevy's units to one of the actors': 0.01 for actors in centimetres.
    ///
    /// # Panics
    /// Unless it is finite and above zero.
    #[must_use]
    pub const fn scale(self, scale: f32) -> Self {
        assert!(scale > 0.0 && scale.is_finite(), "the scale of `Axes` must be finite and above zero");
        Self { scale, ..self }
    }

    /// A location, an offset or a velocity, for Bevy.
    pub fn to_bevy(self, Vector { x, y, z }: Vector) -> Vec3 {
        self.scale * if self.is_z_up { vec3(-y, z, -x) } else { vec3(x, y, z) }
    }

    /// One of Bevy's, for an actor.
    pub fn to_actor(self, vector: Vec3) -> Vector {
        let Vec3 { x, y, z } = vector / self.scale;
        if self.is_z_up { Vector::new(-z, -x, y) } else { Vector::new(x, y, z) }
    }

    /// A rotation, for Bevy.
    pub fn rotation_to_bevy(self, rotation: Rotator) -> Quat {
        let turn = replicate_runtime::Quat::from(rotation);
        Quat::from_vec4(self.scale(1.0).to_bevy(Vector::new(turn.x, turn.y, turn.z)).extend(turn.w))
    }

    /// One of Bevy's, for an actor whose rotation is `near` now. Two sets of angles make each rotation, and clients
    /// interpolate by angle, so the nearer set keeps an actor that rolls over from being drawn to spin.
    pub fn rotation_to_actor(self, rotation: Quat, near: Rotator) -> Rotator {
        let turn = Quat::from_vec4(Vec3::from(self.scale(1.0).to_actor(rotation.xyz())).extend(rotation.w));
        let angles = <[f64; 3]>::from(turn.as_dquat().normalize().to_euler(EulerRot::ZYX));
        let [yaw, dive, roll] = angles.map(|radians| (radians / TAU * f64::from(Rotator::TURN)).round() as i32);
        let half = Rotator::TURN / 2;
        let distance = |other: &Rotator| {
            let Rotator { pitch, yaw, roll } = *other - near;
            [pitch, yaw, roll].map(|units| i32::from(units as i16).abs()).iter().sum::<i32>()
        };
        std::cmp::min_by_key(
            Rotator::new(-dive, yaw, roll),
            Rotator::new(half + dive, yaw + half, roll + half),
            distance,
        )
    }
}
