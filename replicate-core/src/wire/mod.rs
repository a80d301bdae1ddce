//! Values as bits.

mod bits;
mod codec;
mod coder;
mod containers;
mod convert;
pub(crate) mod fine;
#[cfg(feature = "glam")]
mod glam;
mod scalar;
mod shape;
pub mod standalone;
mod value;

pub use bits::{BitBuf, BitPacker, BitReader, bit_length, golomb_bits, unzigzag, zigzag};
pub use codec::{Codec, Packed, Refusal, Serde, SerdeValue};
pub use coder::{DecodeError, Decoder, Encoder, Flaws, ValueLimits};
pub use containers::{Mapping, Sequence};
pub(crate) use containers::{read_array, read_items, write_items};
pub use scalar::{Lanes, Quantising, Scalar, read_handle, write_handle};
pub use shape::{Shape, Shapes};
pub use value::NetValue;
pub use value::Unrounded;
pub(crate) use value::scalar_value;
