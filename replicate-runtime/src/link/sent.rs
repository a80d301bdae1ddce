//! What each packet carried, until it is known whether it arrived.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use replicate_core::__private::engine::prefetch;

use super::acks::Acks;
use super::budget::Budget;
use super::ids::{LinkTime, StreamId};
use super::stream::SendStream;
use super::timing::RoundTrip;

/// Packets remembered, whatever has become of them. Well under half of the packet numbers on the wire.
const MAX_REMEMBERED: u64 = 4096;

/// What a sender wants to be reminded of when updates arrive or are lost.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub tag: u32,
    pub members: u64,
}

/// What became of a packet. A lost one may still turn out to have arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryStatus {
    Acked,
    Lost,
}

/// Hears what became of the updates that were sent at one time.
pub type OnDelivery<'a> = dyn FnMut(DeliveryStatus, LinkTime, &[Carried]) + 'a;

#[derive(Debug)]
struct Packet {
    sent_at: Duration,
    time: LinkTime,
    bytes: u16,
    status: Option<DeliveryStatus>,
    segments: Range<usize>,
    updates: Range<usize>,
}

/// A queue whose items keep their numbers as older ones leave, and stay in one piece of memory.
#[derive(Debug)]
struct Log<T> {
    items: Vec<T>,
    first: usize,
    /// Where the items of the packet being written start.
    open: usize,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { items: Vec::new(), first: 0, open: 0 }
    }
}

impl<T> Log<T> {
    fn close(&mut self) -> Range<usize> {
        let end = self.first.wrapping_add(self.items.len());
        std::mem::replace(&mut self.open, end)..end
    }

    fn get(&self, range: &Range<usize>) -> &[T] {
        &self.items[range.start.wrapping_sub(self.first)..range.end.wrapping_sub(self.first)]
    }

    fn forget_before(&mut self, number: usize) {
        let count = number.wrapping_sub(self.first);
        if count * 2 >= self.items.len() {
            self.items.drain(..count);
            self.first = number;
        }
    }
}

#[derive(Debug, Default)]
pub struct SentPackets {
    packets: VecDeque<Packet>,
    first_number: u64,
    /// No packet before this is still in flight.
    first_in_flight: u64,
    newest_acked: Option<u64>,
    /// The time that the newest acknowledged packet gave.
    acked_time: Option<LinkTime>,
    segments: Log<(StreamId, Range<u64>)>,
    updates: Log<Carried>,
    /// Since when an answer has been wanted and none has come.
    unanswered_since: Option<Duration>,
}

impl SentPackets {
    #[inline]
    pub fn next_number(&self) -> u64 {
        self.first_number + self.packets.len() as u64
    }

    /// Whether an answer is wanted, or a packet was sent after the one that was last answered.
    #[inline]
    pub fn has_in_flight(&self) -> bool {
        self.unanswered_since.is_some() || self.packets.len() > 1
    }

    #[inline]
    pub fn prefetch(&self) {
        self.packets.front().into_iter().for_each(prefetch);
        prefetch(self.updates.items.as_slice());
    }

    pub fn acked_time(&self) -> Option<LinkTime> {
        self.acked_time
    }

    /// Whether an answer has been wanted for longer than `patience`.
    #[inline]
    pub fn is_unanswered(&self, now: Duration, patience: impl FnOnce() -> Duration) -> bool {
        self.unanswered_since.is_some_and(|since| now.saturating_sub(since) > patience())
    }

    pub fn add_segment(&mut self, stream: StreamId, range: Range<u64>) {
        self.segments.items.push((stream, range));
    }

    #[inline]
    pub fn add_updates(&mut self, updates: impl Iterator<Item = Carried>) {
        self.updates.items.extend(updates);
    }

    /// Records a packet with all that has been added since the last.
    pub fn push(&mut self, now: Duration, time: LinkTime, bytes: usize, wants_ack: bool) {
        let (segments, updates) = (self.segments.close(), self.updates.close());
        self.packets.push_back(Packet { sent_at: now, time, bytes: bytes as u16, status: None, segments, updates });
        if wants_ack {
            self.unanswered_since.get_or_insert(now);
        }
    }

    /// Returns when the newest of the packets was sent, if it is news.
    pub fn on_acks(
        &mut self,
        acks: &Acks,
        streams: &mut [SendStream],
        budget: &mut Budget,
        on_delivery: &mut OnDelivery<'_>,
    ) -> Option<Duration> {
        let newest = acks.runs().first()?.end - 1;
        for number in acks.runs().iter().flat_map(|run| run.start.max(self.first_number)..run.end) {
            let packet = &mut self.packets[(number - self.first_number) as usize];
            if packet.status.replace(DeliveryStatus::Acked) != Some(DeliveryStatus::Acked) {
                budget.on_delivered(packet.bytes.into());
                for (id, range) in self.segments.get(&packet.segments) {
                    streams[id.index()].on_acked(range.clone());
                }
                on_delivery(DeliveryStatus::Acked, packet.time, self.updates.get(&packet.updates));
            }
        }
        if self.newest_acked >= Some(newest) {
            return None;
        }
        (self.newest_acked, self.unanswered_since) = (Some(newest), None);
        let packet = &self.packets[newest.checked_sub(self.first_number)? as usize];
        self.acked_time = Some(packet.time);
        Some(packet.sent_at)
    }

    /// The packets before this are forgotten whatever has become of them.
    fn oldest_kept(&self) -> u64 {
        self.next_number().saturating_sub(MAX_REMEMBERED)
    }

    /// Gives up on the packets that are overdue.
    pub fn detect_losses(
        &mut self,
        now: Duration,
        round_trip: &RoundTrip,
        streams: &mut [SendStream],
        on_delivery: &mut OnDelivery<'_>,
    ) {
        let oldest_kept = self.oldest_kept();
        while let Some(packet) = self.packets.get_mut((self.first_in_flight - self.first_number) as usize) {
            if packet.status.is_none() {
                let is_overtaken = self.newest_acked > Some(self.first_in_flight);
                let timeout = if is_overtaken { round_trip.reordering_timeout() } else { round_trip.timeout() };
                if now.saturating_sub(packet.sent_at) < timeout && self.first_in_flight >= oldest_kept {
                    break;
                }
                packet.status = Some(DeliveryStatus::Lost);
                for (id, range) in self.segments.get(&packet.segments) {
                    streams[id.index()].on_lost(range.clone());
                }
                on_delivery(DeliveryStatus::Lost, packet.time, self.updates.get(&packet.updates));
            }
            self.first_in_flight += 1;
        }
    }

    /// An overdue packet is kept until a later one is acknowledged. Only then is it sure that the link lost it, and not
    /// that the link is slow or the other side has stalled.
    pub fn forget_settled(&mut self, budget: &mut Budget) {
        let keep_from =
            self.newest_acked.map_or(0, |newest| newest + 1).max(self.oldest_kept()).min(self.first_in_flight);
        if keep_from == self.first_number {
            return;
        }
        let settled = self.packets.drain(..(keep_from - self.first_number) as usize).inspect(|packet| {
            budget.on_settled(packet.sent_at, packet.bytes.into(), packet.status == Some(DeliveryStatus::Lost));
        });
        if let Some(last) = settled.last() {
            self.segments.forget_before(last.segments.end);
            self.updates.forget_before(last.updates.end);
            self.first_number = keep_from;
        }
    }
}
