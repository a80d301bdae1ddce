//! What each packet carried, until its fate is known.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use replicate_core::__private::engine::prefetch;

use super::acks::Acks;
use super::budget::Budget;
use super::lane::SendLane;

/// Packets remembered, whatever has become of them. Well under half of the sequence numbers on the wire.
const MOST_REMEMBERED: usize = 4096;
/// Allows for the other side's wait until its next tick.
const ANSWER_TIME: Duration = Duration::from_millis(70);

/// An update of a channel to a version of its actor.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub channel: u32,
    pub version: u32,
}

/// What became of a packet. A lost one may still turn out to have arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Acked,
    Lost,
}

/// Hears the fate of the updates that were sent at one time.
pub type OnFate<'a> = dyn FnMut(Fate, u64, &[Carried]) + 'a;

#[derive(Debug)]
struct Packet {
    sent_at: Duration,
    time: u64,
    bytes: usize,
    wants_ack: bool,
    fate: Option<Fate>,
    segments: Range<usize>,
    updates: Range<usize>,
}

/// A queue whose items keep their numbers as older ones leave, and stay in one piece of memory.
#[derive(Debug)]
pub struct Log<T> {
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
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline]
    pub fn extend(&mut self, items: impl Iterator<Item = T>) {
        self.items.extend(items);
    }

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
pub struct Sent {
    packets: VecDeque<Packet>,
    first_sequence: u64,
    /// No packet before this is still in flight.
    first_in_flight: u64,
    newest_acked: Option<u64>,
    pub segments: Log<(usize, Range<u64>)>,
    pub updates: Log<Carried>,
    round_trip: Option<Duration>,
    variation: Duration,
    /// Since when an answer has been wanted and none has come.
    unanswered_since: Option<Duration>,
    pub loss: f32,
}

impl Sent {
    #[inline]
    pub fn next_sequence(&self) -> u64 {
        self.first_sequence + self.packets.len() as u64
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

    pub fn has_been_acked(&self) -> bool {
        self.newest_acked.is_some()
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or(Duration::from_millis(200))
    }

    /// How long an acknowledgement may take.
    pub fn patience(&self) -> Duration {
        self.round_trip() + self.variation * 4 + ANSWER_TIME
    }

    pub fn unanswered_for(&self, now: Duration) -> Duration {
        self.unanswered_since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }

    /// Records a packet with all that has been logged since the last.
    pub fn push(&mut self, now: Duration, time: u64, bytes: usize, wants_ack: bool) {
        let (segments, updates) = (self.segments.close(), self.updates.close());
        self.packets.push_back(Packet { sent_at: now, time, bytes, wants_ack, fate: None, segments, updates });
        if wants_ack {
            self.unanswered_since.get_or_insert(now);
        }
    }

    pub fn on_acks(
        &mut self,
        acks: &Acks,
        now: Duration,
        lanes: &mut [SendLane],
        budget: &mut Budget,
        on_fate: &mut OnFate<'_>,
    ) {
        let Some(newest) = acks.runs.first().map(|run| run.end - 1) else { return };
        if self.newest_acked < Some(newest) {
            self.newest_acked = Some(newest);
            self.unanswered_since = None;
            if let Some(packet) = newest.checked_sub(self.first_sequence).map(|index| &self.packets[index as usize]) {
                let sample = now.saturating_sub(packet.sent_at).saturating_sub(acks.delay);
                let smooth = self.round_trip.unwrap_or(sample);
                self.variation = (self.variation * 3 + smooth.abs_diff(sample)) / 4;
                self.round_trip = Some((smooth * 7 + sample) / 8);
                budget.on_round_trip(sample);
            }
        }
        for sequence in acks.runs.iter().flat_map(|run| run.start.max(self.first_sequence)..run.end) {
            let packet = &mut self.packets[(sequence - self.first_sequence) as usize];
            if packet.fate.replace(Fate::Acked) != Some(Fate::Acked) {
                self.loss *= 1.0 - 1.0 / 64.0;
                budget.on_delivered(packet.bytes);
                self.segments
                    .get(&packet.segments)
                    .iter()
                    .for_each(|(lane, range)| lanes[*lane].on_acked(range.clone()));
                on_fate(Fate::Acked, packet.time, self.updates.get(&packet.updates));
            }
        }
    }

    /// Gives up on the packets that are overdue, and forgets those that no longer matter.
    pub fn detect_losses(&mut self, now: Duration, lanes: &mut [SendLane], on_fate: &mut OnFate<'_>) {
        let (patience, when_overtaken) = (self.patience(), self.round_trip() + self.variation * 3);
        let excess = self.packets.len().saturating_sub(MOST_REMEMBERED) as u64;
        while let Some(packet) = self.packets.get_mut((self.first_in_flight - self.first_sequence) as usize) {
            if packet.fate.is_none() {
                let is_overtaken = self.newest_acked > Some(self.first_in_flight);
                let is_overdue =
                    now.saturating_sub(packet.sent_at) >= if is_overtaken { when_overtaken } else { patience };
                if !is_overdue && self.first_in_flight >= self.first_sequence + excess {
                    break;
                }
                packet.fate = Some(Fate::Lost);
                if packet.wants_ack {
                    self.loss += (1.0 - self.loss) / 64.0;
                }
                self.segments
                    .get(&packet.segments)
                    .iter()
                    .for_each(|(lane, range)| lanes[*lane].on_lost(range.clone()));
                on_fate(Fate::Lost, packet.time, self.updates.get(&packet.updates));
            }
            self.first_in_flight += 1;
        }
        // A lost packet is kept until a later one is acknowledged, or a link slower than our patience would never be
        // heard from.
        let keep_from = self
            .newest_acked
            .map_or(0, |newest| newest + 1)
            .max(self.first_sequence + excess)
            .min(self.first_in_flight);
        if let Some(last) = self.packets.drain(..(keep_from - self.first_sequence) as usize).next_back() {
            self.segments.forget_before(last.segments.end);
            self.updates.forget_before(last.updates.end);
            self.first_sequence = keep_from;
        }
    }
}
