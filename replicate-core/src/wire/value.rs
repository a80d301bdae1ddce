//! The trait of bit-packed values.

use super::coder::{DecodeError, Decoder, Encoder};
use super::limits::Flaws;
use super::quantising::Quantising;
use super::scalar::{Lanes, Scalar};
use super::shape::{Shape, Shapes};
use crate::serde_bridge::Guard;

/// A type that travels bit-packed, as a replicated field or as a call's argument.
///
/// Derive it for your own structs and enums; it cannot be implemented by hand. `#[net(precision = ..)]` on a field rounds
/// it to a step, and `#[net(range = ..)]` clamps it. Both save bytes, and neither is needed for a right result.
///
/// ```
/// use replicate_core::{Classes, World, prelude::*};
///
/// #[derive(NetValue, Default)]
/// enum Order {
///     #[default]
///     Wait,
///     Turn(#[net(precision = 0.5, range = -180..=180)] f32),
///     Attack { target: ActorRef, from: Option<Vector> },
/// }
///
/// #[derive(Actor, Default)]
/// struct Soldier {
///     #[replicated]
///     orders: Vec<Order>,
/// }
///
/// // This checks that every field and argument can be sent.
/// World::new(Classes::new().with::<Soldier>())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # How values arrive
///
/// | Type | Arrives | With `precision = p` |
/// |---|---|---|
/// | integers, `bool`, `char`, `String`, [`ActorRef`](crate::ActorRef), [`Role`](crate::Role), [`Room`](crate::Room), [`Deadline`](crate::Deadline) | exactly | |
/// | `f32`, `f64` | exactly | as the nearest multiple of `p` |
/// | [`Vector`](crate::Vector) | within 0.01 and 0.1°; whole numbers and halves exactly | each component as the nearest multiple |
/// | [`Rotator`](crate::Rotator) | exactly | each angle as the nearest multiple within `0..65_536`; `p` is whole |
/// | [`Quat`](crate::Quat) | negated if W is negative; then X, Y and Z exactly, and W within 0.00001 | |
/// | [`Plane`](crate::Plane) | exactly | as four floats |
/// | [`CompressedPosition`](crate::CompressedPosition) | as two `Vector`s and a `Rotator` | its vectors as above; its rotation exactly |
/// | `Result` | as what it holds | |
/// | `Option`, `Box`, tuples of up to 12, arrays, `Vec`, `VecDeque`, sets and maps | as what they hold | it reaches what they hold, but not a map's keys |
/// | a type that derives `NetValue` | as its fields | put it on the fields |
/// | glam's `f32`, `f64`, `i32` and `u32` vectors, with the `glam` feature | exactly | each float as the nearest multiple |
/// | glam's `Quat` | as `Quat` | |
/// | any other type with serde's `Serialize` and `Deserialize` | exactly, even a `Vector` inside it | |
///
/// An actor's location and attachment offset arrive within 0.01, its velocity as a `Vector`, and its rotation exactly,
/// unless its class has a `location_precision` or a `rotation_precision`. For Unreal's whole units and byte angles, the
/// cheapest in common use, give vectors a precision of `1.0` and rotators one of `256`.
///
/// A `range` applies to numbers and to each component of a vector, and reaches through containers in the same way. A
/// vector is always within ±2³¹ units, or ±2³¹ steps. A value outside what can be sent is clamped, never wrapped, and
/// reported as a [`Problem`](crate::Problem) that names the field. A client cannot send a NaN or an infinity.
///
/// A field that is an array or a collection sends only the elements that change. One that is a struct of yours sends only
/// its own fields that change, each by the same rules. Everything else travels whole, such as an enum, an `Option`, a
/// serde type, or one element of a list.
///
/// # serde types
///
/// A type that is not a `NetValue` travels through serde, in bitcode's format; as a field it also needs `PartialEq`. A
/// `NetValue`'s fields may be such types. The format has no names or tags, so a type must read exactly what it writes:
///
/// | Works | Is refused when its class is registered, with the field and the cure |
/// |---|---|
/// | `skip` on a field, or on the last variants | `skip_serializing`, `skip_deserializing`, `skip_serializing_if` |
/// | `rename`, `alias`, `default`, `transparent` | `flatten`, `untagged`, `tag` |
/// | `with`; `into` and `from` of one type | `serialize_with` or `deserialize_with` alone, if it changes the layout |
///
/// Registration tries made-up values. The sender checks every real one too, and reports it in place of sending it.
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
        Err(DecodeError::malformed("not a scalar"))
    }
}
