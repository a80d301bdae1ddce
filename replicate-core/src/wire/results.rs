//! `Result`, which travels as an enum of two variants.

use super::codec::{Codec, Packed};
use super::coder::{DecodeError, Decoder, Encoder};
use super::quantising::Quantising;
use super::shape::{Shape, Shapes};
use super::value::NetValue;

/// The codec of a `Result`, with one for its value and one for its error.
#[derive(Clone, Copy, Debug)]
pub struct Fallible<A, B>(pub A, pub B);

impl<T, E, A: Codec<T>, B: Codec<E>> Codec<Result<T, E>> for Fallible<A, B> {
    fn shape(self, quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        let (value, error) = (self.0.shape(quantising, shapes), self.1.shape(quantising, shapes));
        Shape::enumeration("Result", [Shape::structure("Ok", [("0", value)]), Shape::structure("Err", [("0", error)])])
    }

    fn write(self, result: &Result<T, E>, quantising: &Quantising, out: &mut Encoder<'_>) {
        out.variant(result.is_err().into(), 2);
        match result {
            Ok(value) => self.0.write(value, quantising, out),
            Err(error) => self.1.write(error, quantising, out),
        }
    }

    fn read(self, quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Result<T, E>, DecodeError> {
        Ok(match input.variant(2)? {
            0 => Ok(self.0.read(quantising, input)?),
            _ => Err(self.1.read(quantising, input)?),
        })
    }
}

impl<T: NetValue, E: NetValue> NetValue for Result<T, E> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        Codec::<Self>::shape(Fallible(Packed, Packed), quantising, shapes)
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        Fallible(Packed, Packed).write(self, quantising, out);
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Fallible(Packed, Packed).read(quantising, input)
    }
}
