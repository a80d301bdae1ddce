//! Inputs with their durations: how both sides queue them, and how they travel.

use std::collections::VecDeque;
use std::ops::Range;

use super::time::{MoveTime, ViewTime};
use crate::wire::{BitBuf, BitReader, unzigzag, zigzag};

pub const MILLISECOND: u32 = MoveTime::SECOND / 1000;
/// The bounds of a move's duration. The shortest bounds the steps that a client can make a server run.
pub const SHORTEST: u32 = MILLISECOND / 5;
pub const LONGEST: u32 = 50 * MILLISECOND;
/// The longest, in seconds.
pub const LONGEST_STEP: f32 = LONGEST as f32 / MoveTime::SECOND as f32;

/// One input, held for a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Move {
    pub end: MoveTime,
    pub duration: u32,
    pub view: ViewTime,
    /// The digest of the client's state after it. A server is told that of the last move of each message.
    pub digest: Option<u32>,
}

impl Move {
    pub fn start(&self) -> MoveTime {
        MoveTime::new(self.end.units() - u64::from(self.duration))
    }

    pub fn seconds(&self) -> f32 {
        self.duration as f32 / MoveTime::SECOND as f32
    }

    /// The view that a move of this duration is likely to have, if it comes next.
    fn expected_millis(&self, duration: u32) -> u64 {
        let passed = if self.duration == 0 { 0 } else { (duration + MILLISECOND / 2) / MILLISECOND };
        self.view.millis.wrapping_add(passed.into())
    }
}

/// Moves, oldest first, each with its input and a note of type `N`.
#[derive(Debug, Default)]
pub struct Moves<N> {
    /// With each one's part of `inputs`. Equal inputs in a row share theirs.
    list: VecDeque<(Move, N, Range<usize>)>,
    inputs: BitBuf,
    spare: BitBuf,
}

impl<N: Copy> Moves<N> {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, place: usize) -> Option<(Move, N, BitReader<'_>)> {
        self.list.get(place).map(|(each, note, input)| (*each, *note, self.inputs.slice(input.clone())))
    }

    pub fn last_input(&self) -> Option<BitReader<'_>> {
        self.list.back().map(|(.., input)| self.inputs.slice(input.clone()))
    }

    pub fn set_digest(&mut self, place: usize, digest: u32) {
        self.list[place].0.digest = Some(digest);
    }

    pub fn pop_if(&mut self, wanted: impl FnOnce(&Move) -> bool) -> Option<(Move, N, BitReader<'_>)> {
        let (first, note, input) = self.list.pop_front_if(|(first, ..)| wanted(first))?;
        Some((first, note, self.inputs.slice(input)))
    }

    pub fn push(&mut self, new: Move, note: N, input: BitReader<'_>) {
        let range = match self.list.back().filter(|(.., last)| self.inputs.slice(last.clone()).same_as(input)) {
            Some((.., last)) => last.clone(),
            None => {
                self.compact();
                let start = self.inputs.len();
                self.inputs.append(input);
                start..self.inputs.len()
            }
        };
        self.list.push_back((new, note, range));
    }

    fn compact(&mut self) {
        let unused = self.list.front().map_or(self.inputs.len(), |(.., first)| first.start);
        if unused > self.inputs.len() / 2 {
            self.spare.clear();
            self.spare.append(self.inputs.slice(unused..self.inputs.len()));
            std::mem::swap(&mut self.inputs, &mut self.spare);
            self.list.iter_mut().for_each(|(.., input)| *input = input.start - unused..input.end - unused);
        }
    }

    /// Writes the moves from `first` on. Each says only how it differs from the one before.
    pub fn write(&self, first: usize, out: &mut BitBuf) {
        let (Some((oldest, ..)), Some((newest, ..))) = (self.list.get(first), self.list.back()) else { return };
        let view = ViewTime { millis: oldest.view.millis.min(1 << 60), delay: 0 };
        out.write_sized(oldest.start().units(), 6);
        out.write_sized(view.millis, 6);
        out.write(newest.digest.unwrap_or(0).into(), 32);
        let (mut last, mut last_input) = (Move { view, ..Move::default() }, 0..0);
        for (each, _, input) in self.list.range(first..) {
            out.write_varint(zigzag(i64::from(each.duration) - i64::from(last.duration)));
            out.write_varint(zigzag(each.view.millis.wrapping_sub(last.expected_millis(each.duration)) as i64));
            out.write_varint(zigzag(i64::from(each.view.delay) - i64::from(last.view.delay)));
            if out.write_bit(*input != last_input) {
                out.write_varint(zigzag(input.len() as i64 - last_input.len() as i64));
                for change in changed_bytes(self.inputs.slice(last_input), self.inputs.slice(input.clone())) {
                    if out.write_bit(change != 0) {
                        out.write(change, 8);
                    }
                }
            }
            out.write_bit(each.end != newest.end);
            (last, last_input) = (*each, input.clone());
        }
    }
}

/// The next byte of an input, which has zeros after its end.
fn next_byte(input: &mut BitReader<'_>) -> u64 {
    input.read(input.remaining().min(8) as u32)
}

/// For each byte of an input, the bits that differ from the last input's. A stick or a mouse changes few.
fn changed_bytes<'a>(mut last: BitReader<'a>, mut new: BitReader<'a>) -> impl Iterator<Item = u64> {
    (0..new.remaining().div_ceil(8)).map(move |_| next_byte(&mut last) ^ next_byte(&mut new))
}

/// About how many bits a move with the input `new` adds to a message.
pub fn cost(last: BitReader<'_>, new: BitReader<'_>) -> usize {
    8 + if last.same_as(new) { 0 } else { changed_bytes(last, new).map(|change| if change == 0 { 1 } else { 9 }).sum() }
}

/// The most moves of one actor that wait to hear of their spawns.
pub const MAX_SPAWNING: usize = 128;

/// Writes the ends of the moves that have predicted spawns, with their tickets' numbers. Both rise.
pub fn write_spawning(spawning: impl Iterator<Item = (MoveTime, u64)>, out: &mut BitBuf) {
    let mut last = (0, 0);
    for (end, ticket) in spawning {
        out.write_bit(true);
        out.write_golomb(end.units() - last.0, 10);
        out.write_varint(ticket - last.1);
        last = (end.units(), ticket);
    }
    out.write_bit(false);
}

pub fn read_spawning(message: &mut BitReader<'_>, mut each: impl FnMut(MoveTime, u64)) {
    let (mut end, mut ticket) = (0_u64, 0_u64);
    while message.read_bit() {
        (end, ticket) = (end.saturating_add(message.read_golomb(10)), ticket.saturating_add(message.read_varint()));
        if !message.has_failed() {
            each(MoveTime::new(end), ticket);
        }
    }
}

/// Reads what [`Moves::write`] wrote.
#[derive(Debug, Default)]
pub struct MoveReader {
    input: BitBuf,
    last_input: BitBuf,
}

impl MoveReader {
    /// Fails `message` at a move that no client would make.
    pub fn read(&mut self, message: &mut BitReader<'_>, mut each: impl FnMut(Move, BitReader<'_>)) {
        let end = MoveTime::new(message.read_sized(6));
        let mut last = Move { end, view: ViewTime { millis: message.read_sized(6), delay: 0 }, ..Move::default() };
        let digest = message.read(32) as u32;
        self.input.clear();
        while last.digest.is_none() {
            let duration = i64::from(last.duration).saturating_add(unzigzag(message.read_varint()));
            let Some(duration) = u32::try_from(duration).ok().filter(|units| (SHORTEST..=LONGEST).contains(units))
            else {
                return message.fail();
            };
            let millis = last.expected_millis(duration).wrapping_add_signed(unzigzag(message.read_varint()));
            let delay = last.view.delay.wrapping_add(unzigzag(message.read_varint()) as u8);
            if message.read_bit() {
                self.read_input(message);
            }
            let digest = (!message.read_bit()).then_some(digest);
            if message.has_failed() {
                return;
            }
            last = Move { end: last.end + duration, duration, view: ViewTime { millis, delay }, digest };
            each(last, self.input.reader());
        }
    }

    fn read_input(&mut self, message: &mut BitReader<'_>) {
        let length = (self.input.len() as u64).wrapping_add_signed(unzigzag(message.read_varint()));
        if length.div_ceil(8) > message.remaining() as u64 {
            return message.fail();
        }
        std::mem::swap(&mut self.input, &mut self.last_input);
        self.input.clear();
        let mut last = self.last_input.reader();
        for _ in 0..length.div_ceil(8) {
            let change = if message.read_bit() { message.read(8) } else { 0 };
            self.input.write(next_byte(&mut last) ^ change, 8);
        }
        self.input.truncate(length as usize);
    }
}
