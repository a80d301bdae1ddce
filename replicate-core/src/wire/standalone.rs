//! One value as bytes of its own, as in a login.

use super::bits::BitBuf;
use super::coder::{Decoder, Encoder, Flaws};
use super::scalar::Quantising;
use super::shape::Shapes;
use super::value::NetValue;
use crate::serde_bridge::Guard;

/// Packs a value, or says why it cannot be sent. Its size and depth are left for the reader to judge.
pub fn to_bytes<T: NetValue>(value: &T) -> Result<Vec<u8>, String> {
    let (mut shapes, mut flaws) = (Shapes::default(), Flaws::default());
    T::__shape(&Quantising::EXACT, &mut shapes);
    let (mut bits, mut bytes) = (BitBuf::default(), Vec::new());
    value.__write(&Quantising::EXACT, &mut Encoder { bits: &mut bits, flaws: &mut flaws, depth: u32::MAX });
    bits.copy_bytes_to(&mut bytes);
    shapes.error.or(flaws.error.map(|error| error.to_string())).map_or(Ok(bytes), Err)
}

/// The reverse of [`to_bytes`], if these bytes are one `T` and no more.
pub fn from_bytes<T: NetValue>(bytes: &[u8], mut guard: Guard) -> Option<T> {
    let mut bits = BitBuf::default();
    bits.set_bytes(bytes);
    let mut input = Decoder::new(bits.reader(), &mut guard);
    let value = T::__read(&Quantising::EXACT, &mut input).ok()?;
    (input.check().is_ok() && input.bits.remaining() < 8 && input.bits.is_zero()).then_some(value)
}
