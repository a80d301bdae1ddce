//! What values are written to and read from: bits, plus the limits and checks that apply to every type.

use super::bits::{BitBuf, BitReader, bit_length};
use crate::id::{ActorId, Origin, RunTag};
use crate::serde_bridge::{Guard, SerdeError};

/// How much memory a decoded value may take, for each byte that its size limit allows on the wire.
const MEMORY_PER_BYTE: usize = 256;

/// How large and deep values may be.
#[derive(Clone, Copy, Debug)]
pub struct ValueLimits {
    /// A field's value, or the arguments of a call to a client.
    pub value_bytes: usize,
    /// The arguments of a call to the server, unless it has a `max_size`.
    pub server_call_bytes: usize,
    /// Levels of nesting.
    pub depth: u32,
    /// The world that they are in, whose handles they may hold.
    pub run: RunTag,
}

impl Default for ValueLimits {
    fn default() -> Self {
        Self { value_bytes: 1 << 20, server_call_bytes: 4 << 10, depth: 64, run: RunTag::default() }
    }
}

impl ValueLimits {
    /// The size on the wire that is allowed this much memory.
    pub(crate) fn size_for_memory(memory: usize) -> usize {
        memory / MEMORY_PER_BYTE
    }

    /// No flaws yet, in a value that is about to be written.
    pub fn flaws(&self) -> Flaws {
        Flaws { run: self.run, ..Flaws::default() }
    }

    /// The guard for what a server sends.
    pub fn guard(&self) -> Guard {
        Guard { run: self.run, ..Guard::new(self.depth, self.value_bytes.saturating_mul(MEMORY_PER_BYTE)) }
    }

    /// The guard for a client's call of at most `size_limit` bytes.
    pub fn client_guard(&self, size_limit: usize) -> Guard {
        Guard {
            memory: size_limit.saturating_mul(MEMORY_PER_BYTE),
            finite_only: true,
            contains_panics: false,
            map_handle: |bits| if ActorId::from_bits(bits).origin() == Origin::Client { 0 } else { bits },
            ..self.guard()
        }
    }
}

/// Why bits could not be made into a value.
pub type DecodeError = SerdeError;

/// What was wrong with a value that was written.
#[derive(Debug, Default)]
pub struct Flaws {
    /// It was outside what can be sent, and the nearest value went instead.
    pub clamped: bool,
    /// It held a NaN or an infinity.
    pub not_finite: bool,
    /// It cannot be sent at all.
    pub error: Option<SerdeError>,
    /// The world that it is sent from, if that is known. A handle that was saved in another goes as `NONE`.
    pub run: RunTag,
    pub(crate) is_unrounded: bool,
}

/// Where a value writes itself.
#[derive(Debug)]
pub struct Encoder<'a> {
    pub(crate) bits: &'a mut BitBuf,
    pub(crate) flaws: &'a mut Flaws,
    pub(crate) depth: u32,
}

impl Encoder<'_> {
    /// Writes which of an enum's `count` variants follows.
    pub fn variant(&mut self, index: u32, count: u32) {
        self.bits.write(index.into(), variant_bits(count));
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.bits.write_golomb(bytes.len() as u64, 3);
        self.bits.write_bytes(bytes);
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
    pub(crate) bits: BitReader<'a>,
    pub(crate) guard: &'a mut Guard,
    pub(crate) is_unrounded: bool,
}

impl<'a> Decoder<'a> {
    /// Reads `bits` within the limits of `guard`.
    pub fn new(bits: BitReader<'a>, guard: &'a mut Guard) -> Self {
        Self { bits, guard, is_unrounded: false }
    }

    /// Reads which of an enum's `count` variants follows. The result is less than `count`.
    pub fn variant(&mut self, count: u32) -> Result<u32, DecodeError> {
        let index = self.bits.read(variant_bits(count)) as u32;
        if index < count { Ok(index) } else { Err(malformed("an enum has no such variant")) }
    }

    /// Checks that all reads so far were of bits that exist and made sense.
    pub fn check(&self) -> Result<(), DecodeError> {
        if self.bits.has_failed() { Err(malformed("the value is cut short or out of range")) } else { Ok(()) }
    }

    pub(crate) fn bytes(&mut self) -> Result<Vec<u8>, DecodeError> {
        let len = self.bits.read_golomb(3);
        let mut bytes = Vec::new();
        if len > 0 {
            let content = self.bits.take(len.saturating_mul(8));
            self.check()?;
            content.copy_bytes_to(&mut bytes);
        }
        Ok(bytes)
    }

    /// Charges for `count` values of `T` on the heap, before they are allocated.
    pub(crate) fn reserve<T>(&mut self, count: u64) -> Result<usize, DecodeError> {
        let count = usize::try_from(count).map_err(|_| SerdeError::TooLarge)?;
        let bytes = count.checked_mul(size_of::<T>().max(1));
        self.guard.memory = bytes.and_then(|bytes| self.guard.memory.checked_sub(bytes)).ok_or(SerdeError::TooLarge)?;
        Ok(count)
    }

    /// See [`Encoder::nested`].
    pub(crate) fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        self.guard.depth = self.guard.depth.checked_sub(1).ok_or(SerdeError::TooDeep)?;
        let value = read(self);
        self.guard.depth += 1;
        value
    }
}

fn variant_bits(count: u32) -> u32 {
    bit_length(count.saturating_sub(1).into())
}

pub(crate) fn malformed(cause: &str) -> DecodeError {
    SerdeError::Malformed(cause.into())
}
