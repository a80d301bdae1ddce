//! Positions, directions and rotations. How each travels is on [`NetValue`](trait@crate::NetValue).

use std::f32::consts::TAU;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// A point or a direction, in your game's own unit: metres, centimetres or pixels.
///
/// Unless it is given a `precision`, it [arrives](trait@crate::NetValue#how-values-arrive) close in both size and
/// direction, however long or short it is.
///
/// ```
/// use replicate_core::Vector;
///
/// let (here, there) = (Vector::new(1.0, 2.0, 0.0), Vector::new(4.0, 6.0, 0.0));
/// assert_eq!(here.distance(there), 5.0);
/// let step = (there - here).normalize_or_zero() * 2.5;
/// assert!((here + step).is_within(0.001, here.lerp(there, 0.5)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vector {
    /// Forward, for an unrotated actor.
    pub x: f32,
    /// Sideways.
    pub y: f32,
    /// Up.
    pub z: f32,
}

impl Vector {
    /// The origin.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);

    /// A vector of these components.
    #[inline]
    pub const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    /// The dot product.
    #[inline]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The length.
    pub fn length(self) -> f32 {
        self.length_squared().sqrt()
    }

    /// The length squared, which is cheaper.
    #[inline]
    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    /// The distance to another point.
    pub fn distance(self, other: Self) -> f32 {
        (self - other).length()
    }

    /// Whether another point is at most `radius` away. Nothing is within a negative radius.
    #[inline]
    pub fn is_within(self, radius: f32, other: Self) -> bool {
        // In `f64`, so that whole-numbered coordinates are compared exactly.
        let offset = self - other;
        let (x, y, z) = (f64::from(offset.x), f64::from(offset.y), f64::from(offset.z));
        x * x + y * y + z * z <= f64::from(radius) * f64::from(radius.abs())
    }

    /// The same direction at length one, or zero if there is no direction.
    pub fn normalize_or_zero(self) -> Self {
        let scale = self.length().recip();
        if scale.is_finite() && scale > 0.0 { self * scale } else { Self::ZERO }
    }

    /// The point that is `fraction` of the way to `other`.
    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        self + (other - self) * fraction
    }

    /// `[x, y, z]`.
    pub const fn to_array(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }
}

impl From<[f32; 3]> for Vector {
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Vector> for [f32; 3] {
    fn from(vector: Vector) -> Self {
        vector.to_array()
    }
}

/// A rotation as three angles, in whole units of which [`TURN`](Self::TURN), 65,536, make a full turn.
///
/// It [arrives](trait@crate::NetValue#how-values-arrive) exactly, unless it is given a `precision` in those units.
///
/// ```
/// use replicate_core::{Rotator, Vector};
///
/// let sideways = Vector::new(0.0, 1.0, 0.0);
/// let facing = Rotator::facing(sideways);
/// assert_eq!(facing, Rotator::new(0, Rotator::TURN / 4, 0));
/// assert!(facing.forward().is_within(0.001, sideways));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rotator {
    /// Turns X toward Z.
    pub pitch: i32,
    /// Turns X toward Y.
    pub yaw: i32,
    /// Turns Y toward Z.
    pub roll: i32,
}

impl Rotator {
    /// No rotation.
    pub const ZERO: Self = Self::new(0, 0, 0);

    /// The units in a whole turn.
    pub const TURN: i32 = 65_536;

    /// A rotator of these components.
    pub const fn new(pitch: i32, yaw: i32, roll: i32) -> Self {
        Self { pitch, yaw, roll }
    }

    /// The rotator that faces along `direction`, with no roll.
    pub fn facing(direction: Vector) -> Self {
        let units = |radians: f32| (radians / TAU * Self::TURN as f32).round() as i32;
        let level = direction.x.hypot(direction.y);
        Self::new(units(direction.z.atan2(level)), units(direction.y.atan2(direction.x)), 0)
    }

    /// The unit vector that this faces.
    pub fn forward(self) -> Vector {
        self.rotate(Vector::new(1.0, 0.0, 0.0))
    }

    /// Turns a vector by roll, then pitch, then yaw.
    pub fn rotate(self, vector: Vector) -> Vector {
        let turn = |units: i32, from: f32, toward: f32| {
            let (sin, cos) = Self::radians(units).sin_cos();
            (from * cos - toward * sin, from * sin + toward * cos)
        };
        let (y, z) = turn(self.roll, vector.y, vector.z);
        let (x, z) = turn(self.pitch, vector.x, z);
        let (x, y) = turn(self.yaw, x, y);
        Vector::new(x, y, z)
    }

    /// The reverse of [`rotate`](Self::rotate).
    pub fn unrotate(self, vector: Vector) -> Vector {
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| self.rotate(axis.into()).dot(vector)).into()
    }

    fn radians(units: i32) -> f32 {
        units.rem_euclid(Self::TURN) as f32 / Self::TURN as f32 * TAU
    }
}

macro_rules! operators {
    ($($Op:ident $op:ident $Assign:ident $assign:ident for $Type:ident, $Other:ty, |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $Op<$Other> for $Type {
            type Output = Self;
            #[inline]
            fn $op(self, $b: $Other) -> Self {
                let $a = self;
                $body
            }
        }
        impl $Assign<$Other> for $Type {
            #[inline]
            fn $assign(&mut self, other: $Other) {
                *self = $Op::$op(*self, other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign for Vector, Vector, |a, b| Vector::new(a.x + b.x, a.y + b.y, a.z + b.z);
    Sub sub SubAssign sub_assign for Vector, Vector, |a, b| Vector::new(a.x - b.x, a.y - b.y, a.z - b.z);
    Mul mul MulAssign mul_assign for Vector, f32, |a, b| Vector::new(a.x * b, a.y * b, a.z * b);
    Div div DivAssign div_assign for Vector, f32, |a, b| Vector::new(a.x / b, a.y / b, a.z / b);
    Add add AddAssign add_assign for Rotator, Rotator, |a, b|
        Rotator::new(a.pitch.wrapping_add(b.pitch), a.yaw.wrapping_add(b.yaw), a.roll.wrapping_add(b.roll));
    Sub sub SubAssign sub_assign for Rotator, Rotator, |a, b|
        Rotator::new(a.pitch.wrapping_sub(b.pitch), a.yaw.wrapping_sub(b.yaw), a.roll.wrapping_sub(b.roll));
}

impl Mul<Vector> for f32 {
    type Output = Vector;
    fn mul(self, vector: Vector) -> Vector {
        vector * self
    }
}

impl Neg for Vector {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl Neg for Rotator {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

/// A rotation as a quaternion, the form that renderers and physics engines take.
///
/// It [arrives](trait@crate::NetValue#how-values-arrive) negated if W is negative, which is the same rotation. Nothing
/// makes its length one, so normalise one that a client has sent.
///
/// ```
/// use replicate_core::{Quat, Rotator};
///
/// assert_eq!(Quat::from(Rotator::ZERO), Quat::IDENTITY);
/// let about_turn = Quat::from(Rotator::new(0, Rotator::TURN / 2, 0));
/// assert!((about_turn.z - 1.0).abs() < 1e-6 && about_turn.w.abs() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quat {
    /// The axis' X, times the sine of half the angle.
    pub x: f32,
    /// The axis' Y, likewise.
    pub y: f32,
    /// The axis' Z, likewise.
    pub z: f32,
    /// The cosine of half the angle.
    pub w: f32,
}

impl Quat {
    /// No rotation, and the default.
    pub const IDENTITY: Self = Self::new(0.0, 0.0, 0.0, 1.0);

    /// A quaternion of these components.
    pub const fn new(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }

    /// Turns a vector by this quaternion, whose length is one.
    pub fn rotate(self, vector: Vector) -> Vector {
        let axis = Vector::new(self.x, self.y, self.z);
        vector + axis.cross(axis.cross(vector) + vector * self.w) * 2.0
    }

    /// This turn, and then another.
    pub(crate) fn then(self, later: Self) -> Self {
        let (a, b) = (Vector::new(later.x, later.y, later.z), Vector::new(self.x, self.y, self.z));
        let Vector { x, y, z } = b * later.w + a * self.w + a.cross(b);
        Self::new(x, y, z, later.w * self.w - a.dot(b))
    }

    pub(crate) fn inverse(self) -> Self {
        Self::new(-self.x, -self.y, -self.z, self.w)
    }
}

impl From<Quat> for Rotator {
    /// The nearest rotator, which is within a hundredth of a degree.
    fn from(quat: Quat) -> Self {
        let facing = Self::facing(quat.rotate(Vector::new(1.0, 0.0, 0.0)));
        // The roll is whatever is left, which also holds when it faces straight up.
        let side = facing.unrotate(quat.rotate(Vector::new(0.0, 1.0, 0.0)));
        Self { roll: Self::facing(Vector::new(side.y, side.z, 0.0)).yaw, ..facing }
    }
}

impl From<Rotator> for Quat {
    /// The quaternion that turns vectors as [`Rotator::rotate`] does.
    fn from(Rotator { pitch, yaw, roll }: Rotator) -> Self {
        let half = |units: i32| (Rotator::radians(units) / 2.0).sin_cos();
        // Pitch turns X toward Z, which is backwards about Y.
        let ((sx, cx), (sy, cy), (sz, cz)) = (half(roll), half(pitch.wrapping_neg()), half(yaw));
        Self::new(
            sx * cy * cz - cx * sy * sz,
            cx * sy * cz + sx * cy * sz,
            cx * cy * sz - sx * sy * cz,
            cx * cy * cz + sx * sy * sz,
        )
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A plane, as its normal and its distance from the origin.
///
/// It [arrives](trait@crate::NetValue#how-values-arrive) exactly, unless it is given a `precision`.
///
/// ```
/// use replicate_core::{Plane, Vector};
///
/// let slope = Plane::new(0.0, 0.6, 0.8, 2.0);
/// let height_above = |point: Vector| Vector::new(slope.x, slope.y, slope.z).dot(point) - slope.w;
/// assert_eq!(height_above(Vector::new(7.0, 0.0, 5.0)), 2.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plane {
    /// The normal's X.
    pub x: f32,
    /// The normal's Y.
    pub y: f32,
    /// The normal's Z.
    pub z: f32,
    /// The distance from the origin.
    pub w: f32,
}

impl Plane {
    /// A plane of these components.
    pub const fn new(x: f32, y: f32, z: f32, w: f32) -> Self {
        Self { x, y, z, w }
    }
}

/// A moving body that is not an actor of its own, such as a ragdoll's limb. Actors replicate their movement by themselves.
///
/// It [travels](trait@crate::NetValue#how-values-arrive) as two [`Vector`]s and a [`Rotator`].
///
/// ```
/// use replicate_core::prelude::*;
///
/// #[derive(Actor, Default)]
/// struct Ragdoll {
///     #[replicated(precision = 0.05)]
///     limbs: [CompressedPosition; 5],
/// }
///
/// let mut ragdoll = Ragdoll::default();
/// ragdoll.limbs[0].velocity = Vector::new(0.0, 0.0, -9.8);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompressedPosition {
    /// Where it is.
    pub location: Vector,
    /// How far it goes in a second.
    pub velocity: Vector,
    /// Where it faces.
    pub rotation: Rotator,
}
