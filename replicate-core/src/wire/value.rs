//! Bit-packed values: the trait, and the types that are not containers.

use super::coder::{DecodeError, Decoder, Encoder, Flaws, malformed};
use super::scalar::{Lanes, Quantising, Scalar};
use super::shape::{Shape, Shapes};
use crate::math::{CompressedPosition, Plane, Quat, Rotator, Vector};
use crate::role::Role;
use crate::serde_bridge::Guard;

const EXACT: &Quantising = &Quantising::EXACT;

/// A type that travels bit-packed and quantised. Implement it with `#[derive(NetValue)]` only.
///
/// Numbers, `bool`, `char`, `String`, handles and this crate's maths types have it, and so do options, boxes, tuples,
/// arrays, lists, sets and maps of them. Other types can travel through serde, where nothing is quantised.
pub trait NetValue: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape;

    #[doc(hidden)]
    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>);

    #[doc(hidden)]
    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError>;

    /// Only for a type whose shape is a scalar.
    #[doc(hidden)]
    fn __to_lanes(&self, _: &Scalar, _: &mut Flaws) -> Lanes {
        Lanes::default()
    }

    /// Only for a type whose shape is a scalar.
    #[doc(hidden)]
    fn __from_lanes(_: &Scalar, _: Lanes, _: &mut Guard) -> Result<Self, DecodeError> {
        Err(malformed("not a scalar"))
    }
}

/// The types that `precision` means something for.
#[diagnostic::on_unimplemented(
    message = "`precision` does not apply to `{Self}`",
    label = "has no floats to round",
    note = "it applies to floats and vectors, and to options, arrays and collections of them",
    note = "for a struct of your own, derive `NetValue` and put `#[net(precision = ..)]` on its fields"
)]
pub trait TakesPrecision {
    /// Whether the precision is also that of a [`Rotator`], and so a whole number of its units.
    const HAS_ROTATORS: bool = false;
}

/// The types that `range` means something for.
#[diagnostic::on_unimplemented(
    message = "`range` does not apply to `{Self}`",
    label = "has no numbers to limit",
    note = "it applies to numbers and vectors, and to options, arrays and collections of them",
    note = "for a struct of your own, derive `NetValue` and put `#[net(range = ..)]` on its fields"
)]
pub trait TakesRange {
    /// The least and greatest number that the type holds.
    const LIMITS: (f64, f64) = (f64::MIN, f64::MAX);
}

macro_rules! scalar {
    (
        $([$($generics:tt)*])? for $Type:ty,
        |$quantising:pat_param| $kind:expr,
        |$value:ident, $scalar:pat_param, $flaws:pat_param| $to_lanes:expr,
        |$lanes:ident, $guard:pat_param| $from_lanes:expr
    ) => {
        impl $(<$($generics)*>)? NetValue for $Type {
            fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
                let $quantising = &quantising.unrounded_if(shapes.is_unrounded);
                Shape::Scalar($kind)
            }

            #[inline]
            fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
                let $quantising = &quantising.unrounded_if(out.flaws.is_unrounded);
                let scalar = $kind;
                scalar.write(self.__to_lanes(&scalar, out.flaws), out.bits);
            }

            #[inline]
            fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let $quantising = &quantising.unrounded_if(input.is_unrounded);
                let scalar = $kind;
                Self::__from_lanes(&scalar, scalar.read(&mut input.bits), input.guard)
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

pub(crate) use scalar as scalar_value;

macro_rules! integers {
    ($($Type:ident as $Wire:ident),*) => {$(
        scalar!(
            for $Type,
            |quantising| Scalar::int($Wire::BITS, $Wire::MIN != 0, quantising),
            |value, scalar, flaws| scalar.quantise_int(value as i128, flaws),
            |lanes, _| $Type::try_from(scalar.unpack(lanes) as $Wire).map_err(|_| malformed("too large for this machine"))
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
        scalar!(
            for $Type,
            |quantising| Scalar::float($bits, quantising),
            |value, scalar, flaws| scalar.quantise_float(value.into(), flaws),
            |lanes, guard| match scalar.restore_float(lanes) as $Type {
                value if guard.finite_only && !value.is_finite() => Err(DecodeError::NotFinite),
                value => Ok(value),
            }
        );
        #[diagnostic::do_not_recommend]
        impl TakesRange for $Type {}
        #[diagnostic::do_not_recommend]
        impl TakesPrecision for $Type {}
    )*};
}

floats!(f32 32, f64 64);

scalar!(for bool, |_| Scalar::Bool, |value, _, _| [value.into(), 0, 0], |lanes, _| Ok(lanes[0] != 0));

scalar!(
    for Vector,
    |quantising| Scalar::vector(quantising),
    |value, scalar, flaws| scalar.quantise_vector(value, flaws),
    |lanes, _| Ok(scalar.restore_vector(lanes))
);

scalar!(
    for Rotator,
    |quantising| Scalar::rotator(quantising),
    |value, scalar, _| scalar.quantise_rotator(value),
    |lanes, _| Ok(scalar.restore_rotator(lanes))
);

#[diagnostic::do_not_recommend]
impl TakesPrecision for Rotator {
    const HAS_ROTATORS: bool = true;
}
#[diagnostic::do_not_recommend]
impl TakesRange for Plane {}
#[diagnostic::do_not_recommend]
impl TakesPrecision for Plane {}
#[diagnostic::do_not_recommend]
impl TakesRange for Vector {}
#[diagnostic::do_not_recommend]
impl TakesPrecision for Vector {}
#[diagnostic::do_not_recommend]
impl TakesRange for CompressedPosition {}
#[diagnostic::do_not_recommend]
impl TakesPrecision for CompressedPosition {}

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
    char::from_u32(code).ok_or_else(|| malformed("not a character"))
);

composite!(
    Role { rank: u8 = &Quantising { precision: None, range: Some((0.0, 4.0)) } },
    |value, _| (value as u8,),
    Ok(if rank == Role::Authority as u8 { Role::Authority } else { Role::from_bits(rank.into()) })
);

composite!(
    Quat { x: f32 = EXACT, y: f32 = EXACT, z: f32 = EXACT, w: Option<f32> = EXACT },
    |value, _| {
        // Subtracting from zero keeps a zero positive, so that both forms of one rotation are the same bits.
        let [x, y, z, w] = [value.x, value.y, value.z, value.w].map(|part| if value.w < 0.0 { 0.0 - part } else { part });
        (x, y, z, if (unit_w(x, y, z) - w).abs() <= 1e-5 { None } else { Some(w) })
    },
    Ok(Quat::new(x, y, z, w.unwrap_or_else(|| unit_w(x, y, z))))
);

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
        Self::from_utf8(input.bytes()?).map_err(|_| malformed("a string is not UTF-8"))
    }
}

/// A `T` whose floats, vectors and rotators travel as they are, whatever their precision. A `range` still clamps.
#[derive(Debug)]
pub struct Unrounded<T>(pub T);

impl<T: NetValue> NetValue for Unrounded<T> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        let outer = std::mem::replace(&mut shapes.is_unrounded, true);
        let shape = T::__shape(quantising, shapes);
        shapes.is_unrounded = outer;
        shape
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        let outer = std::mem::replace(&mut out.flaws.is_unrounded, true);
        self.0.__write(quantising, out);
        out.flaws.is_unrounded = outer;
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let outer = std::mem::replace(&mut input.is_unrounded, true);
        let value = T::__read(quantising, input);
        input.is_unrounded = outer;
        value.map(Self)
    }
}
