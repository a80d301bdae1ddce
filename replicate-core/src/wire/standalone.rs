//! One value as bytes of its own, as in a login.

use super::bits::BitBuf;
use super::coder::{Decoder, Encoder, Flaws};
use super::scalar::Quantising;
use super::value::NetValue;
use crate::serde_bridge::Guard;

/// Packs a value. Its size and depth are left for the reader to judge.
pub fn to_bytes(value: &impl NetValue) -> Vec<u8> {
    let (mut bits, mut bytes) = (BitBuf::default(), Vec::new());
    value.__write(&Quantising::EXACT, &mut Encoder { bits: &mut bits, flaws: &mut Flaws::default(), depth: u32::MAX });
    bits.copy_bytes_to(&mut bytes);
    bytes
}

/// The reverse of [`to_bytes`], if these bytes are one `T` and no more.
pub fn from_bytes<T: NetValue>(bytes: &[u8], mut guard: Guard) -> Option<T> {
    let mut bits = BitBuf::default();
    bits.set_bytes(bytes);
    let mut input = Decoder::new(bits.reader(), &mut guard);
    let value = T::__read(&Quantising::EXACT, &mut input).ok()?;
    (input.check().is_ok() && input.bits.remaining() < 8 && input.bits.is_zero()).then_some(value)
}
