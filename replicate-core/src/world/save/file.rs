//! A save's envelope: what it is, how long, and a checksum.

use std::io::{self, Read, Write};

use super::report::SaveError;
use crate::schema::bytes::Put;
use crate::wire::BitBuf;

const MAGIC: &[u8; 12] = b"\x89RPLSAVE\r\n\x1a\n";
const FORMAT: u32 = 1;
const MAX_BYTES: usize = 1 << 30;
pub(super) const MAX_ACTORS: usize = 1 << 22;

/// A save that has yet to be written. It borrows nothing, so another thread can do that.
#[derive(Debug)]
pub struct Saved {
    head: Vec<u8>,
    actors: BitBuf,
}

impl Saved {
    pub(super) fn new(head: Vec<u8>, actors: BitBuf) -> Result<Self, SaveError> {
        // The rest is for the count of the actors' bits.
        if head.len() + actors.byte_len() + 10 > MAX_BYTES {
            Err(SaveError::TooLarge)
        } else {
            Ok(Self { head, actors })
        }
    }

    /// Writes and flushes it.
    pub fn write_to(self, mut writer: impl Write) -> io::Result<()> {
        let mut payload = self.head;
        payload.bits(self.actors.reader());
        let numbers = [FORMAT, payload.len() as u32, crc32fast::hash(&payload)].map(u32::to_le_bytes);
        writer.write_all(&[MAGIC, numbers.as_flattened()].concat())?;
        writer.write_all(&payload)?;
        writer.flush()
    }
}

/// Reads one save and no further, and gives what is in the envelope.
pub(super) fn read(mut reader: impl Read) -> Result<Vec<u8>, SaveError> {
    let mut take = |count: usize| {
        let mut bytes = Vec::new();
        reader.by_ref().take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    let header = take(MAGIC.len() + 12)?;
    if !MAGIC.starts_with(&header[..header.len().min(MAGIC.len())]) {
        return Err(SaveError::NotASave);
    }
    let &[_, _, _, format, length, checksum] = header.as_chunks().0 else { return Err(SaveError::CutShort) };
    let [format, length, checksum] = [format, length, checksum].map(u32::from_le_bytes);
    match format {
        0 => return Err(SaveError::NotASave),
        FORMAT if length as usize > MAX_BYTES => return Err(SaveError::TooLarge),
        FORMAT => {}
        _ => return Err(SaveError::TooNew(format)),
    }
    match take(length as usize)? {
        payload if payload.len() < length as usize => Err(SaveError::CutShort),
        payload if crc32fast::hash(&payload) != checksum => Err(SaveError::Damaged("its checksum does not match")),
        payload => Ok(payload),
    }
}
