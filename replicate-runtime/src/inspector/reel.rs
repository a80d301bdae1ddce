//! A live server's recent records, in memory, with a keyframe now and then. Times are microseconds.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::demo::header::Header;
use crate::demo::state::{DemoState, Record, Segment};
use crate::demo::{DemoError, record_writer};

/// How much of the past is kept, unless that takes more than so many bytes.
pub const KEPT: u64 = 300_000_000;
const MAX_BYTES: usize = 128 << 20;
/// A keyframe is due after this long, or so many bytes.
const KEYFRAME_INTERVAL: u64 = 5_000_000;
const MAX_BYTES_BETWEEN_KEYFRAMES: usize = 16 << 20;

/// A keyframe, and the segments up to the next.
struct Stretch {
    start: u64,
    pieces: Vec<Piece>,
    /// Of the segments.
    bytes: usize,
}

struct Piece {
    bytes: Vec<u8>,
    start: u64,
    end: u64,
}

pub struct Reel {
    /// There is always one, and each starts later than the last.
    stretches: VecDeque<Stretch>,
    /// What all the records leave, to write keyframes from.
    newest: DemoState,
    /// What has been read leaves this.
    state: DemoState,
    segment: Segment,
    /// The next to be read: its stretch's start, and its place there.
    next: (u64, usize),
}

impl Stretch {
    fn new(time: u64, keyframe: Vec<u8>) -> Self {
        Self { start: time, pieces: vec![Piece { bytes: keyframe, start: time, end: time }], bytes: 0 }
    }

    fn end(&self) -> u64 {
        self.pieces.last().map_or(self.start, |piece| piece.end)
    }
}

impl Reel {
    pub fn new(header: Arc<Header>) -> Self {
        let state = || DemoState::new(Arc::clone(&header), usize::MAX);
        let stretches = [Stretch::new(0, Vec::new())].into();
        Self { stretches, newest: state(), state: state(), segment: Segment::default(), next: (0, 0) }
    }

    /// Forgets all. The records that follow start from nothing.
    pub fn restart(&mut self, time: u64) {
        self.stretches = [Stretch::new(time, Vec::new())].into();
        self.newest.clear();
        self.rewind(time);
    }

    pub fn push(&mut self, mut segment: Segment) -> Result<(), DemoError> {
        let (start, end) = (segment.time, segment.end);
        while self.newest.step(&mut segment, u64::MAX).map_err(|fault| fault.at(0))?.is_some() {}
        let last = self.stretches.back_mut().expect("there is always a stretch");
        segment.bytes.shrink_to_fit();
        last.bytes += segment.bytes.len();
        last.pieces.push(Piece { bytes: segment.bytes, start, end });
        if end - last.start >= KEYFRAME_INTERVAL || last.bytes >= MAX_BYTES_BETWEEN_KEYFRAMES {
            self.stretches.push_back(Stretch::new(end, record_writer::keyframe(&self.newest)));
            let weight = |stretch: &Stretch| stretch.bytes + stretch.pieces[0].bytes.len();
            while self.stretches.len() > 1
                && (end - self.stretches[1].start >= KEPT
                    || self.stretches.iter().map(weight).sum::<usize>() > MAX_BYTES)
            {
                self.stretches.pop_front();
            }
        }
        Ok(())
    }

    pub fn span(&self) -> RangeInclusive<u64> {
        self.stretches[0].start..=self.stretches[self.stretches.len() - 1].end()
    }

    fn place_of(&self, time: u64) -> usize {
        self.stretches.partition_point(|stretch| stretch.start <= time).saturating_sub(1)
    }

    pub fn keyframe_before(&self, time: u64) -> u64 {
        self.stretches[self.place_of(time)].start
    }

    pub fn rewind(&mut self, time: u64) {
        self.state.clear();
        (self.segment, self.next) = (Segment::default(), (self.keyframe_before(time), 0));
    }

    #[inline]
    pub fn step(&mut self, until: u64) -> Result<Option<Record>, DemoError> {
        loop {
            let record = self.state.step(&mut self.segment, until).map_err(|fault| fault.at(0))?;
            if record.is_some() || self.segment.unread() > 0 || self.segment.end > until || !self.load() {
                return Ok(record);
            }
        }
    }

    fn load(&mut self) -> bool {
        let place = self.place_of(self.next.0);
        // Only a rewind reads a keyframe.
        let (place, piece) =
            if self.next.1 < self.stretches[place].pieces.len() { (place, self.next.1) } else { (place + 1, 1) };
        let Some(stretch) = self.stretches.get(place) else { return false };
        let Some(Piece { bytes, start, end }) = stretch.pieces.get(piece) else { return false };
        (self.segment, self.next) = (Segment::new(bytes.clone(), *start, *end), (stretch.start, piece + 1));
        true
    }

    /// Whether what is to be read next has been forgotten, so that only a rewind can go on.
    pub fn has_lost_place(&self) -> bool {
        self.next.0 < self.stretches[0].start
    }

    pub fn state(&self) -> &DemoState {
        &self.state
    }

    pub fn frames(&self) -> (u64, u64) {
        (self.segment.time, self.segment.next_time())
    }
}
