//! Fills the packets of one flush: segments first, then loose messages, then updates.

use std::time::Duration;

use replicate_core::__private::engine::{BitBuf, BitReader};

use super::acks::SEQUENCE_BITS;
use super::{
    Carried, KEEP_ALIVE, LANE_BITS, LENGTH_BITS, Link, OFFSET_BITS, PROBE, PROTOCOL_VERSION, Request, TIME_BITS,
};
use crate::transport::MAX_PACKET_BYTES;

/// The largest loose message or update. One fits in a packet with any header.
pub const MAX_ITEM_BITS: usize = 1024 * 8;
/// The bytes that a segment takes besides its content.
const SEGMENT_OVERHEAD: usize = 5;
/// Leaves room to end each section.
const USABLE_BITS: usize = MAX_PACKET_BYTES * 8 - 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    NoPacket,
    Segments,
    Loose,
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
    /// Milliseconds since the connection began; greater in each flush.
    time: u64,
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
        time: u64,
        send: &'a mut dyn FnMut(&[u8]),
    ) -> Self {
        let is_unanswered = link.sent.unanswered_for(now) > link.sent.patience() * 2;
        let request = if is_unanswered { Request::ManyAcks } else { Request::Ack };
        Self { link, scratch, send, now, time, section: Section::NoPacket, request, has_sent: false }
    }

    fn begin_packet(&mut self) {
        let out = &mut self.scratch.bits;
        out.clear();
        if out.write_bit(!self.link.sent.has_been_acked()) {
            out.write(PROTOCOL_VERSION, 15);
        }
        out.write(self.link.sent.next_sequence(), SEQUENCE_BITS);
        out.write(self.time, TIME_BITS);
        out.write(self.request as u64, 2);
        self.link.arrivals.write(self.now, out);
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
        self.link.sent.push(self.now, self.time, bytes.len(), self.request != Request::Nothing);
        self.link.budget.spend(bytes.len() as f64);
        self.link.bytes_sent += bytes.len() as u64;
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

    /// Sends up to `most` bytes of a lane.
    #[inline]
    pub fn segments(&mut self, lane: usize, most: usize) {
        let mut left = if most == 0 { 0 } else { most.min(self.link.sendable(lane)) };
        while left > 0 {
            self.make_room(Section::Segments, (SEGMENT_OVERHEAD + left.min(16)) * 8);
            let (fits, window) = (self.room() / 8 - SEGMENT_OVERHEAD, self.link.send_window());
            let range = self.link.outgoing[lane].next_segment(left.min(fits), window);
            let out = &mut self.scratch.bits;
            out.write(1 | (lane as u64) << 1, 1 + LANE_BITS);
            out.write(range.start, OFFSET_BITS);
            out.write(range.end - range.start, LENGTH_BITS);
            self.link.outgoing[lane].write_segment(range.clone(), out);
            left -= (range.end - range.start) as usize;
            self.link.sent.segments.push((lane, range));
        }
    }

    /// Sends a message of at most [`MAX_ITEM_BITS`] once.
    pub fn loose(&mut self, message: BitReader<'_>) {
        self.make_room(Section::Loose, message.remaining() + 24);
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

    /// Notes the updates in the packet in hand, to report their fate.
    #[inline]
    pub fn carry(&mut self, updates: impl Iterator<Item = Carried>) {
        self.link.sent.updates.extend(updates);
    }

    /// Ends the flush, with an empty packet if nothing else went and one is due.
    #[inline]
    pub fn finish(mut self) {
        if self.section == Section::NoPacket && !self.has_sent {
            let quiet = self.now.saturating_sub(self.link.last_sent);
            let asks = quiet >= if self.request == Request::ManyAcks { PROBE } else { KEEP_ALIVE };
            if !asks && !self.link.owes_ack && (self.now >= self.link.answers_until || quiet < PROBE) {
                return;
            }
            if !asks {
                self.request = Request::Nothing;
            }
            self.begin_packet();
        }
        self.end_packet();
        self.link.arrivals.reported();
        (self.link.last_sent, self.link.owes_ack) = (self.now, false);
    }
}
