//! One value as bytes of its own, as in a login.

use super::bits::BitBuf;
use super::coder::{Decoder, Encoder};
use super::limits::Flaws;
use super::quantising::Quantising;
use super::shape::Shapes;
use super::value::NetValue;
use crate::serde_bridge::Guard;

/// Packs a value, or says why it cannot be sent. Its size and depth are left for the reader to check.
pub fn to_bytes<T: NetValue>(value: &T) -> Result<Vec<u8>, String> {
    if let (_, Some(refusal)) = Shapes::describe(|shapes| T::__shape(&Quantising::EXACT, shapes)) {
        return Err(refusal);
    }
    let (mut bits, mut bytes, mut flaws) = (BitBuf::default(), Vec::new(), Flaws::default());
    value.__write(&Quantising::EXACT, &mut Encoder::new(&mut bits, &mut flaws, u32::MAX));
    bits.copy_bytes_to(&mut bytes);
    flaws.error.map_or(Ok(bytes), |error| Err(error.to_string()))
}

/// The reverse of [`to_bytes`], if these bytes are one `T` and no more.
pub fn from_bytes<T: NetValue>(bytes: &[u8], mut guard: Guard) -> Option<T> {
    let mut bits = BitBuf::default();
    bits.set_bytes(bytes);
    let mut input = Decoder::new(bits.reader(), &mut guard);
    let value = T::__read(&Quantising::EXACT, &mut input).ok()?;
    (input.check().is_ok() && input.bits().remaining() < 8 && input.bits().is_zero()).then_some(value)
}
