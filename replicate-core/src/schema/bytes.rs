//! The numbers, text and bit strings that files are made of. They are whole bytes, which compress well.

use crate::wire::{BitBuf, BitReader, unzigzag, zigzag};

/// What is wrong with stored bytes.
pub type Malformed = &'static str;

const CUT_SHORT: Malformed = "a record is cut short";

/// Writing, to the end of a buffer.
pub trait Put {
    /// Writes LEB128.
    fn number(&mut self, value: u64);

    /// Writes a number that holds a zigzag value.
    fn signed(&mut self, value: i64) {
        self.number(zigzag(value));
    }

    /// Writes a length or a place.
    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Writes eight bytes, the lowest first.
    fn float(&mut self, value: f64);

    /// Writes a count of bytes, and UTF-8.
    fn text(&mut self, text: &str);

    /// Writes a count of bits, and the bits padded to a byte.
    fn bits(&mut self, bits: BitReader<'_>);
}

impl Put for Vec<u8> {
    #[inline]
    fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    fn float(&mut self, value: f64) {
        self.extend(value.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.extend(text.as_bytes());
    }

    fn bits(&mut self, mut bits: BitReader<'_>) {
        self.count(bits.remaining());
        bits.take((bits.remaining() / 8 * 8) as u64).copy_bytes_to(self);
        if let rest @ 1.. = bits.remaining() {
            self.push(bits.read(rest as u32) as u8);
        }
    }
}

/// What is left to read.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    /// Reads from the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// How many bytes are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    /// One byte.
    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(CUT_SHORT)
    }

    /// So many bytes.
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(CUT_SHORT)
    }

    /// See [`Put::number`].
    #[inline]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err("a number is too long")
    }

    /// See [`Put::signed`].
    #[inline]
    pub fn signed(&mut self) -> Result<i64, Malformed> {
        self.number().map(unzigzag)
    }

    /// A number that has to fit a narrower type.
    #[inline]
    pub fn small<T: TryFrom<u64>>(&mut self) -> Result<T, Malformed> {
        T::try_from(self.number()?).map_err(|_| "a number is too large")
    }

    /// A byte that is 0 or 1.
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        self.choice(&[false, true])
    }

    /// One of `choices`, by its place among them.
    pub fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T, Malformed> {
        choices.get(usize::from(self.byte()?)).copied().ok_or("a code is unknown")
    }

    /// See [`Put::float`].
    pub fn float(&mut self) -> Result<f64, Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(f64::from_le_bytes(*bytes))
    }

    /// See [`Put::text`].
    pub fn text(&mut self) -> Result<String, Malformed> {
        let len = self.small()?;
        str::from_utf8(self.take(len)?).map(str::to_owned).map_err(|_| "a name is not UTF-8")
    }

    /// Replaces `out` with a bit string.
    pub fn bits(&mut self, out: &mut BitBuf) -> Result<(), Malformed> {
        let len: usize = self.small()?;
        out.set_bytes(self.take(len.div_ceil(8))?);
        out.truncate(len);
        Ok(())
    }

    /// A count, and so many items. Each takes a byte at least, so the count cannot ask for more than the input holds.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Malformed>) -> Result<Vec<T>, Malformed> {
        (0..self.number()?).map(|_| item(self)).collect()
    }
}

/// The code of one of `choices`, for [`Input::choice`].
pub fn code_of<T: PartialEq>(value: T, choices: &[T]) -> u8 {
    choices.iter().position(|choice| *choice == value).expect("every value has a code") as u8
}
