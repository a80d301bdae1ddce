//! Values as bits.

mod bits;
mod codec;
mod coder;
mod containers;
mod edits;
mod forms;
mod glam;
mod limits;
mod pieces;
mod quantising;
mod results;
mod scalar;
mod shape;
mod simple;
pub mod standalone;
mod value;
mod watched;

pub use bits::{BitBuf, BitPacker, BitReader, BitUnpacker, bit_length, ones, unzigzag, zigzag};
pub use codec::{Codec, Packed, Refusal, Serde, SerdeValue};
pub use coder::{DecodeError, Decoder, Encoder};
pub use containers::{Mapping, Sequence, Unrounded};
pub use edits::{Edit, Editable, Revision};
pub use forms::{Array, Chosen, Entries, Items, Members, Record, Whole};
pub use limits::{Direction, Flaws, ValueLimits};
pub use pieces::{FieldCodec, Form, PieceReader, PieceWriter};
pub use quantising::Quantising;
pub use results::Fallible;
pub use scalar::{Coding, Lanes, Scalar, read_handle, write_handle};
pub use shape::{Shape, Shapes};
pub(crate) use simple::scalar_value;
pub use value::NetValue;
pub use watched::Watched;
