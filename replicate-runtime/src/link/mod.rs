//! One end of a connection, with no knowledge of actors: packets, acknowledgements, reliable lanes and the budget.
//!
//! A packet is a header, lane segments, loose messages that are never resent, and updates, each of which its sender
//! hears the fate of. To receive, [`parse`](Link::parse) checks a packet and changes nothing; then
//! [`accept`](Link::accept) acts on it. To send, [`start_flush`](Link::start_flush) gives the budget, and a
//! [`PacketWriter`] fills packets. There are no clocks here: time is an argument.

mod acks;
mod budget;
mod lane;
mod range_set;
mod sent;
#[cfg(test)]
mod tests;
mod writer;

use std::ops::Range;
use std::time::Duration;

use acks::{Acks, Arrivals, SEQUENCE_BITS, expand};
use budget::Budget;
pub use lane::{Hold, LARGE_CALLS, MAIN, ReceiveLane, SIDE, SendLane, TooLong};
use replicate_core::__private::engine::{BitBuf, Difference, prefetch};
use sent::Sent;
pub use sent::{Carried, Fate, OnFate};
pub use writer::{MAX_ITEM_BITS, PacketScratch, PacketWriter};

use crate::disconnect::{Ending, Side};
use crate::stats::ConnectionStats;
use crate::transport::MAX_PACKET_BYTES;

/// Changes whenever packets do. Until a side has been acknowledged, its packets start with a set bit and these 15 bits;
/// every version keeps that.
const PROTOCOL_VERSION: u64 = 1;
const TIME_BITS: u32 = 20;
const LANE_BITS: u32 = 3;
const OFFSET_BITS: u32 = 24;
const LENGTH_BITS: u32 = 11;
/// The time between packets when there is nothing to say.
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// The time between packets while either side goes unanswered.
const PROBE: Duration = Duration::from_millis(30);

/// What a packet asks of the other side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Request {
    #[default]
    Nothing,
    Ack,
    /// Acknowledgements are not getting through, so keep sending them for a while.
    ManyAcks,
}

/// How far ahead of what it has acknowledged a side may be sent a lane. This much may have to be buffered.
fn window(receiver: Side) -> u64 {
    match receiver {
        Side::Server => 64 << 10,
        Side::Client => 512 << 10,
    }
}

/// A packet that has been checked. Ranges are of `bits`.
#[derive(Debug, Default)]
pub struct Incoming {
    pub bits: BitBuf,
    pub sequence: u64,
    /// The sender's milliseconds since the connection began.
    pub time: u64,
    pub loose: Vec<Range<usize>>,
    /// The rest of the packet.
    pub updates: Range<usize>,
    request: Request,
    acks: Acks,
    segments: Vec<(usize, u64, Range<usize>)>,
    bytes: Vec<u8>,
}

#[derive(Debug)]
pub struct Link {
    pub outgoing: Vec<SendLane>,
    pub incoming: Vec<ReceiveLane>,
    side: Side,
    arrivals: Arrivals,
    sent: Sent,
    budget: Budget,
    last_heard: Duration,
    last_sent: Duration,
    /// The newest time that the other side has given, and when it arrived.
    their_time: (u64, Duration),
    owes_ack: bool,
    answers_until: Duration,
    bytes_sent: u64,
    bytes_received: u64,
}

impl Link {
    pub fn new(side: Side, bytes_per_second: u32, now: Duration) -> Self {
        let (to_server, to_client) = (LARGE_CALLS + 1, SIDE.end);
        let (sends, receives) = if side == Side::Server { (to_client, to_server) } else { (to_server, to_client) };
        Self {
            outgoing: (0..sends).map(|_| SendLane::default()).collect(),
            incoming: (0..receives).map(|_| ReceiveLane::default()).collect(),
            side,
            arrivals: Arrivals::default(),
            sent: Sent::default(),
            budget: Budget::new(bytes_per_second),
            last_heard: now,
            last_sent: now,
            their_time: (0, now),
            owes_ack: false,
            answers_until: Duration::ZERO,
            bytes_sent: 0,
            bytes_received: 0,
        }
    }

    /// Whether a packet is in flight.
    #[inline]
    pub fn awaits_answer(&self) -> bool {
        self.sent.has_in_flight()
    }

    /// Starts to bring into the cache what receiving a packet and sending one will touch.
    #[inline]
    pub fn prefetch(&self) {
        self.sent.prefetch();
        self.arrivals.prefetch();
        prefetch(self.incoming.as_slice());
        self.outgoing.iter().for_each(prefetch);
    }

    /// Checks a packet, and fills `packet` from it. Returns false for a duplicate, or one too old to tell.
    pub fn parse(&self, bytes: &[u8], now: Duration, packet: &mut Incoming) -> Result<bool, Ending> {
        if bytes.len() > MAX_PACKET_BYTES {
            return Err(Ending::violation("a packet is too long"));
        }
        packet.bits.set_bytes(bytes);
        let mut input = packet.bits.reader();
        if let Some(theirs) = input.read_bit().then(|| input.read(15)).filter(|&theirs| theirs != PROTOCOL_VERSION) {
            let (client, server) =
                if self.side == Side::Client { (PROTOCOL_VERSION, theirs) } else { (theirs, PROTOCOL_VERSION) };
            return Err(Ending::mismatch(&Difference::new("replicate's protocol version", client, server), self.side));
        }
        let sequence = expand(input.read(SEQUENCE_BITS), SEQUENCE_BITS, self.arrivals.next_expected());
        let expected_time = self.their_time.0 + now.saturating_sub(self.their_time.1).as_millis() as u64;
        let time = expand(input.read(TIME_BITS), TIME_BITS, expected_time);
        let Some((sequence, time)) = sequence.filter(|&sequence| self.arrivals.is_new(sequence)).zip(time) else {
            return Ok(false);
        };
        (packet.sequence, packet.time) = (sequence, time);
        packet.request = [Request::Nothing, Request::Ack, Request::ManyAcks, Request::ManyAcks][input.read(2) as usize];
        packet.acks.read(&mut input, self.sent.next_sequence());
        if input.has_failed() {
            return Err(Ending::violation("a packet's header is cut short, or acknowledges what was never sent"));
        }

        packet.segments.clear();
        while input.read_bit() {
            let index = input.read(LANE_BITS) as usize;
            let lane = self.incoming.get(index).ok_or_else(|| Ending::violation("there is no such lane"))?;
            if lane.is_shredded() {
                return Err(Ending::violation("reliable data is in too many pieces"));
            }
            let whole = lane.whole();
            let (offset, length) = (expand(input.read(OFFSET_BITS), OFFSET_BITS, whole), input.read(LENGTH_BITS));
            let offset = offset.filter(|offset| offset + length <= whole + window(self.side));
            let offset = offset.ok_or_else(|| Ending::violation("reliable data is outside the window"))?;
            packet.segments.push((index, offset, input.take(length * 8).range()));
        }
        packet.loose.clear();
        while input.read_bit() {
            let length = input.read_golomb(6);
            packet.loose.push(input.take(length).range());
        }
        packet.updates = input.range();
        if input.has_failed() { Err(Ending::violation("a packet is cut short")) } else { Ok(true) }
    }

    /// Acts on a packet that [`parse`](Self::parse) has passed, and will acknowledge it.
    pub fn accept(&mut self, packet: &mut Incoming, now: Duration, on_fate: &mut OnFate<'_>) {
        self.arrivals.insert(packet.sequence, now);
        self.last_heard = now;
        self.bytes_received += packet.bits.byte_len() as u64;
        if packet.time >= self.their_time.0 {
            self.their_time = (packet.time, now);
        }
        self.owes_ack |= packet.request != Request::Nothing;
        if packet.request == Request::ManyAcks {
            self.answers_until = now + KEEP_ALIVE;
        }
        self.sent.on_acks(&packet.acks, now, &mut self.outgoing, &mut self.budget, on_fate);
        for (lane, offset, content) in packet.segments.drain(..) {
            self.incoming[lane].insert(offset, packet.bits.slice(content), &mut packet.bytes);
        }
    }

    /// Finds what has been lost, and returns the bytes that this flush may send.
    #[inline]
    pub fn start_flush(&mut self, now: Duration, dt: Duration, on_fate: &mut OnFate<'_>) -> usize {
        self.sent.detect_losses(now, &mut self.outgoing, on_fate);
        SendLane::lift_holds(&mut self.outgoing);
        let is_stalled = self.sent.unanswered_for(now) > self.sent.patience() + Duration::from_millis(500);
        self.budget.refill(dt, is_stalled, self.sent.loss)
    }

    /// Takes bytes off the budget that were not sent, or with a negative count gives some back.
    #[inline]
    pub fn charge(&mut self, bytes: isize) {
        self.budget.spend(bytes as f64);
    }

    /// The bytes of a lane that could be sent now.
    #[inline]
    pub fn sendable(&self, lane: usize) -> usize {
        self.outgoing[lane].sendable(self.send_window())
    }

    fn send_window(&self) -> u64 {
        window(if self.side == Side::Server { Side::Client } else { Side::Server })
    }

    pub fn next_sequence(&self) -> u64 {
        self.sent.next_sequence()
    }

    pub fn round_trip(&self) -> Duration {
        self.sent.round_trip()
    }

    pub fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_heard)
    }

    /// How long to keep trying to deliver the last reliable messages of a connection that is ending.
    pub fn parting_time(&self) -> Duration {
        (self.sent.patience() * 8).clamp(Duration::from_secs(2), Duration::from_secs(10))
    }

    pub fn set_budget(&mut self, bytes_per_second: u32) {
        self.budget.set_ceiling(bytes_per_second);
    }

    pub fn stats(&self, channels: usize, is_saturated: bool) -> ConnectionStats {
        ConnectionStats {
            round_trip: self.round_trip(),
            loss: self.sent.loss,
            budget: self.budget.rate(),
            is_saturated,
            bytes_sent: self.bytes_sent,
            bytes_received: self.bytes_received,
            packets_sent: self.sent.next_sequence(),
            unacknowledged_bytes: self.outgoing.iter().map(SendLane::unacked).sum(),
            channels,
        }
    }
}
