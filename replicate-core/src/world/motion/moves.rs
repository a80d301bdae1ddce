//! Inputs with their durations: how both sides queue them, and how they travel.
//!
//! A move is known by where it ends on its client's own timeline, which is the sum of the moves' durations.

use std::collections::VecDeque;
use std::ops::Range;

use super::past::ViewTime;
use crate::wire::{BitBuf, BitReader, unzigzag, zigzag};

/// The units of a move's duration in a second.
pub const SECOND: u32 = 10_000;
pub const SHORTEST: u32 = SECOND / 1000;
pub const LONGEST: u32 = SECOND / 20;
/// No timeline gets this far, and one that is said to is cut here so that sums cannot overflow.
pub const END_OF_TIME: u64 = 1 << 60;

#[derive(Clone, Debug, Default)]
pub struct Move {
    pub end: u64,
    pub duration: u32,
    pub view: ViewTime,
    /// The digest of the client's state after it. A server is told that of the last move of each message.
    pub digest: Option<u32>,
    /// On a server, the time of its arrival.
    pub arrived_at: f64,
    /// Its part of its queue's bits. Equal inputs in a row share theirs.
    pub input: Range<usize>,
}

impl Move {
    pub fn start(&self) -> u64 {
        self.end - u64::from(self.duration)
    }
}

/// Moves, oldest first.
#[derive(Debug, Default)]
pub struct Moves {
    pub list: VecDeque<Move>,
    inputs: BitBuf,
    spare: BitBuf,
}

impl Moves {
    /// The input of a move that is here, or was taken since the last [`push`](Self::push).
    pub fn input(&self, of: &Move) -> BitReader<'_> {
        self.inputs.slice(of.input.clone())
    }

    pub fn push(&mut self, mut new: Move, input: BitReader<'_>) {
        new.input = match self.list.back().filter(|last| self.input(last).same_as(input)) {
            Some(last) => last.input.clone(),
            None => {
                self.compact();
                let start = self.inputs.len();
                self.inputs.append(input);
                start..self.inputs.len()
            }
        };
        self.list.push_back(new);
    }

    fn compact(&mut self) {
        let unused = self.list.front().map_or(self.inputs.len(), |first| first.input.start);
        if unused > self.inputs.len() / 2 {
            self.spare.clear();
            self.spare.append(self.inputs.slice(unused..self.inputs.len()));
            std::mem::swap(&mut self.inputs, &mut self.spare);
            self.list.iter_mut().for_each(|each| each.input = each.input.start - unused..each.input.end - unused);
        }
    }

    /// About how many bits the move at `index` adds to a message of those after it.
    pub fn cost(&self, index: usize) -> usize {
        let input = &self.list[index].input;
        let is_repeat = self.list.get(index + 1).is_some_and(|next| next.input == *input);
        10 + if is_repeat { 0 } else { input.len() + 7 }
    }

    /// Writes the moves from `first` on. Each says only how it differs from the one before.
    pub fn write(&self, first: usize, out: &mut BitBuf) {
        let (Some(oldest), Some(newest)) = (self.list.get(first), self.list.back()) else { return };
        out.write_sized(oldest.start().min(END_OF_TIME), 6);
        out.write_sized(oldest.view.millis.min(END_OF_TIME), 6);
        out.write(newest.digest.unwrap_or(0).into(), 32);
        let mut last = Move { view: ViewTime { delay: 0, ..oldest.view }, ..Move::default() };
        for (place, each) in self.list.range(first..).enumerate() {
            out.write_varint(zigzag(i64::from(each.duration) - i64::from(last.duration)));
            let expected = expected_millis(&last, each.duration, place);
            out.write_varint(zigzag(each.view.millis.min(END_OF_TIME).wrapping_sub(expected) as i64));
            out.write_varint(zigzag(i64::from(each.view.delay) - i64::from(last.view.delay)));
            if out.write_bit(place == 0 || each.input != last.input) {
                out.write_golomb(each.input.len() as u64, 4);
                out.append(self.input(each));
            }
            out.write_bit(first + place + 1 < self.list.len());
            last = each.clone();
        }
    }
}

fn expected_millis(last: &Move, duration: u32, place: usize) -> u64 {
    last.view.millis.min(END_OF_TIME) + if place == 0 { 0 } else { u64::from((duration + SHORTEST / 2) / SHORTEST) }
}

/// Reads what [`Moves::write`] wrote, and fails `input` at a move that no client would make.
pub fn read<'a>(input: &mut BitReader<'a>, mut each: impl FnMut(Move, BitReader<'a>)) {
    let end = input.read_sized(6).min(END_OF_TIME);
    let mut last = Move { end, view: ViewTime { millis: input.read_sized(6), delay: 0 }, ..Move::default() };
    let (digest, mut bits) = (input.read(32) as u32, BitReader::default());
    for place in 0.. {
        let duration = i64::from(last.duration).saturating_add(unzigzag(input.read_varint()));
        let Some(duration) = u32::try_from(duration).ok().filter(|units| (SHORTEST..=LONGEST).contains(units)) else {
            return input.fail();
        };
        let millis = expected_millis(&last, duration, place).wrapping_add_signed(unzigzag(input.read_varint()));
        let delay = last.view.delay.wrapping_add(unzigzag(input.read_varint()) as u8);
        if input.read_bit() {
            let length = input.read_golomb(4);
            bits = input.take(length);
        }
        let is_last = !input.read_bit();
        if input.has_failed() {
            return;
        }
        let (end, view) = (last.end + u64::from(duration), ViewTime { millis, delay });
        last = Move { end, duration, view, digest: is_last.then_some(digest), ..Move::default() };
        each(last.clone(), bits);
        if is_last {
            return;
        }
    }
}
