//! A bit writer and reader over 64-bit words, lowest bit first. In every code here, zero is all zero bits.

mod numbers;
mod reader;
mod writer;

pub use numbers::{bit_length, ones, unzigzag, zigzag};
pub use reader::{BitReader, BitUnpacker};
pub use writer::{BitBuf, BitPacker};
