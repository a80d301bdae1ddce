//! What values are written to and read from: bits, and the limits and checks that apply to every type.

use std::mem;

use super::bits::{BitBuf, BitReader, bit_length};
use super::limits::Flaws;
use super::quantising::Rounding;
use crate::serde_bridge::{Guard, SerdeError};

/// serde values of up to this many bytes, all zero, are sent as their length alone.
const LONGEST_ZERO_RUN: usize = 64;

/// Why bits could not be made into a value.
pub type DecodeError = SerdeError;

/// Where a value writes itself.
#[derive(Debug)]
pub struct Encoder<'a> {
    bits: &'a mut BitBuf,
    flaws: &'a mut Flaws,
    depth: u32,
    rounding: Rounding,
}

impl<'a> Encoder<'a> {
    /// Adds to `bits` values of up to `depth` levels.
    #[inline]
    pub(crate) fn new(bits: &'a mut BitBuf, flaws: &'a mut Flaws, depth: u32) -> Self {
        Self { bits, flaws, depth, rounding: Rounding::AsAsked }
    }

    /// The same, for values as they are saved.
    pub(crate) fn exact(self) -> Self {
        Self { rounding: Rounding::Never, ..self }
    }

    #[inline]
    pub(crate) fn bits(&mut self) -> &mut BitBuf {
        self.bits
    }

    #[inline]
    pub(crate) fn flaws(&mut self) -> &mut Flaws {
        self.flaws
    }

    #[inline]
    pub(crate) fn rounding(&self) -> Rounding {
        self.rounding
    }

    /// Writes with no rounding.
    pub(super) fn unrounded(&mut self, write: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.rounding, Rounding::OnlyToRange);
        write(self);
        self.rounding = outer;
    }

    /// The levels that are left.
    pub(super) fn depth(&self) -> u32 {
        self.depth
    }

    /// Writes which of an enum's `count` variants follows.
    pub fn variant(&mut self, index: u32, count: u32) {
        self.bits.write(index.into(), variant_bits(count));
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.bits.write_golomb(bytes.len() as u64, 3);
        self.bits.write_bytes(bytes);
    }

    /// A single zero byte, as bitcode writes `None`, an empty list or a first variant, comes out as zero bits only.
    pub(crate) fn serde_bytes(&mut self, bytes: &[u8]) {
        let is_zero_run = (1..=LONGEST_ZERO_RUN).contains(&bytes.len()) && bytes.iter().all(|&byte| byte == 0);
        if self.bits.write_bit(!is_zero_run) {
            self.bytes(bytes);
        } else {
            self.bits.write_varint(bytes.len() as u64 - 1);
        }
    }

    /// Writes a count and the items. Those of an `unordered` collection are sorted, so that equal ones are equal bits.
    pub(crate) fn items<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        unordered: bool,
        write: impl Fn(T, &mut Encoder<'_>),
    ) {
        self.bits.write_golomb(items.len() as u64, 2);
        self.nested(|out| {
            if !unordered || items.len() < 2 {
                return items.for_each(|item| write(item, out));
            }
            let mut whole = mem::take(out.bits);
            let mut ranges = Vec::with_capacity(items.len());
            for item in items {
                let start = out.bits.len();
                write(item, out);
                ranges.push(start..out.bits.len());
            }
            ranges.sort_unstable_by(|a, b| out.bits.slice(a.clone()).compare(out.bits.slice(b.clone())));
            ranges.into_iter().for_each(|range| whole.append(out.bits.slice(range)));
            *out.bits = whole;
        });
    }

    /// Goes one level down, through something by which a type can contain itself.
    pub(crate) fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        if self.depth == 0 {
            self.flaws.error = Some(SerdeError::TooDeep);
            return;
        }
        self.depth -= 1;
        write(self);
        self.depth += 1;
    }
}

/// Where a value reads itself from.
#[derive(Debug)]
pub struct Decoder<'a> {
    bits: BitReader<'a>,
    guard: &'a mut Guard,
    rounding: Rounding,
}

impl<'a> Decoder<'a> {
    /// Reads `bits` within the limits of `guard`.
    #[inline]
    pub fn new(bits: BitReader<'a>, guard: &'a mut Guard) -> Self {
        Self { bits, guard, rounding: Rounding::AsAsked }
    }

    /// The same, for values as they are saved.
    pub(crate) fn exact(self) -> Self {
        Self { rounding: Rounding::Never, ..self }
    }

    /// What is left to read.
    #[inline]
    pub fn bits(&mut self) -> &mut BitReader<'a> {
        &mut self.bits
    }

    /// What is left of the limits.
    #[inline]
    pub fn guard(&mut self) -> &mut Guard {
        self.guard
    }

    #[inline]
    pub(crate) fn rounding(&self) -> Rounding {
        self.rounding
    }

    /// Reads what was written with no rounding.
    pub(super) fn unrounded<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.rounding, Rounding::OnlyToRange);
        let value = read(self);
        self.rounding = outer;
        value
    }

    /// Reads which of an enum's `count` variants follows. The result is less than `count`.
    pub fn variant(&mut self, count: u32) -> Result<u32, DecodeError> {
        let index = self.bits.read(variant_bits(count)) as u32;
        if index < count { Ok(index) } else { Err(SerdeError::malformed("an enum has no such variant")) }
    }

    /// Checks that all reads so far were of bits that exist and made sense.
    pub fn check(&self) -> Result<(), DecodeError> {
        if self.bits.has_failed() {
            Err(SerdeError::malformed("the value is cut short or out of range"))
        } else {
            Ok(())
        }
    }

    /// Reads a count of bytes, and the bytes.
    pub fn bytes(&mut self) -> Result<Vec<u8>, DecodeError> {
        let len = self.bits.read_golomb(3);
        let mut bytes = Vec::new();
        if len > 0 {
            let content = self.bits.take(len.saturating_mul(8));
            self.check()?;
            content.copy_bytes_to(&mut bytes);
        }
        Ok(bytes)
    }

    /// Reads a string.
    pub fn text(&mut self) -> Result<String, DecodeError> {
        String::from_utf8(self.bytes()?).map_err(|_| SerdeError::malformed("a string is not UTF-8"))
    }

    /// Reads the bytes of a serde value.
    pub fn serde_bytes(&mut self) -> Result<Vec<u8>, DecodeError> {
        if self.bits.read_bit() {
            return self.bytes();
        }
        match self.bits.read_varint() {
            extra if extra < LONGEST_ZERO_RUN as u64 => Ok(vec![0; extra as usize + 1]),
            _ => Err(SerdeError::malformed("a run of zeros is too long")),
        }
    }

    /// Reads a count and so many items.
    pub fn items<T, C: FromIterator<T>>(
        &mut self,
        mut read: impl FnMut(&mut Decoder<'_>) -> Result<T, DecodeError>,
    ) -> Result<C, DecodeError> {
        let count = self.bits.read_golomb(2);
        let count = self.reserve::<T>(count)?;
        self.nested(|input| (0..count).map(|_| input.check().and_then(|()| read(input))).collect())
    }

    /// Reads one of a call's arguments: a bit, and the value unless all its bits are zero.
    #[inline]
    pub fn argument<T>(&mut self, read: impl FnOnce(&mut Decoder<'_>) -> T) -> T {
        // An empty reader gives as many zeros as the type asks for.
        if self.bits.read_bit() { read(self) } else { read(&mut Decoder::new(BitReader::default(), self.guard)) }
    }

    /// Charges for `count` values of `T` on the heap, before they are allocated.
    pub fn reserve<T>(&mut self, count: u64) -> Result<usize, DecodeError> {
        let count = usize::try_from(count).map_err(|_| SerdeError::TooLarge)?;
        let bytes = count.checked_mul(size_of::<T>().max(1));
        self.guard.memory = bytes.and_then(|bytes| self.guard.memory.checked_sub(bytes)).ok_or(SerdeError::TooLarge)?;
        Ok(count)
    }

    /// Goes one level down, through something by which a type can contain itself.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, DecodeError>) -> Result<T, DecodeError> {
        self.guard.depth = self.guard.depth.checked_sub(1).ok_or(SerdeError::TooDeep)?;
        let value = read(self);
        self.guard.depth += 1;
        value
    }
}

fn variant_bits(count: u32) -> u32 {
    bit_length(count.saturating_sub(1).into())
}
