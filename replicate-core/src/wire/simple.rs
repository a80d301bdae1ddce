//! The bit-packed types that are not containers.

use super::coder::{DecodeError, Decoder, Encoder};
use super::limits::Flaws;
use super::quantising::{Quantising, Rounding, TakesPrecision, TakesRange, takes_both};
use super::scalar::{Lanes, Scalar};
use super::shape::{Shape, Shapes};
use super::value::NetValue;
use crate::math::{CompressedPosition, Plane, Quat, Rotator, Vector};
use crate::role::Role;
use crate::room::Room;
use crate::serde_bridge::Guard;

const EXACT: &Quantising = &Quantising::EXACT;

/// Implements `NetValue` for a type that is one [`Scalar`]: which one, and the ways to its lanes and back.
macro_rules! scalar_value {
    (
        $([$($generics:tt)*])? for $Type:ty,
        |$quantising:pat_param, $is_unrounded:pat_param| $kind:expr,
        |$value:ident, $scalar:pat_param, $flaws:pat_param| $to_lanes:expr,
        |$lanes:ident, $guard:pat_param| $from_lanes:expr
    ) => {
        impl $(<$($generics)*>)? NetValue for $Type {
            fn __shape(asked: &Quantising, shapes: &mut Shapes) -> Shape {
                let ($quantising, $is_unrounded) = shapes.rounding().apply(asked);
                Shape::Scalar($kind)
            }

            #[inline]
            fn __write(&self, asked: &Quantising, out: &mut Encoder<'_>) {
                let ($quantising, $is_unrounded) = out.rounding().apply(asked);
                let scalar = $kind;
                scalar.write(self.__to_lanes(&scalar, out.flaws()), out.bits());
            }

            #[inline]
            fn __read(asked: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let ($quantising, $is_unrounded) = input.rounding().apply(asked);
                let scalar = $kind;
                Self::__from_lanes(&scalar, scalar.read(input.bits()), input.guard())
            }

            #[inline]
            fn __to_lanes(&self, $scalar: &Scalar, $flaws: &mut Flaws) -> Lanes {
                let $value = *self;
                $to_lanes
            }

            #[inline]
            fn __from_lanes($scalar: &Scalar, $lanes: Lanes, $guard: &mut Guard) -> Result<Self, DecodeError> {
                $from_lanes
            }
        }
    };
}

pub(crate) use scalar_value;

macro_rules! integers {
    ($($Type:ident as $Wire:ident),*) => {$(
        scalar_value!(
            for $Type,
            |quantising, _| Scalar::int($Wire::BITS, $Wire::MIN != 0, quantising),
            |value, scalar, flaws| scalar.quantise_int(value as i128, flaws),
            |lanes, _| $Type::try_from(scalar.unpack(lanes) as $Wire).map_err(|_| DecodeError::malformed("too large for this machine"))
        );
        #[diagnostic::do_not_recommend]
        impl TakesRange for $Type {
            const LIMITS: (f64, f64) = ($Wire::MIN as f64, $Wire::MAX as f64);
        }
    )*};
}

integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64);
integers!(i8 as i8, i16 as i16, i32 as i32, i64 as i64, isize as i64);

macro_rules! floats {
    ($($Type:ident $bits:literal),*) => {$(
        scalar_value!(
            for $Type,
            |quantising, is_unrounded| Scalar::float($bits, quantising, is_unrounded),
            |value, scalar, flaws| scalar.quantise_float(value.into(), flaws),
            |lanes, guard| match scalar.restore_float(lanes) as $Type {
                value if guard.finite_only && !value.is_finite() => Err(DecodeError::NotFinite),
                value => Ok(value),
            }
        );
    )*};
}

floats!(f32 32, f64 64);
takes_both!(f32, f64, Vector, Plane, CompressedPosition);

scalar_value!(for bool, |_, _| Scalar::Bool, |value, _, _| [value.into(), 0, 0], |lanes, _| Ok(lanes[0] != 0));

scalar_value!(
    for Vector,
    |quantising, is_unrounded| Scalar::vector(quantising, is_unrounded),
    |value, scalar, flaws| scalar.quantise_vector(value, flaws),
    |lanes, _| Ok(scalar.restore_vector(lanes))
);

scalar_value!(
    for Rotator,
    |quantising, is_unrounded| Scalar::rotator(quantising, is_unrounded),
    |value, scalar, _| scalar.quantise_rotator(value),
    |lanes, _| Ok(scalar.restore_rotator(lanes))
);

#[diagnostic::do_not_recommend]
impl TakesPrecision for Rotator {
    const HAS_ROTATORS: bool = true;
}

/// A type that travels as a struct of other values.
macro_rules! composite {
    (
        $Type:ident { $($part:ident: $Part:ty = $part_quantising:expr),* },
        |$value:ident, $quantising:pat_param| $split:expr,
        $join:expr
    ) => {
        impl NetValue for $Type {
            fn __shape($quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                Shape::structure(stringify!($Type), [$((stringify!($part), <$Part>::__shape($part_quantising, shapes))),*])
            }

            fn __write(&self, $quantising: &Quantising, out: &mut Encoder<'_>) {
                let $value = *self;
                let ($($part,)*): ($($Part,)*) = $split;
                $($part.__write($part_quantising, out);)*
            }

            fn __read($quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                $(let $part = <$Part>::__read($part_quantising, input)?;)*
                $join
            }
        }
    };
}

composite!(
    u128 { high: u64 = EXACT, low: u64 = EXACT },
    |value, _| ((value >> 64) as u64, value as u64),
    Ok(u128::from(high) << 64 | u128::from(low))
);

composite!(
    i128 { high: i64 = EXACT, low: u64 = EXACT },
    |value, _| ((value >> 64) as i64, value as u64),
    Ok(i128::from(high) << 64 | i128::from(low))
);

composite!(
    char { code: u32 = EXACT },
    |value, _| (value.into(),),
    char::from_u32(code).ok_or_else(|| DecodeError::malformed("not a character"))
);

composite!(Room { number: u32 = EXACT }, |value, _| (value.0,), Ok(Room(number)));
composite!(
    Role { rank: u8 = &Quantising { precision: None, range: Some((0.0, 4.0)) } },
    |value, _| (value as u8,),
    Ok(if rank == Role::Authority as u8 { Role::Authority } else { Role::from_bits(rank.into()) })
);

impl NetValue for Quat {
    fn __shape(_: &Quantising, shapes: &mut Shapes) -> Shape {
        let [x, y, z] = ["x", "y", "z"].map(|name| (name, f32::__shape(EXACT, shapes)));
        Shape::structure("Quat", [x, y, z, ("w", Option::<f32>::__shape(EXACT, shapes))])
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        let is_saved = out.rounding() == Rounding::Never;
        // Subtracting from zero keeps a zero positive, so that both forms of one rotation are the same bits.
        let [x, y, z, w] =
            [self.x, self.y, self.z, self.w].map(|part| if self.w < 0.0 && !is_saved { 0.0 - part } else { part });
        (x, y, z, if !is_saved && (unit_w(x, y, z) - w).abs() <= 1e-5 { None } else { Some(w) }).__write(EXACT, out);
    }

    fn __read(_: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let (x, y, z, w): (_, _, _, Option<f32>) = NetValue::__read(EXACT, input)?;
        Ok(Quat::new(x, y, z, w.unwrap_or_else(|| unit_w(x, y, z))))
    }
}

/// The W that makes a quaternion's length one. Near zero it magnifies the others' rounding, so there W is sent.
fn unit_w(x: f32, y: f32, z: f32) -> f32 {
    (1.0 - x * x - y * y - z * z).max(0.0).sqrt()
}

composite!(
    Plane { x: f32 = quantising, y: f32 = quantising, z: f32 = quantising, w: f32 = quantising },
    |value, quantising| (value.x, value.y, value.z, value.w),
    Ok(Plane::new(x, y, z, w))
);

composite!(
    CompressedPosition { location: Vector = quantising, velocity: Vector = quantising, rotation: Rotator = EXACT },
    |value, quantising| (value.location, value.velocity, value.rotation),
    Ok(CompressedPosition { location, velocity, rotation })
);

impl NetValue for String {
    fn __shape(_: &Quantising, _: &mut Shapes) -> Shape {
        Shape::String
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        out.bytes(self.as_bytes());
    }

    fn __read(_: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.text()
    }
}
