//! Names that the server has yet to move from.

use std::ops::Range;

use replicate_core::__private::engine::BitReader;

use super::connection::Link;
use super::ids::{PacketNumber, StreamId};
pub use super::packet::ReceivedPacket as Incoming;
pub use super::sent::DeliveryStatus as Fate;
pub use super::stream::SendStream as SendLane;
use super::writer::PacketWriter;

pub const MAIN: usize = 0;
pub const LARGE_CALLS: usize = 1;
pub const SIDE: Range<usize> = 2..8;

impl From<usize> for StreamId {
    fn from(index: usize) -> Self {
        Self::from_bits(index as u64)
    }
}

impl Link {
    pub fn sendable(&self, index: usize) -> usize {
        self.stream(index.into()).sendable()
    }

    pub fn next_sequence(&self) -> PacketNumber {
        self.next_packet_number()
    }
}

impl PacketWriter<'_> {
    pub fn segments(&mut self, index: usize, max: usize) {
        self.stream(index.into(), max);
    }

    pub fn loose(&mut self, message: BitReader<'_>) {
        self.unreliable(message);
    }
}
