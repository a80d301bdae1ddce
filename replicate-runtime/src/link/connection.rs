//! The state of one end, and what arriving and leaving packets do to it.

use std::sync::LazyLock;
use std::time::Duration;

use replicate_core::__private::engine::{BitBuf, BitReader, Difference, prefetch};

use super::acks::{NUMBER_BITS, ReceivedPackets, expand};
use super::budget::Budget;
use super::ids::{LinkTime, PacketNumber, StreamId};
use super::packet::{
    LENGTH_BITS, MAX_TIME_STEP, OFFSET_BITS, PROTOCOL_VERSION, ReceivedPacket, Request, STREAM_BITS, TIME_BITS,
};
use super::sent::{Carried, OnDelivery, SentPackets};
use super::stream::{RecvStream, SendStream};
use super::timing::{RoundTrip, Stalls};
use crate::disconnect::{Ending, Side};
use crate::stats::ConnectionStats;
use crate::transport::MAX_PACKET_BYTES;

/// The time between packets when there is nothing to say.
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// The time between packets while either side goes unanswered.
const PROBE: Duration = Duration::from_millis(30);

/// How far ahead of what it has acknowledged a side may be sent a stream. This much may have to be buffered.
const SERVER_WINDOW: u64 = 64 << 10;
const CLIENT_WINDOW: u64 = 512 << 10;

#[derive(Debug)]
pub struct Link {
    /// Up to the last that has been used, which is mostly the first.
    outgoing: Vec<SendStream>,
    incoming: Vec<RecvStream>,
    side: Side,
    received: ReceivedPackets,
    sent: SentPackets,
    round_trip: RoundTrip,
    stalls: Stalls,
    budget: Budget,
    last_sent: Duration,
    /// The newest time that the other side has given.
    their_time: LinkTime,
    owes_ack: bool,
    /// The other side has said that it reads nothing for now. Its numbers would wrap, if packets went on for long.
    is_paused: bool,
    answers_until: Duration,
    bytes_sent: u64,
    bytes_received: u64,
}

impl Link {
    pub fn new(side: Side, bytes_per_second: u32, now: Duration) -> Self {
        let (streams, window, their_window) = match side {
            Side::Server => (StreamId::LARGE_CALLS.index() + 1, SERVER_WINDOW, CLIENT_WINDOW),
            Side::Client => (StreamId::COUNT, CLIENT_WINDOW, SERVER_WINDOW),
        };
        Self {
            outgoing: vec![SendStream::new(their_window)],
            incoming: (0..streams).map(|_| RecvStream::new(window)).collect(),
            side,
            received: ReceivedPackets::default(),
            sent: SentPackets::default(),
            round_trip: RoundTrip::default(),
            stalls: Stalls::new(now),
            budget: Budget::new(bytes_per_second),
            last_sent: now,
            their_time: LinkTime(0),
            owes_ack: false,
            is_paused: false,
            answers_until: Duration::ZERO,
            bytes_sent: 0,
            bytes_received: 0,
        }
    }

    #[inline]
    pub fn stream(&self, id: StreamId) -> &SendStream {
        static UNUSED: LazyLock<SendStream> = LazyLock::new(SendStream::default);
        self.outgoing.get(id.index()).unwrap_or_else(|| &UNUSED)
    }

    #[inline]
    pub fn stream_mut(&mut self, id: StreamId) -> &mut SendStream {
        while self.outgoing.len() <= id.index() {
            self.outgoing.push(SendStream::new(self.outgoing[0].window()));
        }
        &mut self.outgoing[id.index()]
    }

    /// The bytes that the bulk streams could send now.
    #[inline]
    pub fn sendable_bulk(&self) -> usize {
        self.outgoing.iter().skip(StreamId::BULK[0].index()).map(SendStream::sendable).sum()
    }

    #[inline]
    pub fn recv_stream(&self, id: StreamId) -> &RecvStream {
        &self.incoming[id.index()]
    }

    #[inline]
    pub fn recv_stream_mut(&mut self, id: StreamId) -> &mut RecvStream {
        &mut self.incoming[id.index()]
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
        self.outgoing.iter().for_each(prefetch);
    }

    /// Checks a packet, and fills `packet` from it. Returns false for a duplicate, or one too old to tell.
    pub fn parse(&self, bytes: &[u8], packet: &mut ReceivedPacket) -> Result<bool, Ending> {
        if bytes.len() > MAX_PACKET_BYTES {
            return Err(Ending::violation("a packet is too long"));
        }
        packet.bits.set_bytes(bytes);
        let mut input = packet.bits.reader();
        let Some((number, time)) = self.parse_stamp(&mut input)? else { return Ok(false) };
        (packet.number, packet.time) = (PacketNumber(number), LinkTime(time));
        packet.request = [Request::Nothing, Request::Ack, Request::ManyAcks, Request::ManyAcks][input.read(2) as usize];
        packet.acks.read(&mut input, self.sent.next_number());
        if input.has_failed() {
            return Err(Ending::violation("a packet's header is cut short, or acknowledges what was never sent"));
        }

        packet.segments.clear();
        while input.read_bit() {
            let id = StreamId::from_bits(input.read(STREAM_BITS));
            let stream = self.incoming.get(id.index()).ok_or_else(|| Ending::violation("there is no such stream"))?;
            let (offset, length) = (input.read(OFFSET_BITS), input.read(LENGTH_BITS));
            let offset = stream.place(offset, length).map_err(Ending::violation)?;
            packet.segments.push((id, offset, input.take(length * 8).range()));
        }
        packet.unreliable.clear();
        while input.read_bit() {
            let length = input.read_golomb(6);
            packet.unreliable.push(input.take(length).range());
        }
        packet.updates = input.range();
        if input.has_failed() { Err(Ending::violation("a packet is cut short")) } else { Ok(true) }
    }

    /// Reads the number and time of a packet that is new.
    fn parse_stamp(&self, input: &mut BitReader<'_>) -> Result<Option<(u64, u64)>, Ending> {
        let is_long = input.read_bit();
        if let Some(theirs) = is_long.then(|| input.read(15)).filter(|&theirs| theirs != PROTOCOL_VERSION) {
            let (client, server) =
                if self.side == Side::Client { (PROTOCOL_VERSION, theirs) } else { (theirs, PROTOCOL_VERSION) };
            return Err(Ending::mismatch(&Difference::new("replicate's protocol version", client, server), self.side));
        }
        let number = expand(input.read(NUMBER_BITS), NUMBER_BITS, self.received.next_expected());
        let time = match input.read(TIME_BITS) {
            low if is_long => Some(input.read_varint().min(1 << 40) << TIME_BITS | low),
            low => expand(low, TIME_BITS, self.their_time.0),
        };
        Ok(number.filter(|&number| self.received.is_new(number)).zip(time))
    }

    /// Acts on a packet that [`parse`](Self::parse) has passed, and will acknowledge it.
    pub fn accept(&mut self, packet: &mut ReceivedPacket, now: Duration, on_delivery: &mut OnDelivery<'_>) {
        self.received.insert(packet.number.0, (!self.stalls.is_stalled(now)).then_some(now));
        self.bytes_received += packet.bits.byte_len() as u64;
        self.is_paused = false;
        // The short times of packets that were overtaken by a leap can no longer be read.
        if packet.time.since(self.their_time) > MAX_TIME_STEP {
            self.received.refuse_before(packet.number.0);
        }
        self.their_time = self.their_time.max(packet.time);
        self.owes_ack |= packet.request != Request::Nothing;
        if packet.request == Request::ManyAcks {
            self.answers_until = now + KEEP_ALIVE;
        }
        let sent_at = self.sent.on_acks(&packet.acks, &mut self.outgoing, &mut self.budget, on_delivery);
        if let Some((sent_at, delay)) = sent_at.zip(packet.acks.delay())
            && !self.stalls.has_stalled_since(sent_at, now)
            && let sample = now.saturating_sub(sent_at + delay)
            && self.round_trip.add(sample)
        {
            self.budget.on_round_trip(sample, self.stalls.tick(now));
        }
        for (id, offset, content) in &packet.segments {
            self.incoming[id.index()].insert(*offset, packet.bits.slice(content.clone()), &mut packet.scratch);
        }
    }

    /// Sends nothing but [`STILL_HERE`](crate::transport::STILL_HERE) each second, until the other side's next numbered one.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Finds what has been lost, and returns the bytes that this flush may send.
    #[inline]
    pub fn start_flush(&mut self, now: Duration, dt: Duration, on_delivery: &mut OnDelivery<'_>) -> usize {
        self.sent.detect_losses(now, &self.round_trip, &mut self.outgoing, on_delivery);
        self.sent.forget_settled(&mut self.budget);
        SendStream::lift_holds(&mut self.outgoing);
        let is_unanswered = self.sent.is_unanswered(now, || self.round_trip.timeout() + Duration::from_millis(500));
        let budget = self.budget.refill(now, self.stalls.flush(now, dt), is_unanswered);
        if self.is_paused { 0 } else { budget }
    }

    /// Takes bytes off the budget that were not sent, or with a negative count gives some back.
    #[inline]
    pub fn charge(&mut self, bytes: isize) {
        self.budget.spend(bytes as f64);
    }

    pub fn next_packet_number(&self) -> PacketNumber {
        PacketNumber(self.sent.next_number())
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip.get()
    }

    /// How long to keep trying to deliver the last reliable messages of a connection that is ending.
    pub fn parting_time(&self) -> Duration {
        (self.round_trip.timeout() * 8).clamp(Duration::from_secs(2), Duration::from_secs(10))
    }

    pub fn set_budget(&mut self, bytes_per_second: u32) {
        self.budget.set_ceiling(bytes_per_second);
    }

    pub fn stats(&self, channels: usize, is_saturated: bool) -> ConnectionStats {
        ConnectionStats {
            round_trip: self.round_trip(),
            loss: self.budget.loss(),
            budget: self.budget.rate(),
            is_saturated,
            bytes_sent: self.bytes_sent,
            bytes_received: self.bytes_received,
            packets_sent: self.sent.next_number(),
            unacknowledged_bytes: self.outgoing.iter().map(SendStream::unacked).sum(),
            channels,
        }
    }
}

/// What a [`PacketWriter`](super::PacketWriter) asks.
impl Link {
    /// What this flush's packets are to ask for.
    #[inline]
    pub(super) fn request(&self, now: Duration) -> Request {
        if self.sent.is_unanswered(now, || self.round_trip.timeout() * 2) { Request::ManyAcks } else { Request::Ack }
    }

    /// Likewise for a packet with no content, if one is due.
    #[inline]
    pub(super) fn idle_request(&self, usual: Request, now: Duration) -> Option<Request> {
        let quiet = now.saturating_sub(self.last_sent);
        if self.is_paused {
            return (quiet >= KEEP_ALIVE).then_some(Request::Nothing);
        }
        if quiet >= if usual == Request::ManyAcks { PROBE } else { KEEP_ALIVE } {
            return Some(usual);
        }
        (self.owes_ack || now < self.answers_until && quiet >= PROBE).then_some(Request::Nothing)
    }

    pub(super) fn write_header(&self, request: Request, now: Duration, time: LinkTime, out: &mut BitBuf) {
        let is_long = self.sent.acked_time().is_none_or(|acked| time.since(acked) > MAX_TIME_STEP);
        if out.write_bit(is_long) {
            out.write(PROTOCOL_VERSION, 15);
        }
        out.write(self.sent.next_number(), NUMBER_BITS);
        out.write(time.0, TIME_BITS);
        if is_long {
            out.write_varint(time.0 >> TIME_BITS);
        }
        out.write(request as u64, 2);
        self.received.write(now, out);
    }

    /// Writes up to `max` bytes of a stream, and returns how many.
    pub(super) fn write_segment(&mut self, id: StreamId, max: usize, out: &mut BitBuf) -> usize {
        let range = self.stream_mut(id).next_segment(max);
        let length = range.end - range.start;
        out.write(1 | (id.index() as u64) << 1, 1 + STREAM_BITS);
        out.write(range.start, OFFSET_BITS);
        out.write(length, LENGTH_BITS);
        self.stream(id).copy_segment(range.clone(), out);
        self.sent.add_segment(id, range);
        length as usize
    }

    #[inline]
    pub(super) fn add_updates(&mut self, updates: impl Iterator<Item = Carried>) {
        self.sent.add_updates(updates);
    }

    pub(super) fn on_packet_sent(&mut self, request: Request, now: Duration, time: LinkTime, bytes: usize) {
        self.sent.push(now, time, bytes, request != Request::Nothing);
        self.budget.spend(bytes as f64);
        self.bytes_sent += bytes as u64;
    }

    #[inline]
    pub(super) fn on_flush_sent(&mut self, now: Duration) {
        self.received.reported();
        (self.last_sent, self.owes_ack) = (now, false);
    }
}
