//! Which packets have arrived, and telling the other side.

use std::ops::Range;
use std::time::Duration;

use rangemap::RangeSet;
use replicate_core::__private::engine::{BitBuf, BitReader};

pub const NUMBER_BITS: u32 = 16;
/// Packets from before this many gaps count as too old.
const MAX_RUNS: usize = 256;
/// Older runs are left out of a header once the newer ones take this many bits.
const MAX_ACK_BITS: usize = 640;
/// Each packet is acknowledged in at least this many flushes..
const REPEATS: usize = 4;
/// ..and until this many later ones have arrived.
const OVERLAP: u64 = 12;
/// The milliseconds that stand for a delay that is not known.
const UNKNOWN_DELAY: u64 = 60_000;

/// The number with these low bits that is nearest to `expected`, unless that would be negative.
#[inline]
pub fn expand(low: u64, bits: u32, expected: u64) -> Option<u64> {
    let difference = (low.wrapping_sub(expected) as i64) << (64 - bits) >> (64 - bits);
    expected.checked_add_signed(difference)
}

/// The numbers of the packets that have arrived.
#[derive(Debug, Default)]
pub struct ReceivedPackets {
    /// Nearly every packet extends this run, which is why it is kept out of the set.
    newest: Range<u64>,
    older: RangeSet<u64>,
    /// Nothing below this is accepted.
    floor: u64,
    newest_at: Option<Duration>,
    /// The oldest packet that arrived before each of the last flushes, and since the last.
    unreported: [Option<u64>; REPEATS],
}

impl ReceivedPackets {
    pub fn next_expected(&self) -> u64 {
        self.newest.end
    }

    pub fn is_new(&self, number: u64) -> bool {
        number >= self.newest.end || (self.floor..self.newest.start).contains(&number) && !self.older.contains(&number)
    }

    pub fn refuse_before(&mut self, number: u64) {
        self.floor = self.floor.max(number);
    }

    /// Adds a new packet, with when it arrived if that is known.
    pub fn insert(&mut self, number: u64, arrived_at: Option<Duration>) {
        self.unreported[0] = Some(self.unreported[0].map_or(number, |oldest| oldest.min(number)));
        if number >= self.newest.end {
            self.newest_at = arrived_at;
        }
        if number == self.newest.end {
            return self.newest.end += 1;
        }
        self.older.extend([self.newest.clone(), number..number + 1].into_iter().filter(|run| !run.is_empty()));
        self.newest = self.older.last().cloned().expect("a packet was just added");
        self.older.remove(self.newest.clone());
        if let Some(oldest) = self.older.first().filter(|_| self.older.len() >= MAX_RUNS).cloned() {
            self.refuse_before(oldest.end);
            self.older.remove(oldest);
        }
    }

    /// Writes runs from the newest down, so that whoever learns of a packet has learnt of all later ones that arrived.
    pub fn write(&self, now: Duration, out: &mut BitBuf) {
        let Range { start, end } = self.newest;
        if end == 0 {
            return out.write(0, 1);
        }
        let floor = self.unreported.iter().flatten().fold(end.saturating_sub(OVERLAP), |floor, &old| floor.min(old));
        let (first_bit, mut above) = (out.len(), start.max(floor));
        out.write(1 | (end - 1) << 1, 1 + NUMBER_BITS);
        out.write_varint(self.newest_at.map_or(UNKNOWN_DELAY, |at| now.saturating_sub(at).as_millis() as u64));
        out.write_golomb(end - above - 1, 4);
        if above > floor {
            for run in self.older.iter().rev().take_while(|run| run.end > floor) {
                if out.len() - first_bit > MAX_ACK_BITS {
                    break;
                }
                out.write_bit(true);
                out.write_varint(above - run.end - 1);
                above = run.start.max(floor);
                out.write_golomb(run.end - above - 1, 4);
            }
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
    runs: Vec<Range<u64>>,
    delay: Option<Duration>,
}

impl Acks {
    /// Newest first.
    #[inline]
    pub fn runs(&self) -> &[Range<u64>] {
        &self.runs
    }

    /// How long the other side held the newest before it answered, if it knows.
    pub fn delay(&self) -> Option<Duration> {
        self.delay
    }

    /// Fails `input` if it names a packet that was never sent.
    pub fn read(&mut self, input: &mut BitReader<'_>, next_number: u64) {
        self.runs.clear();
        if !input.read_bit() {
            return;
        }
        let newest = expand(input.read(NUMBER_BITS), NUMBER_BITS, next_number).filter(|&newest| newest < next_number);
        self.delay = Some(input.read_varint()).filter(|&delay| delay < UNKNOWN_DELAY).map(Duration::from_millis);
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
