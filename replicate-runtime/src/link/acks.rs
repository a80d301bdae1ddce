//! Which packets have arrived, and telling the other side.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use replicate_core::__private::engine::{BitBuf, BitReader, prefetch};

pub const SEQUENCE_BITS: u32 = 16;
/// Packets from before this many gaps count as too old.
const MOST_RUNS: usize = 256;
/// Older runs are left out of a header once the newer ones take this many bits.
const MOST_ACK_BITS: usize = 640;
/// Each packet is acknowledged in at least this many flushes..
const REPEATS: usize = 4;
/// ..and until this many later ones have arrived.
const OVERLAP: u64 = 12;

/// The number with these low bits that is nearest to `expected`, unless that would be negative.
#[inline]
pub fn expand(low: u64, bits: u32, expected: u64) -> Option<u64> {
    let difference = (low.wrapping_sub(expected) as i64) << (64 - bits) >> (64 - bits);
    expected.checked_add_signed(difference)
}

/// The packets that have arrived.
#[derive(Debug, Default)]
pub struct Arrivals {
    /// Oldest first.
    runs: VecDeque<Range<u64>>,
    /// Nothing below this is accepted.
    floor: u64,
    newest_at: Duration,
    /// The oldest packet that arrived before each of the last flushes, and since the last.
    unreported: [Option<u64>; REPEATS],
}

impl Arrivals {
    #[inline]
    pub fn prefetch(&self) {
        self.runs.back().into_iter().for_each(prefetch);
    }

    pub fn next_expected(&self) -> u64 {
        self.runs.back().map_or(0, |run| run.end)
    }

    pub fn is_new(&self, sequence: u64) -> bool {
        sequence >= self.floor
            && self.runs.iter().rev().find(|run| run.start <= sequence).is_none_or(|run| sequence >= run.end)
    }

    pub fn insert(&mut self, sequence: u64, now: Duration) {
        if sequence >= self.next_expected() {
            self.newest_at = now;
        }
        self.unreported[0] = Some(self.unreported[0].map_or(sequence, |oldest| oldest.min(sequence)));
        let after = self.runs.iter().rposition(|run| run.start <= sequence).map_or(0, |before| before + 1);
        let joins_before = after > 0 && self.runs[after - 1].end == sequence;
        match (joins_before, self.runs.get(after).is_some_and(|run| run.start == sequence + 1)) {
            (true, true) => self.runs[after - 1].end = self.runs.remove(after).map_or(0, |run| run.end),
            (true, false) => self.runs[after - 1].end += 1,
            (false, true) => self.runs[after].start -= 1,
            (false, false) => self.runs.insert(after, sequence..sequence + 1),
        }
        if self.runs.len() > MOST_RUNS {
            self.floor = self.runs.pop_front().map_or(0, |run| run.end);
        }
    }

    /// Writes runs from the newest down, so that whoever learns of a packet has learnt of all later ones that arrived.
    pub fn write(&self, now: Duration, out: &mut BitBuf) {
        let Some(newest) = self.runs.back() else { return out.write(0, 1) };
        let (start, mut above) = (out.len(), newest.end);
        let floor = self
            .unreported
            .iter()
            .flatten()
            .fold(newest.end.saturating_sub(OVERLAP), |floor, &oldest| floor.min(oldest));
        out.write(1 | (newest.end - 1) << 1, 1 + SEQUENCE_BITS);
        out.write_varint(now.saturating_sub(self.newest_at).as_millis() as u64);
        for (index, run) in self.runs.iter().rev().take_while(|run| run.end > floor).enumerate() {
            if index > 0 {
                if out.len() - start > MOST_ACK_BITS {
                    break;
                }
                out.write_bit(true);
                out.write_varint(above - run.end - 1);
            }
            above = run.start.max(floor);
            out.write_golomb(run.end - above - 1, 4);
        }
        out.write_bit(false);
    }

    /// Notes that a flush has sent acknowledgements.
    pub fn reported(&mut self) {
        self.unreported.rotate_right(1);
        self.unreported[0] = None;
    }
}

/// The acknowledgements in one packet.
#[derive(Debug, Default)]
pub struct Acks {
    /// Newest first.
    pub runs: Vec<Range<u64>>,
    /// How long the other side held the newest before it answered.
    pub delay: Duration,
}

impl Acks {
    /// Fails `input` if it names a packet that was never sent.
    pub fn read(&mut self, input: &mut BitReader<'_>, next_sequence: u64) {
        self.runs.clear();
        if !input.read_bit() {
            return;
        }
        let newest =
            expand(input.read(SEQUENCE_BITS), SEQUENCE_BITS, next_sequence).filter(|&newest| newest < next_sequence);
        self.delay = Duration::from_millis(input.read_varint());
        let mut end = newest.map(|newest| newest + 1);
        let below = |end: u64, count: u64| end.checked_sub(count)?.checked_sub(1);
        while let Some(run) = end.and_then(|end| Some(below(end, input.read_golomb(4))?..end)) {
            let start = run.start;
            self.runs.push(run);
            if !input.read_bit() {
                return;
            }
            end = below(start, input.read_varint());
        }
        input.fail();
    }
}
