//! Writes a string of bits.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::numbers::{LONGEST_PREFIX, bit_length, low};
use super::reader::BitReader;
use crate::prefetch::prefetch;

/// The word that starts with these few bytes.
#[inline]
fn partial_word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The codes that both writers have, on top of their `write`.
macro_rules! codes {
    ($inline:meta) => {
        /// Writes one bit, and returns it for the caller to branch on.
        #[$inline]
        pub fn write_bit(&mut self, bit: bool) -> bool {
            self.write(bit.into(), 1);
            bit
        }

        /// Writes a number that is probably small: 0 takes one bit, 1-2 three, 3-6 five.
        #[$inline]
        pub fn write_varint(&mut self, value: u64) {
            let prefix = bit_length(value.saturating_add(1)) - 1;
            if prefix < LONGEST_PREFIX {
                self.write(low(u64::MAX, prefix) | (value + 1) << (prefix + 1), 2 * prefix + 1);
            } else {
                self.write(u64::MAX, LONGEST_PREFIX);
                self.write_sized(value, 7);
            }
        }

        /// Writes a number that probably has about `expected_bits` bits.
        #[$inline]
        pub fn write_golomb(&mut self, value: u64, expected_bits: u32) {
            self.write_varint(value >> expected_bits);
            self.write(value, expected_bits);
        }

        /// Writes a number of any size: its length in `length_bits` bits, then all but its top bit.
        #[$inline]
        pub fn write_sized(&mut self, value: u64, length_bits: u32) {
            let length = bit_length(value);
            self.write(length.into(), length_bits);
            self.write(value, length.saturating_sub(1));
        }
    };
}

/// A growing string of bits. The bits past its end are zero, so equal strings compare equal.
#[derive(Debug, Default, Eq)]
pub struct BitBuf {
    words: Vec<u64>,
    len: usize,
}

impl PartialEq for BitBuf {
    /// Most are a word or two that have just been written, which `memcmp`'s wide loads would have to wait for.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.words.iter().zip(&other.words).fold(0, |all, (own, other)| all | own ^ other) == 0
    }
}

impl Clone for BitBuf {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), len: self.len }
    }

    fn clone_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        self.len = source.len;
    }
}

impl BitBuf {
    /// The length in bits.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it holds no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The length in whole bytes.
    pub fn byte_len(&self) -> usize {
        self.len.div_ceil(8)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.words.capacity() * size_of::<u64>()
    }

    /// Starts to bring its bits into the cache.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.words.as_slice());
    }

    /// Empties it, keeping its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Drops all but the first `len` bits.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.words.truncate(self.len.div_ceil(64));
        if let (Some(last), used @ 1..) = (self.words.last_mut(), self.len % 64) {
            *last = low(*last, used as u32);
        }
    }

    /// Writes the low `count` bits of `value`; at most 64.
    #[inline]
    pub fn write(&mut self, value: u64, count: u32) {
        let (value, index, used) = (low(value, count), self.len / 64, self.len % 64);
        // Whether a word fills up is too hard to predict to branch on, so one is always added, and dropped if unused.
        self.words.push(value >> 1 >> (63 - used));
        self.words[index] |= value << used;
        self.len += count as usize;
        self.words.truncate(self.len.div_ceil(64));
    }

    /// The quickest way to write many values, each with its count of bits and none higher. They are gathered in `words`, and no
    /// more is taken once those are full, or `bits` have been written.
    #[inline(always)]
    pub fn write_each(&mut self, words: &mut [u64; 64], bits: usize, mut values: impl Iterator<Item = (u64, u32)>) {
        let (mut word, mut len) = (self.words.pop_if(|_| !self.len.is_multiple_of(64)).unwrap_or(0), self.len % 64);
        let end = (len + bits).min(63 * 64);
        while len < end
            && let Some((value, count)) = values.next()
        {
            // Whether a word fills up is too hard to predict to branch on.
            let (index, turned, low_part) = (len / 64, value.rotate_left(len as u32), value << (len % 64));
            words[index % 64] = word | low_part;
            len += count as usize;
            word = select_unpredictable(len / 64 == index, word | low_part, turned ^ low_part);
        }
        words[len / 64 % 64] = word;
        self.len = 64 * self.words.len() + len;
        self.words.extend_from_slice(&words[..len.div_ceil(64)]);
    }

    /// Fills in a number where zeros were written for it.
    pub fn patch(&mut self, position: usize, value: u64) {
        let spread = u128::from(value) << (position % 64);
        for (word, part) in self.words[position / 64..].iter_mut().zip([spread as u64, (spread >> 64) as u64]) {
            *word |= part;
        }
    }

    codes!(inline);

    /// A quicker way to write several small values in a row.
    #[inline]
    pub fn packer(&mut self) -> BitPacker<'_> {
        let used = (self.len % 64) as u32;
        BitPacker { word: self.words.pop_if(|_| used > 0).unwrap_or(0), used, out: self }
    }

    /// Writes bytes, with no length.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.write(u64::from_le_bytes(word), 64);
        }
        self.write(partial_word(rest), 8 * rest.len() as u32);
    }

    /// Writes all that `bits` has left.
    #[inline]
    pub fn append(&mut self, mut bits: BitReader<'_>) {
        while let count @ 1.. = bits.remaining().min(64) as u32 {
            self.write(bits.read(count), count);
        }
    }

    /// Replaces the contents with these bytes.
    pub fn set_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        self.words.clear();
        self.words.extend(words.iter().map(|&word| u64::from_le_bytes(word)));
        self.words.extend((!rest.is_empty()).then(|| partial_word(rest)));
        self.len = 8 * bytes.len();
    }

    /// Adds the contents to `out`, padded with zeros to a whole byte.
    pub fn copy_bytes_to(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + 8 * self.words.len(), 0);
        let (chunks, _) = out[start..].as_chunks_mut();
        chunks.iter_mut().zip(&self.words).for_each(|(chunk, word)| *chunk = word.to_le_bytes());
        out.truncate(start + self.byte_len());
    }

    /// Reads from the start.
    #[inline]
    pub fn reader(&self) -> BitReader<'_> {
        self.slice(0..self.len)
    }

    /// Reads a part.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> BitReader<'_> {
        BitReader::new(&self.words, range)
    }
}

/// Keeps the last word of a [`BitBuf`] in a register, and puts it back when it is dropped.
#[derive(Debug)]
pub struct BitPacker<'a> {
    out: &'a mut BitBuf,
    word: u64,
    /// Always under 64.
    used: u32,
}

impl BitPacker<'_> {
    /// The length that the buffer will have.
    #[inline(always)]
    pub fn position(&self) -> usize {
        64 * self.out.words.len() + self.used as usize
    }

    /// Writes the low `count` bits of `value`; at most 64.
    #[inline(always)]
    pub fn write(&mut self, value: u64, count: u32) {
        self.write_exact(low(value, count), count);
    }

    /// As [`write`](Self::write), for a value that has no higher bits.
    #[inline(always)]
    pub fn write_exact(&mut self, value: u64, count: u32) {
        let used = self.used;
        self.word |= value << used;
        self.used += count;
        if self.used >= 64 {
            self.out.words.push(self.word);
            (self.word, self.used) = (value >> 1 >> (63 - used), self.used - 64);
        }
    }

    codes!(inline(always));

    /// Writes all that `bits` has left.
    #[inline(always)]
    pub fn append(&mut self, mut bits: BitReader<'_>) {
        while let count @ 1.. = bits.remaining().min(64) as u32 {
            self.write(bits.read(count), count);
        }
    }
}

impl Drop for BitPacker<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.out.len = self.position();
        if self.used > 0 {
            self.out.words.push(self.word);
        }
    }
}
