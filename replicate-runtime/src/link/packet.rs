//! A packet's layout, and the parts of one that has been checked.

use std::ops::Range;

use replicate_core::__private::engine::BitBuf;

use super::acks::Acks;
use super::ids::{LinkTime, PacketNumber, StreamId};

/// Changes whenever packets do. A long header starts with a set bit and these 15 bits; every version keeps that.
pub const PROTOCOL_VERSION: u64 = 3;
/// A short header has only so many bits of the time.
pub const TIME_BITS: u32 = 20;
/// A time this far past one that the receiver is known to have needs a long header.
pub const MAX_TIME_STEP: u64 = 1 << (TIME_BITS - 2);
pub const STREAM_BITS: u32 = 3;
pub const OFFSET_BITS: u32 = 24;
pub const LENGTH_BITS: u32 = 11;

/// What a packet asks of the other side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Request {
    #[default]
    Nothing,
    Ack,
    /// Acknowledgements are not getting through, so keep sending them for a while.
    ManyAcks,
}

/// A packet that has been checked. Ranges are of `bits`.
#[derive(Debug, Default)]
pub struct ReceivedPacket {
    pub bits: BitBuf,
    pub number: PacketNumber,
    pub time: LinkTime,
    pub unreliable: Vec<Range<usize>>,
    /// The rest of the packet.
    pub updates: Range<usize>,
    pub request: Request,
    pub acks: Acks,
    /// Each with its offset in its stream.
    pub segments: Vec<(StreamId, u64, Range<usize>)>,
    pub scratch: Vec<u8>,
}
