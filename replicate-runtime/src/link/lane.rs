//! Reliable, ordered streams of messages, cut into segments wherever a packet has room.

use std::collections::VecDeque;
use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitReader};

use super::range_set::RangeSet;

/// Handshake, reliable calls, closings and most openings.
pub const MAIN: usize = 0;
/// Unreliable calls that are too large for a packet.
pub const LARGE_CALLS: usize = 1;
/// State that is too large for a packet, or would wait too long behind calls. Only a server sends on these.
pub const SIDE: Range<usize> = 2..8;

/// Emptied buffers keep no more memory than this.
const KEPT_CAPACITY: usize = 4 << 10;

/// A lane that arrives in more separate pieces than this was cut up to take memory. Lost bytes are resent first, so an
/// honest one has at most a gap for every other packet of a round trip.
const MOST_PIECES: usize = 2048;

/// What must happen before a lane is sent past some point.
#[derive(Clone, Copy, Debug)]
pub enum Hold {
    /// Another lane is acknowledged up to here.
    Acked { lane: usize, end: u64 },
    /// [`SendLane::release`] is called.
    Released,
}

#[derive(Debug, Default)]
pub struct SendLane {
    /// From `acked` on.
    bytes: VecDeque<u8>,
    acked: u64,
    sent: u64,
    acked_ahead: RangeSet,
    lost: RangeSet,
    holds: VecDeque<(u64, Hold)>,
    /// The time that the lane's last `Time` message gave.
    pub time: u64,
}

impl SendLane {
    /// Queues a message, and returns the offset of its end.
    pub fn push(&mut self, message: &BitBuf, scratch: &mut Vec<u8>) -> u64 {
        scratch.clear();
        let mut length = message.byte_len();
        while length >= 0x80 {
            scratch.push(length as u8 | 0x80);
            length >>= 7;
        }
        scratch.push(length as u8);
        message.copy_bytes_to(scratch);
        self.bytes.extend(scratch.iter());
        self.end()
    }

    /// Holds back whatever is pushed from now on.
    pub fn hold(&mut self, until: Hold) {
        self.holds.push_back((self.end(), until));
    }

    /// Lifts the oldest [`Hold::Released`].
    pub fn release(&mut self) {
        if let Some(index) = self.holds.iter().position(|(_, hold)| matches!(hold, Hold::Released)) {
            self.holds.remove(index);
        }
    }

    pub(super) fn lift_holds(lanes: &mut [Self]) {
        while let Some(&(_, Hold::Acked { lane, end })) = lanes[MAIN].holds.front()
            && lanes[lane].acked >= end
        {
            lanes[MAIN].holds.pop_front();
        }
    }

    /// All before this has been acknowledged, and so has been read by the other side.
    #[inline]
    pub fn acked(&self) -> u64 {
        self.acked
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.acked + self.bytes.len() as u64
    }

    #[inline]
    pub fn unacked(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes that have never been sent.
    pub fn unsent(&self) -> usize {
        (self.end() - self.sent) as usize
    }

    fn limit(&self, window: u64) -> u64 {
        self.holds.front().map_or(self.end(), |&(at, _)| at).min(self.acked + window).max(self.sent)
    }

    /// The bytes that could be sent now.
    #[inline]
    pub(super) fn sendable(&self, window: u64) -> usize {
        if self.bytes.is_empty() { 0 } else { (self.lost.len() + self.limit(window) - self.sent) as usize }
    }

    /// Takes up to `most` bytes to send, lost ones first.
    pub(super) fn next_segment(&mut self, most: usize, window: u64) -> Range<u64> {
        let range = self.lost.first().unwrap_or(self.sent..self.limit(window));
        let range = range.start..range.end.min(range.start + most as u64);
        self.lost.remove(range.clone());
        self.sent = self.sent.max(range.end);
        range
    }

    pub(super) fn write_segment(&self, range: Range<u64>, out: &mut BitBuf) {
        let (start, end) = ((range.start - self.acked) as usize, (range.end - self.acked) as usize);
        let (front, back) = self.bytes.as_slices();
        let split = front.len();
        out.write_bytes(&front[start.min(split)..end.min(split)]);
        out.write_bytes(&back[start.saturating_sub(split)..end.saturating_sub(split)]);
    }

    pub(super) fn on_acked(&mut self, range: Range<u64>) {
        let before = self.acked;
        self.lost.remove(range.clone());
        self.acked_ahead.advance(&mut self.acked, range);
        self.lost.remove(0..self.acked);
        self.bytes.drain(..(self.acked - before) as usize);
        if self.bytes.is_empty() {
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }

    pub(super) fn on_lost(&mut self, range: Range<u64>) {
        self.lost.insert(range.start.max(self.acked)..range.end);
    }
}

/// A message announces itself as longer than allowed.
#[derive(Debug)]
pub struct TooLong;

#[derive(Debug, Default)]
pub struct ReceiveLane {
    /// From `start` on, with gaps where nothing has arrived.
    bytes: Vec<u8>,
    start: u64,
    /// The next message starts here.
    read: u64,
    /// All before this has arrived.
    whole: u64,
    ahead: RangeSet,
    /// The time that the lane's last `Time` message gave.
    pub time: u64,
}

impl ReceiveLane {
    pub(super) fn whole(&self) -> u64 {
        self.whole
    }

    pub(super) fn is_shredded(&self) -> bool {
        self.ahead.pieces() > MOST_PIECES
    }

    /// The bytes that have arrived in order and have not been read.
    #[inline]
    pub fn unread(&self) -> usize {
        (self.whole - self.read) as usize
    }

    /// Stores a segment that ends within the window.
    pub(super) fn insert(&mut self, offset: u64, mut content: BitReader<'_>, scratch: &mut Vec<u8>) {
        let end = offset + content.remaining() as u64 / 8;
        if end <= self.whole {
            return;
        }
        let start = offset.max(self.whole);
        content.take((start - offset) * 8);
        scratch.clear();
        content.copy_bytes_to(scratch);
        let place = (start - self.start) as usize..(end - self.start) as usize;
        self.bytes.resize(self.bytes.len().max(place.end), 0);
        self.bytes[place].copy_from_slice(scratch);
        self.ahead.advance(&mut self.whole, start..end);
    }

    /// Copies the next message to `out` if it is whole, and returns the size to [`skip`](Self::skip) it by.
    pub fn peek(&self, most: usize, out: &mut BitBuf) -> Result<Option<usize>, TooLong> {
        let unread = &self.bytes[(self.read - self.start) as usize..(self.whole - self.start) as usize];
        let mut length = 0;
        for (index, &byte) in unread.iter().enumerate() {
            length |= u64::from(byte & 0x7f) << (7 * index);
            if length > most as u64 || index == 5 {
                return Err(TooLong);
            }
            if byte < 0x80 {
                let message = unread[index + 1..].get(..length as usize);
                return Ok(message.inspect(|message| out.set_bytes(message)).map(|message| index + 1 + message.len()));
            }
        }
        Ok(None)
    }

    pub fn skip(&mut self, size: usize) {
        self.read += size as u64;
        let done = (self.read - self.start) as usize;
        if done * 2 >= self.bytes.len() {
            self.bytes.drain(..done);
            self.bytes.shrink_to(KEPT_CAPACITY.max(self.bytes.len() * 2));
            self.start = self.read;
        }
    }
}
