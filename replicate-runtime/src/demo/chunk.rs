//! A demo's outer layer: a signature, then checksummed and compressed chunks.

use std::io::Write;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

use super::error::{DemoError, Fault};

/// The top bit and the line ends show a transfer that took the file for text.
pub const SIGNATURE: &[u8; 12] = b"\x89RPLDEMO\r\n\x1a\n";
/// Where the first chunk starts.
pub const FIRST_CHUNK: u64 = 16;
/// The size of a chunk's label.
pub const LABEL_BYTES: usize = 33;
/// The most that a chunk holds, before or after compression.
pub const MAX_BYTES: usize = 256 << 20;

const COMPRESSION_LEVEL: u8 = 4;

/// What a chunk holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Header = b'H' as isize,
    /// The records of a second or so.
    Changes = b'C' as isize,
    /// Likewise, and one of them [leaves a loose copy](super::state::DemoState::leaves_loose_copy). Format 1 does not say.
    LooseChanges = b'L' as isize,
    /// Records that build, from nothing, the state that the chunks before it leave.
    Keyframe = b'K' as isize,
    /// Nothing: the recording was ended on purpose.
    End = b'E' as isize,
}

/// What comes before a chunk's bytes. Times are microseconds from the demo's start.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub content: Content,
    pub start: u64,
    pub end: u64,
    pub stored_bytes: u32,
    pub plain_bytes: u32,
    checksum: u32,
}

impl Label {
    pub fn parse(bytes: &[u8; LABEL_BYTES]) -> Result<Self, Fault> {
        let number = |at: usize, size: usize| bytes[at..at + size].iter().rfold(0, |sum, &b| sum << 8 | u64::from(b));
        if u64::from(crc32fast::hash(&bytes[..29])) != number(29, 4) {
            return Err("its label's checksum is wrong".into());
        }
        let contents = [Content::Header, Content::Changes, Content::LooseChanges, Content::Keyframe, Content::End];
        let content = contents.into_iter().find(|&content| content as u8 == bytes[0]).ok_or("its kind is unknown")?;
        let [stored_bytes, plain_bytes, checksum] = [17, 21, 25].map(|at| number(at, 4) as u32);
        let label = Self { content, start: number(1, 8), end: number(9, 8), stored_bytes, plain_bytes, checksum };
        if label.start > label.end || stored_bytes.max(plain_bytes) as usize > MAX_BYTES {
            return Err("its times or sizes are impossible".into());
        }
        Ok(label)
    }

    /// The size of the whole chunk in the file.
    pub fn extent(&self) -> u64 {
        LABEL_BYTES as u64 + u64::from(self.stored_bytes)
    }

    pub fn unpack(&self, stored: &[u8]) -> Result<Vec<u8>, Fault> {
        if crc32fast::hash(stored) != self.checksum {
            return Err("its checksum is wrong".into());
        }
        let size = self.plain_bytes as usize;
        let plain = if stored.is_empty() { Ok(Vec::new()) } else { decompress_to_vec_with_limit(stored, size) };
        plain.ok().filter(|plain| plain.len() == size).ok_or("it does not decompress".into())
    }
}

/// Writes one chunk.
pub fn write(out: &mut impl Write, content: Content, (start, end): (u64, u64), plain: &[u8]) -> Result<(), DemoError> {
    let stored = if plain.is_empty() { Vec::new() } else { compress_to_vec(plain, COMPRESSION_LEVEL) };
    if plain.len().max(stored.len()) > MAX_BYTES {
        return Err(DemoError::TooLarge(MAX_BYTES));
    }
    let mut chunk = vec![content as u8];
    chunk.extend([start, end].map(u64::to_le_bytes).as_flattened());
    chunk.extend(
        [stored.len() as u32, plain.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes).as_flattened(),
    );
    chunk.extend(crc32fast::hash(&chunk).to_le_bytes());
    chunk.extend(stored);
    Ok(out.write_all(&chunk)?)
}
