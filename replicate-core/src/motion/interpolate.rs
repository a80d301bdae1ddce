//! Values that have an in-between.

use crate::math::{Quat, Rotator, Vector};

/// A type that a `#[replicated(interpolate)]` field can have: floats, [`Vector`], [`Rotator`], [`Quat`], arrays of
/// those, and any of your own.
///
/// Values arrive in steps. The field holds the latest, and [`World::drawn`](crate::World::drawn) gives one between the
/// last few, so that a door swings evenly at any frame rate.
///
/// ```
/// # use replicate_core::{Classes, Interpolate, World, prelude::*};
/// #[derive(NetValue, Clone, Default, PartialEq)]
/// struct Glow(f32);
///
/// impl Interpolate for Glow {
///     fn interpolate(&self, other: &Self, fraction: f32) -> Self {
///         Self(self.0.interpolate(&other.0, fraction))
///     }
/// }
///
/// #[derive(Actor, Default)]
/// struct Lamp {
///     #[replicated(interpolate)]
///     glow: Glow,
/// }
///
/// # let mut world = World::new(Classes::new().with::<Lamp>())?;
/// let lamp = world.spawn(Lamp { glow: Glow(0.5) }, SpawnParams::default());
/// assert_eq!(world.drawn(lamp, |lamp| &lamp.glow)?.0, 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be interpolated",
    label = "has no values in between",
    note = "`interpolate` applies to floats, `Vector`, `Rotator`, `Quat` and arrays of them",
    note = "for a type of your own, implement `Interpolate`"
)]
pub trait Interpolate: Clone + PartialEq + Send + Sync + 'static {
    /// The value that is `fraction`, from 0 to 1, of the way to `other`.
    #[must_use]
    fn interpolate(&self, other: &Self, fraction: f32) -> Self;
}

#[diagnostic::do_not_recommend]
impl Interpolate for f32 {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        self + (other - self) * fraction
    }
}

#[diagnostic::do_not_recommend]
impl Interpolate for f64 {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        self + (other - self) * f64::from(fraction)
    }
}

#[diagnostic::do_not_recommend]
impl Interpolate for Vector {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        self.lerp(*other, fraction)
    }
}

/// Each component turns the short way round.
#[diagnostic::do_not_recommend]
impl Interpolate for Rotator {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        *self + part_of_turn(*other - *self, fraction)
    }
}

/// A fraction of a rotation, taken the short way round.
pub(super) fn part_of_turn(Rotator { pitch, yaw, roll }: Rotator, fraction: f32) -> Rotator {
    let part = |units: i32| (f32::from(units as i16) * fraction).round() as i32;
    Rotator::new(part(pitch), part(yaw), part(roll))
}

/// Turns the short way round, and keeps unit length.
#[diagnostic::do_not_recommend]
impl Interpolate for Quat {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        let [from, to] = [self, other].map(|quat| [quat.x, quat.y, quat.z, quat.w]);
        let dot = |a: [f32; 4], b: [f32; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let sign = dot(from, to).signum();
        let between = from.interpolate(&to.map(|component| component * sign), fraction);
        let length = dot(between, between).sqrt();
        let [x, y, z, w] = if length.is_normal() { between.map(|component| component / length) } else { to };
        Self::new(x, y, z, w)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Interpolate, const N: usize> Interpolate for [T; N] {
    fn interpolate(&self, other: &Self, fraction: f32) -> Self {
        std::array::from_fn(|index| self[index].interpolate(&other[index], fraction))
    }
}
