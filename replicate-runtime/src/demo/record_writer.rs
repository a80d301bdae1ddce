//! Turns what happens to actors into records.

use std::borrow::Cow;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::__private::engine::builtin::Expiry;
use replicate_core::__private::engine::{ActorId, BitReader, Closing, END_REASONS, Flags, Slot, Snapshot};
use rustc_hash::FxHashMap;

use super::bytes::{Put, code_of};
use super::header::Header;
use super::properties;
use super::state::{DemoActor, DemoState, Segment, tag};
use crate::protocol::control::MapStamp;

const MAX_CLOCK_ERROR_MS: u64 = 20;

/// A time as a demo counts it.
pub fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

/// The segment that is being written. A frame is begun only once it has a record.
#[derive(Debug, Default)]
struct OpenSegment {
    bytes: Vec<u8>,
    start: u64,
    now: u64,
    last_frame: Option<u64>,
    last_index: u32,
}

impl OpenSegment {
    #[inline]
    fn begin(&mut self, tag: u8) -> &mut Vec<u8> {
        if self.last_frame != Some(self.now) {
            self.bytes.push(tag::FRAME);
            self.bytes.number(self.now - self.last_frame.replace(self.now).unwrap_or(self.start));
            self.last_index = 0;
        }
        self.bytes.push(tag);
        &mut self.bytes
    }

    #[inline]
    fn about(&mut self, tag: u8, actor: ActorId) -> &mut Vec<u8> {
        self.begin(tag);
        let (index, rest) = (actor.bits() as u32, (actor.bits() >> 32) as u32);
        self.bytes.signed((index.wrapping_sub(mem::replace(&mut self.last_index, index)) as i32).into());
        self.bytes.number(rest.rotate_left(2).into());
        &mut self.bytes
    }

    fn map(&mut self, map: &MapStamp) {
        let out = self.begin(tag::MAP);
        out.text(&map.name);
        out.number(map.digest);
        out.number(map.epoch.into());
    }

    fn open(&mut self, header: &Header, actor: ActorId, stored: &DemoActor, changed: &mut Vec<usize>) {
        let (class, out) = (&header.classes[stored.class], self.about(tag::OPEN, actor));
        out.count(stored.class);
        out.push(u8::from(stored.is_temporary) | u8::from(stored.is_owned) << 1);
        changed.clear();
        changed.extend(properties::differing(&class.layout, &class.default, &stored.state));
        properties::write(&class.layout, changed, &class.default, &stored.state, out);
    }
}

/// The records that build a state from nothing.
pub fn keyframe(state: &DemoState) -> Vec<u8> {
    let (mut segment, mut changed) = (OpenSegment::default(), Vec::new());
    segment.begin(tag::CLOCK).signed(state.time_shift());
    state.map().iter().for_each(|map| segment.map(map));
    state.actors().iter().for_each(|(&actor, stored)| segment.open(state.header(), actor, stored, &mut changed));
    segment.bytes
}

/// Writes records. What it is told of an actor that is not open is left out.
#[derive(Debug)]
pub struct RecordWriter {
    header: Arc<Header>,
    /// Each open actor, as the records so far leave it.
    written: FxHashMap<ActorId, DemoActor>,
    segment: OpenSegment,
    changed: Vec<usize>,
    /// The world's time when the records' is zero.
    origin: Duration,
    /// The milliseconds by which the server's time is ahead of the records', as last written.
    time_shift: Option<i64>,
}

impl RecordWriter {
    pub fn new(header: Arc<Header>) -> Self {
        Self {
            header,
            written: FxHashMap::default(),
            segment: OpenSegment::default(),
            changed: Vec::new(),
            origin: Duration::ZERO,
            time_shift: None,
        }
    }

    /// Says what time it is in the world that is recorded, at the start of the records.
    pub fn set_origin(&mut self, origin: Duration) {
        self.origin = origin;
    }

    /// Sets the time of the records that follow. It never goes back.
    pub fn set_time(&mut self, now: Duration) {
        self.segment.now = micros(now);
    }

    /// The time and the bytes that the segment in hand has so far.
    pub fn pending(&self) -> (Duration, usize) {
        (Duration::from_micros(self.segment.now - self.segment.start), self.segment.bytes.len())
    }

    /// Ends the segment in hand, and starts another.
    pub fn take(&mut self) -> Segment {
        let (now, bytes) = (self.segment.now, Vec::with_capacity(self.segment.bytes.len().min(1 << 20)));
        let segment = mem::replace(&mut self.segment, OpenSegment { bytes, start: now, now, ..OpenSegment::default() });
        Segment::new(segment.bytes, segment.start, now)
    }

    pub fn is_open(&self, actor: ActorId) -> bool {
        self.written.contains_key(&actor)
    }

    pub fn map(&mut self, map: &MapStamp) {
        self.segment.map(map);
    }

    pub fn open(&mut self, actor: &Slot, is_owned: bool, mut state: Snapshot) {
        let (class, is_temporary) = (actor.class_id.as_usize(), actor.flags.has(Flags::NET_TEMPORARY));
        let layout = &actor.class.layout;
        state.set_words(&layout.properties[layout.expiry()], &self.expiry_of(actor).to_lanes());
        let stored = DemoActor { class, is_temporary, is_owned, state };
        self.segment.open(&self.header, actor.id, &stored, &mut self.changed);
        self.written.insert(actor.id, stored);
    }

    fn expiry_of(&self, actor: &Slot) -> Expiry {
        actor.extra().expiry.shifted(self.origin, Duration::ZERO)
    }

    /// Writes the properties that are `wanted` and differ from what was last written.
    #[inline]
    pub fn update(&mut self, actor: &Slot, is_owned: bool, state: &Snapshot, wanted: impl Fn(usize) -> bool) {
        let expiry = self.expiry_of(actor).to_lanes();
        let Some(stored) = self.written.get_mut(&actor.id) else { return };
        let (layout, mut state) = (&actor.class.layout, Cow::Borrowed(state));
        let ending = layout.expiry();
        self.changed.clear();
        self.changed.extend(
            properties::differing(layout, &stored.state, &state)
                .filter(|&property| property != ending && wanted(property)),
        );
        if !stored.state.has_words(&layout.properties[ending], &expiry) {
            state.to_mut().set_words(&layout.properties[ending], &expiry);
            self.changed.insert(self.changed.partition_point(|&property| property < ending), ending);
        }
        let changes_hands = mem::replace(&mut stored.is_owned, is_owned) != is_owned;
        if changes_hands || !self.changed.is_empty() {
            let out = self.segment.about(if changes_hands { tag::HAND_OVER } else { tag::UPDATE }, actor.id);
            properties::write(layout, &self.changed, &stored.state, &state, out);
            self.changed.iter().for_each(|&property| stored.state.copy_property(&state, &layout.properties[property]));
        }
    }

    /// Writes what a client's copy has received, opening it if it is new.
    pub fn received(&mut self, actor: &Slot, state: &Snapshot, wanted: impl Fn(usize) -> bool) {
        if self.is_open(actor.id) {
            self.update(actor, actor.connection.is_some(), state, wanted);
        } else {
            self.open(actor, actor.connection.is_some(), state.clone());
        }
    }

    pub fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>) {
        if self.is_open(actor) {
            let out = self.segment.about(tag::CALL, actor);
            out.count(call);
            out.bits(arguments);
        }
    }

    pub fn end(&mut self, actor: ActorId, closing: Closing) {
        if self.written.remove(&actor).is_some() {
            let tag = match closing {
                Closing::TornOff => tag::TEAR_OFF,
                Closing::Gone(reason) => tag::CLOSE[usize::from(code_of(reason, &END_REASONS))],
            };
            self.segment.about(tag, actor);
        }
    }

    pub fn group(&mut self, begins: bool) {
        self.segment.begin(if begins { tag::BEGIN_GROUP } else { tag::END_GROUP });
    }

    /// Writes the server's time, ahead of the first actor that may go by it.
    #[inline]
    pub fn start_clock(&mut self, server_time: f64) {
        if self.time_shift.is_none() {
            self.write_clock(self.shift_to(server_time));
        }
    }

    /// Writes it again, if a client's estimate has strayed from what was written.
    pub fn correct_clock(&mut self, server_time: f64) {
        let shift = self.shift_to(server_time);
        if self.time_shift.is_some_and(|written| written.abs_diff(shift) > MAX_CLOCK_ERROR_MS) {
            self.write_clock(shift);
        }
    }

    fn shift_to(&self, server_time: f64) -> i64 {
        (server_time * 1e3 - self.segment.now as f64 / 1e3).round() as i64
    }

    fn write_clock(&mut self, shift: i64) {
        self.time_shift = Some(shift);
        self.segment.begin(tag::CLOCK).signed(shift);
    }
}
