//! Values as bits.

mod bits;
mod codec;
mod coder;
mod containers;
#[cfg(feature = "glam")]
mod glam;
mod limits;
mod quantising;
mod scalar;
mod shape;
mod simple;
pub mod standalone;
mod value;

pub use bits::{BitBuf, BitPacker, BitReader, bit_length, golomb_bits, unzigzag, zigzag};
pub use codec::{Codec, Packed, Refusal, Serde, SerdeValue};
pub use coder::{DecodeError, Decoder, Encoder};
pub(crate) use containers::read_array;
pub use containers::{Mapping, Sequence, Unrounded};
pub use limits::{Direction, Flaws, ValueLimits};
pub use quantising::Quantising;
pub use scalar::{Coding, Lanes, Scalar, read_handle, write_handle};
pub use shape::{Shape, Shapes};
pub(crate) use simple::scalar_value;
pub use value::NetValue;
