//! Reads what a [`BitBuf`](super::BitBuf) holds.

use std::cmp::Ordering;
use std::ops::Range;

use super::numbers::{LONGEST_PREFIX, low};

/// A place in a string of bits. Past the end it gives zeros and remembers, so that callers check once.
#[derive(Clone, Copy, Debug, Default)]
pub struct BitReader<'a> {
    words: &'a [u64],
    position: usize,
    end: usize,
    failed: bool,
}

impl<'a> BitReader<'a> {
    #[inline]
    pub(super) fn new(words: &'a [u64], range: Range<usize>) -> Self {
        Self { words, position: range.start, end: range.end, failed: false }
    }

    /// The bits left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.end - self.position
    }

    /// What is left, as a range of the buffer being read.
    pub fn range(&self) -> Range<usize> {
        self.position..self.end
    }

    /// Whether a read went past the end, or met a code that no writer makes.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    /// Marks the input as malformed, and ends it.
    #[cold]
    #[inline]
    pub fn fail(&mut self) {
        self.failed = true;
        self.position = self.end;
    }

    #[inline]
    fn peek(&self) -> u64 {
        let word = |index| u128::from(self.words.get(index).copied().unwrap_or(0));
        let index = self.position / 64;
        ((word(index) | word(index + 1) << 64) >> (self.position % 64)) as u64
    }

    /// Reads `count` bits; at most 64.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read(&mut self, count: u32) -> u64 {
        if count as usize > self.remaining() || count > 64 {
            self.fail();
            return 0;
        }
        let value = low(self.peek(), count);
        self.position += count as usize;
        value
    }

    /// Reads one bit.
    #[inline]
    pub fn read_bit(&mut self) -> bool {
        self.read(1) != 0
    }

    /// See [`BitBuf::write_varint`](super::BitBuf::write_varint).
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_varint(&mut self) -> u64 {
        let ahead = self.peek();
        let prefix = ahead.trailing_ones();
        if prefix >= LONGEST_PREFIX || 2 * prefix as usize >= self.remaining() {
            return self.read_long_varint();
        }
        self.position += 2 * prefix as usize + 1;
        (low(ahead >> (prefix + 1), prefix) | 1 << prefix) - 1
    }

    /// Reads a varint that spells its length out, or fails on one that is cut short.
    #[cold]
    fn read_long_varint(&mut self) -> u64 {
        if self.read(LONGEST_PREFIX) != low(u64::MAX, LONGEST_PREFIX) {
            self.fail();
        }
        self.read_sized(7)
    }

    /// Reads set bits up to a clear one, and gives their count.
    #[inline]
    pub fn read_unary(&mut self) -> u64 {
        let mut count = 0;
        loop {
            let ones = self.peek().trailing_ones().min(63);
            count += u64::from(ones);
            self.read(ones);
            if ones < 63 || self.failed {
                self.read(1);
                return count;
            }
        }
    }

    /// See [`BitBuf::write_golomb`](super::BitBuf::write_golomb).
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_golomb(&mut self, expected_bits: u32) -> u64 {
        self.read_varint() << expected_bits | self.read(expected_bits)
    }

    /// See [`BitBuf::write_sized`](super::BitBuf::write_sized).
    #[inline]
    pub fn read_sized(&mut self, length_bits: u32) -> u64 {
        match self.read(length_bits) as u32 {
            0 => 0,
            length @ 1..=64 => self.read(length - 1) | 1 << (length - 1),
            _ => {
                self.fail();
                0
            }
        }
    }

    /// A quicker way to read several small values in a row.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn unpacker(&mut self) -> BitUnpacker<'_, 'a> {
        let left = self.remaining().min(63) as u32;
        BitUnpacker { word: self.read(left), left, input: self }
    }

    /// Takes back the bits that an unpacker has `left`, reads a value, and gives that with its next word and count.
    #[cold]
    #[inline(never)]
    fn read_and_refill(&mut self, left: u32, read: impl FnOnce(&mut Self) -> u64) -> (u64, u64, u32) {
        self.position -= left as usize;
        let value = read(self);
        let left = self.remaining().min(63) as u32;
        (value, self.read(left), left)
    }

    /// Splits off the next `count` bits.
    #[inline]
    pub fn take(&mut self, count: u64) -> BitReader<'a> {
        if count > self.remaining() as u64 {
            self.fail();
            return *self;
        }
        let start = self.position;
        self.position += count as usize;
        BitReader { position: start, end: self.position, ..*self }
    }

    /// Adds the remaining whole bytes to `out`.
    pub fn copy_bytes_to(mut self, out: &mut Vec<u8>) {
        out.reserve(self.remaining() / 8);
        while self.remaining() >= 64 {
            out.extend(self.read(64).to_le_bytes());
        }
        while self.remaining() >= 8 {
            out.push(self.read(8) as u8);
        }
    }

    /// Whether no remaining bit is set.
    pub fn is_zero(mut self) -> bool {
        while let count @ 1.. = self.remaining().min(64) as u32 {
            if self.read(count) != 0 {
                return false;
            }
        }
        true
    }

    /// Whether the same bits remain in both.
    #[inline]
    pub fn same_as(self, other: BitReader<'_>) -> bool {
        self.remaining() == other.remaining() && self.compare(other).is_eq()
    }

    /// Orders by the remaining bits, first bit first, so that a map's entries are ordered by their keys alone.
    #[inline]
    pub fn compare(mut self, mut other: BitReader<'_>) -> Ordering {
        while let count @ 1.. = self.remaining().min(other.remaining()).min(64) as u32 {
            let (ours, theirs) = (self.read(count), other.read(count));
            if ours != theirs {
                return ours.reverse_bits().cmp(&theirs.reverse_bits());
            }
        }
        self.remaining().cmp(&other.remaining())
    }
}

/// Keeps the next bits of a [`BitReader`] in a register, and gives back the unread ones when it is dropped.
#[derive(Debug)]
pub struct BitUnpacker<'r, 'a> {
    input: &'r mut BitReader<'a>,
    word: u64,
    /// Always under 64.
    left: u32,
}

impl BitUnpacker<'_, '_> {
    /// Reads `count` bits; at most 63.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read(&mut self, count: u32) -> u64 {
        if count > self.left {
            let value;
            (value, self.word, self.left) = self.input.read_and_refill(self.left, |input| input.read(count));
            return value;
        }
        let value = self.word & ((1 << count) - 1);
        (self.word, self.left) = (self.word >> count, self.left - count);
        value
    }

    /// Reads one bit.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_bit(&mut self) -> bool {
        self.read(1) != 0
    }

    /// As [`BitReader::read_varint`].
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_varint(&mut self) -> u64 {
        let prefix = self.word.trailing_ones();
        if prefix >= LONGEST_PREFIX || 2 * prefix >= self.left {
            let value;
            (value, self.word, self.left) = self.input.read_and_refill(self.left, BitReader::read_varint);
            return value;
        }
        (self.read(2 * prefix + 1) >> (prefix + 1) | 1 << prefix) - 1
    }

    /// As [`BitReader::read_golomb`].
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn read_golomb(&mut self, expected_bits: u32) -> u64 {
        self.read_varint() << expected_bits | self.read(expected_bits)
    }
}

impl Drop for BitUnpacker<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.input.position -= self.left as usize;
    }
}
