//! The two ways in which one whole value travels: bit-packed, or through serde.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::coder::{DecodeError, Decoder, Encoder};
use super::limits::Flaws;
use super::quantising::Quantising;
use super::scalar::{Lanes, Scalar};
use super::shape::{Shape, Shapes};
use super::value::NetValue;
use crate::id::in_transit;
use crate::serde_bridge::{self, Guard};

/// Writes and reads values of `T`.
pub trait Codec<T>: Copy + Send + Sync + 'static {
    /// What the values look like.
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape;

    /// Writes one.
    fn write(self, value: &T, quantising: &Quantising, out: &mut Encoder<'_>);

    /// Reads one.
    fn read(self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<T, DecodeError>;

    /// Quantises one, if the shape is a scalar.
    fn quantise(self, _: &T, _: &Scalar, _: &mut Flaws) -> Lanes {
        Lanes::default()
    }

    /// The reverse of [`quantise`](Self::quantise).
    fn restore(self, _: &Scalar, _: Lanes, _: &mut Guard) -> Result<T, DecodeError> {
        Err(DecodeError::malformed("not a scalar"))
    }
}

/// The codec of a [`NetValue`].
#[derive(Clone, Copy, Debug)]
pub struct Packed;

impl<T: NetValue> Codec<T> for Packed {
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        T::__shape(quantising, shapes)
    }

    #[inline]
    fn write(self, value: &T, quantising: &Quantising, out: &mut Encoder<'_>) {
        value.__write(quantising, out);
    }

    #[inline]
    fn read(self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<T, DecodeError> {
        T::__read(quantising, input)
    }

    #[inline]
    fn quantise(self, value: &T, scalar: &Scalar, flaws: &mut Flaws) -> Lanes {
        value.__to_lanes(scalar, flaws)
    }

    #[inline]
    fn restore(self, scalar: &Scalar, lanes: Lanes, guard: &mut Guard) -> Result<T, DecodeError> {
        T::__from_lanes(scalar, lanes, guard)
    }
}

/// A type that can travel through serde.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent over the network",
    label = "neither a `NetValue` nor a serde type",
    note = "derive `NetValue` for it, or serde's `Serialize` and `Deserialize`",
    note = "an actor is sent as its handle, an `ActorRef`"
)]
pub trait SerdeValue: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> SerdeValue for T {}

/// The codec of a [`SerdeValue`].
#[derive(Clone, Copy, Debug)]
pub struct Serde;

impl<T: SerdeValue> Codec<T> for Serde {
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        if *quantising != Quantising::EXACT {
            shapes.refuse("it travels through serde, where `precision` and `range` do nothing");
        }
        serde_bridge::shape_of::<T>().map(Shape::Serde).unwrap_or_else(|error| {
            shapes.refuse(error);
            Shape::Tuple(Vec::new())
        })
    }

    fn write(self, value: &T, _: &Quantising, out: &mut Encoder<'_>) {
        match in_transit(out.flaws().run, || serde_bridge::encode_checked(value, out.depth())) {
            Ok(bytes) => out.serde_bytes(&bytes),
            Err(error) => out.flaws().error = Some(error),
        }
    }

    fn read(self, _: &Quantising, input: &mut Decoder<'_>) -> Result<T, DecodeError> {
        let bytes = input.serde_bytes()?;
        in_transit(input.guard().run, || serde_bridge::decode(&bytes, input.guard()))
    }
}

/// The codec of a type that has none. It never runs: it only keeps one compile error from causing others.
#[derive(Clone, Copy, Debug)]
pub struct Refusal;

impl<T> Codec<T> for Refusal {
    fn shape(self, _: &Quantising, _: &mut Shapes) -> Shape {
        Shape::Tuple(Vec::new())
    }

    fn write(self, _: &T, _: &Quantising, _: &mut Encoder<'_>) {}

    fn read(self, _: &Quantising, _: &mut Decoder<'_>) -> Result<T, DecodeError> {
        Err(DecodeError::malformed("the type has no codec"))
    }
}
