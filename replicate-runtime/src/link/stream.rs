//! Reliable, ordered streams of messages, cut into segments wherever a packet has room.

use std::collections::VecDeque;
use std::ops::Range;

use rangemap::RangeSet;
use replicate_core::__private::engine::{BitBuf, BitReader};

use super::acks::expand;
use super::ids::{LinkTime, StreamId};
use super::packet::OFFSET_BITS;

/// Emptied buffers keep no more memory than this.
const KEPT_CAPACITY: usize = 4 << 10;

/// A stream that arrives in more separate pieces than this was cut up to take memory. Lost bytes are resent first, so an
/// honest one has at most a gap for every other packet of a round trip.
const MAX_PIECES: usize = 2048;

/// What must happen before a stream is sent past some point.
#[derive(Clone, Copy, Debug)]
pub enum Hold {
    /// Another stream is acknowledged up to here.
    Acked { stream: StreamId, end: u64 },
    /// [`SendStream::release`] is called.
    Released,
}

/// Adds a range to `ahead`, and moves `frontier`, below which all is in, as far up as it then can.
fn advance(frontier: &mut u64, ahead: &mut RangeSet<u64>, range: Range<u64>) {
    if range.start > *frontier {
        return ahead.extend((!range.is_empty()).then_some(range));
    }
    *frontier = range.end.max(*frontier);
    while let Some(next) = ahead.first().filter(|next| next.start <= *frontier).cloned() {
        *frontier = next.end.max(*frontier);
        ahead.remove(next);
    }
}

#[derive(Debug, Default)]
pub struct SendStream {
    window: u64,
    /// From `acked` on.
    bytes: VecDeque<u8>,
    acked: u64,
    sent: u64,
    acked_ahead: RangeSet<u64>,
    lost: RangeSet<u64>,
    holds: VecDeque<(u64, Hold)>,
    /// The time that the stream's last `Time` message gave.
    time: LinkTime,
}

impl SendStream {
    pub(super) fn new(window: u64) -> Self {
        Self { window, ..Self::default() }
    }

    pub(super) fn window(&self) -> u64 {
        self.window
    }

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

    /// Queues a message at `offset`, ahead of others that have not been sent. Returns the offset of their end.
    pub fn insert(&mut self, offset: u64, message: &BitBuf, scratch: &mut Vec<u8>) -> u64 {
        let (old_end, end) = (self.end(), self.push(message, scratch));
        let later = self.bytes.split_off((offset - self.acked) as usize);
        let (messages, inserted) =
            (later.range(..(old_end - offset) as usize), later.range((old_end - offset) as usize..));
        self.bytes.extend(inserted.chain(messages));
        self.holds.iter_mut().filter(|(at, _)| *at > offset).for_each(|(at, _)| *at += end - old_end);
        end
    }

    /// Moves the stream's time on, and returns by how many milliseconds.
    pub fn set_time(&mut self, time: LinkTime) -> u64 {
        time.since(std::mem::replace(&mut self.time, time))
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

    pub(super) fn lift_holds(streams: &mut [Self]) {
        while let Some(&(_, Hold::Acked { stream, end })) = streams[StreamId::MAIN.index()].holds.front()
            && streams[stream.index()].acked >= end
        {
            streams[StreamId::MAIN.index()].holds.pop_front();
        }
    }

    /// All before this has been acknowledged, and so has been read by the other side unless it ends inside a group.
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

    fn limit(&self) -> u64 {
        self.holds.front().map_or(self.end(), |&(at, _)| at).min(self.acked + self.window).max(self.sent)
    }

    /// The bytes that could be sent now.
    #[inline]
    pub fn sendable(&self) -> usize {
        if self.bytes.is_empty() {
            return 0;
        }
        (self.lost.iter().map(|lost| lost.end - lost.start).sum::<u64>() + self.limit() - self.sent) as usize
    }

    /// Takes up to `max` bytes to send, lost ones first.
    pub(super) fn next_segment(&mut self, max: usize) -> Range<u64> {
        let range = self.lost.first().cloned().unwrap_or(self.sent..self.limit());
        let range = range.start..range.end.min(range.start + max as u64);
        if range.start < self.sent {
            self.lost.remove(range.clone());
        }
        self.sent = self.sent.max(range.end);
        range
    }

    pub(super) fn copy_segment(&self, range: Range<u64>, out: &mut BitBuf) {
        let (start, end) = ((range.start - self.acked) as usize, (range.end - self.acked) as usize);
        let (front, back) = self.bytes.as_slices();
        let split = front.len();
        out.write_bytes(&front[start.min(split)..end.min(split)]);
        out.write_bytes(&back[start.saturating_sub(split)..end.saturating_sub(split)]);
    }

    pub(super) fn on_acked(&mut self, range: Range<u64>) {
        let before = self.acked;
        advance(&mut self.acked, &mut self.acked_ahead, range.clone());
        if !self.lost.is_empty() {
            self.lost.remove(if range.start <= self.acked { 0..self.acked } else { range });
        }
        self.bytes.drain(..(self.acked - before) as usize);
        if self.bytes.is_empty() {
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }

    pub(super) fn on_lost(&mut self, range: Range<u64>) {
        if range.end > self.acked {
            self.lost.insert(range.start.max(self.acked)..range.end);
        }
    }
}

/// A message announces itself as longer than allowed.
#[derive(Debug)]
pub struct TooLong;

#[derive(Debug, Default)]
pub struct RecvStream {
    window: u64,
    /// From `start` on, with gaps where nothing has arrived.
    bytes: Vec<u8>,
    start: u64,
    /// The next message starts here.
    read: u64,
    /// All before this has arrived.
    whole: u64,
    ahead: RangeSet<u64>,
    /// The time that the stream's last `Time` message gave.
    time: LinkTime,
}

impl RecvStream {
    pub(super) fn new(window: u64) -> Self {
        Self { window, ..Self::default() }
    }

    pub fn time(&self) -> LinkTime {
        self.time
    }

    pub fn advance_time(&mut self, milliseconds: u64) {
        self.time = self.time.plus(milliseconds);
    }

    /// The offset of a segment that has these low bits of one, or what is wrong with it.
    pub(super) fn place(&self, low: u64, length: u64) -> Result<u64, &'static str> {
        if self.ahead.len() > MAX_PIECES {
            return Err("reliable data is in too many pieces");
        }
        let offset = expand(low, OFFSET_BITS, self.whole).filter(|offset| offset + length <= self.whole + self.window);
        offset.ok_or("reliable data is outside the window")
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
        advance(&mut self.whole, &mut self.ahead, start..end);
    }

    /// Copies the next message to `out` if it is whole, and returns the size to [`skip`](Self::skip) it by.
    pub fn peek(&self, max: usize, out: &mut BitBuf) -> Result<Option<usize>, TooLong> {
        let unread = &self.bytes[(self.read - self.start) as usize..(self.whole - self.start) as usize];
        let mut length = 0;
        for (index, &byte) in unread.iter().enumerate() {
            length |= u64::from(byte & 0x7f) << (7 * index);
            if length > max as u64 || index == 5 {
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
