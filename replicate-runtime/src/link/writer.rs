//! Fills the packets of one flush: segments first, then unreliable messages, then updates.

use std::time::Duration;

use replicate_core::__private::engine::{BitBuf, BitReader};

use super::connection::Link;
use super::ids::{LinkTime, StreamId};
use super::packet::Request;
use super::sent::Carried;
use crate::transport::{MAX_PACKET_BYTES, STILL_HERE};

/// The largest unreliable message or update. One fits in a packet with any header.
pub const MAX_ITEM_BITS: usize = 1024 * 8;
/// The bytes that a segment takes besides its content.
const SEGMENT_OVERHEAD: usize = 5;
/// Leaves room to end each section.
const USABLE_BITS: usize = MAX_PACKET_BYTES * 8 - 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    NoPacket,
    Segments,
    Unreliable,
    Updates,
}

/// Memory that every connection's flush reuses.
#[derive(Debug, Default)]
pub struct PacketScratch {
    bits: BitBuf,
    bytes: Vec<u8>,
}

pub struct PacketWriter<'a> {
    link: &'a mut Link,
    scratch: &'a mut PacketScratch,
    send: &'a mut dyn FnMut(&[u8]),
    now: Duration,
    time: LinkTime,
    section: Section,
    request: Request,
    has_sent: bool,
}

impl<'a> PacketWriter<'a> {
    #[inline]
    pub fn new(
        link: &'a mut Link,
        scratch: &'a mut PacketScratch,
        now: Duration,
        time: LinkTime,
        send: &'a mut dyn FnMut(&[u8]),
    ) -> Self {
        let request = link.request(now);
        Self { link, scratch, send, now, time, section: Section::NoPacket, request, has_sent: false }
    }

    fn begin_packet(&mut self) {
        self.scratch.bits.clear();
        self.link.write_header(self.request, self.now, self.time, &mut self.scratch.bits);
        self.section = Section::Segments;
    }

    fn enter(&mut self, section: Section) {
        if self.section == Section::NoPacket {
            self.begin_packet();
        }
        self.scratch.bits.write(0, section as u32 - self.section as u32);
        self.section = section;
    }

    /// Sends the packet in hand, if there is one.
    pub fn end_packet(&mut self) {
        if self.section == Section::NoPacket {
            return;
        }
        if self.section < Section::Updates {
            self.enter(Section::Updates);
            self.scratch.bits.write_bit(false);
        }
        let PacketScratch { bits, bytes } = &mut *self.scratch;
        bytes.clear();
        bits.copy_bytes_to(bytes);
        (self.send)(bytes);
        self.link.on_packet_sent(self.request, self.now, self.time, bytes.len());
        (self.section, self.has_sent) = (Section::NoPacket, true);
    }

    /// Makes sure of a packet with room for so many bits in `section`.
    fn make_room(&mut self, section: Section, bits: usize) {
        if self.section > section || self.section != Section::NoPacket && self.room() < bits + 2 {
            self.end_packet();
        }
        self.enter(section);
    }

    /// The bits left in the packet in hand.
    #[inline]
    pub fn room(&self) -> usize {
        USABLE_BITS.saturating_sub(self.scratch.bits.len())
    }

    /// Sends up to `max` bytes of a stream.
    #[inline]
    pub fn stream(&mut self, id: StreamId, max: usize) {
        if max > 0 {
            self.segments(id, max.min(self.link.stream(id).sendable()));
        }
    }

    fn segments(&mut self, id: StreamId, mut left: usize) {
        while left > 0 {
            self.make_room(Section::Segments, (SEGMENT_OVERHEAD + left.min(16)) * 8);
            let fits = self.room() / 8 - SEGMENT_OVERHEAD;
            left -= self.link.write_segment(id, left.min(fits), &mut self.scratch.bits);
        }
    }

    /// Sends a message of at most [`MAX_ITEM_BITS`] once.
    pub fn unreliable(&mut self, message: BitReader<'_>) {
        self.make_room(Section::Unreliable, message.remaining() + 24);
        self.scratch.bits.write_bit(true);
        self.scratch.bits.write_golomb(message.remaining() as u64, 6);
        self.scratch.bits.append(message);
    }

    /// Starts the last section of a packet that has room for so many bits. The caller ends that packet.
    pub fn begin_updates(&mut self, bits: usize) {
        self.make_room(Section::Updates, bits + 1);
        self.scratch.bits.write_bit(true);
    }

    /// The packet in hand, for its updates.
    #[inline]
    pub fn bits(&mut self) -> &mut BitBuf {
        &mut self.scratch.bits
    }

    /// Notes the updates in the packet in hand, to report their delivery.
    #[inline]
    pub fn carry(&mut self, updates: impl Iterator<Item = Carried>) {
        self.link.add_updates(updates);
    }

    /// Ends the flush, with a packet of no content if nothing else went and one is due.
    #[inline]
    pub fn finish(mut self) {
        if self.section == Section::NoPacket && !self.has_sent {
            let Some(request) = self.link.idle_request(self.request, self.now) else { return };
            self.request = request;
            if self.link.is_paused() { (self.send)(STILL_HERE) } else { self.begin_packet() }
        }
        self.end_packet();
        self.link.on_flush_sent(self.now);
    }
}
