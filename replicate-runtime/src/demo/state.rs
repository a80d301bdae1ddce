//! The actors of a demo at one moment, and reading the records that move them on. It needs no game code.

use std::collections::BTreeMap;
use std::sync::Arc;

use replicate_core::__private::engine::{ActorId, BitBuf, Closing, Direction, END_REASONS, Origin, Snapshot};

use super::error::Fault;
use super::header::Header;
use super::properties::{self, Changes};
use crate::protocol::control::MapStamp;
use replicate_core::__private::engine::bytes::Input;

/// What an actor takes in memory besides its state, here and in the world that plays it.
const ACTOR_BYTES: usize = 512;

/// The first byte of each record.
pub mod tag {
    pub const FRAME: u8 = 0;
    pub const MAP: u8 = 1;
    pub const OPEN: u8 = 2;
    pub const UPDATE: u8 = 3;
    /// An update, with which the recording client also gains or loses the actor.
    pub const HAND_OVER: u8 = 4;
    pub const CALL: u8 = 5;
    pub const TEAR_OFF: u8 = 7;
    /// One for each of `END_REASONS`.
    pub const CLOSE: [u8; 3] = [6, 8, 9];
    pub const CLOCK: u8 = 10;
    pub const BEGIN_GROUP: u8 = 11;
    pub const END_GROUP: u8 = 12;
}

/// One actor.
#[derive(Clone, Debug)]
pub struct DemoActor {
    /// Its class's index in the header.
    pub class: usize,
    pub is_temporary: bool,
    /// Whether the client that recorded owns it.
    pub is_owned: bool,
    pub state: Snapshot,
}

/// What a record did to the state.
#[derive(Clone, Copy, Debug)]
pub enum Record {
    Map,
    Open(ActorId),
    /// The properties are in [`DemoState::changes`].
    Update {
        actor: ActorId,
        changes_hands: bool,
    },
    /// The arguments are in [`DemoState::arguments`].
    Call(ActorId, usize),
    End {
        actor: ActorId,
        closing: Closing,
    },
    /// The [`DemoState::time_shift`] has changed.
    Clock,
    Group {
        begins: bool,
    },
}

/// The records of a stretch of time, and how far they have been read. Times are microseconds.
#[derive(Debug, Default)]
pub struct Segment {
    pub bytes: Vec<u8>,
    /// The time of the last frame that was read, and at first the start.
    pub time: u64,
    pub end: u64,
    read: usize,
    /// The index part of the last id that was read.
    last_index: u32,
}

impl Segment {
    pub fn new(bytes: Vec<u8>, start: u64, end: u64) -> Self {
        Self { bytes, time: start, end, read: 0, last_index: 0 }
    }

    /// The time of the frame that is to be read next, or else the end.
    pub fn next_time(&self) -> u64 {
        let step = self.bytes.get(self.read + 1..).and_then(|rest| Input::new(rest).number().ok());
        step.map_or(self.end, |step| self.time.saturating_add(step))
    }

    /// The bytes that have yet to be read.
    pub fn unread(&self) -> usize {
        self.bytes.len() - self.read
    }
}

#[derive(Debug)]
pub struct DemoState {
    header: Arc<Header>,
    map: Option<MapStamp>,
    time_shift: i64,
    actors: BTreeMap<ActorId, DemoActor>,
    changes: Changes,
    arguments: BitBuf,
    memory: usize,
    max_memory: usize,
}

impl DemoState {
    pub fn new(header: Arc<Header>, max_memory: usize) -> Self {
        let (changes, arguments) = Default::default();
        Self { header, map: None, time_shift: 0, actors: BTreeMap::new(), changes, arguments, memory: 0, max_memory }
    }

    pub fn header(&self) -> &Arc<Header> {
        &self.header
    }

    pub fn map(&self) -> Option<&MapStamp> {
        self.map.as_ref()
    }

    /// The milliseconds by which the server's time was ahead of the demo's.
    pub fn time_shift(&self) -> i64 {
        self.time_shift
    }

    pub fn actors(&self) -> &BTreeMap<ActorId, DemoActor> {
        &self.actors
    }

    /// Those of the last opening or update.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// Those of the last call.
    pub fn arguments(&self) -> &BitBuf {
        &self.arguments
    }

    pub fn limit_memory(&mut self, bytes: usize) {
        self.max_memory = bytes;
    }

    pub fn clear(&mut self) {
        (self.map, self.time_shift, self.memory) = (None, 0, 0);
        self.actors.clear();
    }

    /// Whether the record that has just been applied leaves a player with a copy that no keyframe describes: one that
    /// is temporary, is torn off, or stays with the map.
    #[inline]
    pub fn leaves_loose_copy(&self, record: Record) -> bool {
        match record {
            Record::Open(actor) => self.actors[&actor].is_temporary,
            Record::End { actor, closing } => closing == Closing::TornOff || actor.origin() == Origin::Placed,
            _ => false,
        }
    }

    /// Applies the next record, unless the segment has no more up to the time `until`.
    #[inline]
    pub fn step(&mut self, segment: &mut Segment, until: u64) -> Result<Option<Record>, Fault> {
        let mut input = Input::new(&segment.bytes[segment.read..]);
        while let Ok(tag) = input.byte() {
            if tag != tag::FRAME {
                let record = self.read(tag, &mut input, &mut segment.last_index)?;
                segment.read = segment.bytes.len() - input.remaining();
                return Ok(Some(record));
            }
            let time = segment.time.checked_add(input.number()?).filter(|&time| time <= segment.end);
            let time = time.ok_or("a frame is later than its chunk")?;
            if time > until {
                break;
            }
            (segment.time, segment.last_index, segment.read) = (time, 0, segment.bytes.len() - input.remaining());
        }
        Ok(None)
    }

    #[inline]
    fn read(&mut self, tag: u8, input: &mut Input<'_>, last_index: &mut u32) -> Result<Record, Fault> {
        const ABSENT: &str = "a record is about an actor that is not open";
        match tag {
            tag::MAP => {
                self.map = Some(MapStamp { name: input.text()?, digest: input.number()?, epoch: input.small()? });
                return Ok(Record::Map);
            }
            tag::BEGIN_GROUP | tag::END_GROUP => return Ok(Record::Group { begins: tag == tag::BEGIN_GROUP }),
            tag::CLOCK => {
                self.time_shift = input.signed()?;
                return Ok(Record::Clock);
            }
            _ => {}
        }
        *last_index = last_index.wrapping_add(input.signed()? as u32);
        let actor = ActorId::from_bits(u64::from(input.small::<u32>()?.rotate_right(2)) << 32 | u64::from(*last_index));
        match tag {
            tag::OPEN => self.open(actor, input),
            tag::UPDATE | tag::HAND_OVER => {
                let (stored, changes_hands) = (self.actors.get_mut(&actor).ok_or(ABSENT)?, tag == tag::HAND_OVER);
                stored.is_owned ^= changes_hands;
                self.changes.read(&self.header.classes[stored.class].layout, &mut stored.state, input)?;
                self.charge(self.changes.growth())?;
                Ok(Record::Update { actor, changes_hands })
            }
            tag::CALL => {
                let (class, call) = (self.actors.get(&actor).ok_or(ABSENT)?.class, input.small::<usize>()?);
                let function = self.header.classes[class].schema.calls.get(call);
                function.filter(|call| call.direction != Direction::Server).ok_or("a call is of no client function")?;
                input.bits(&mut self.arguments)?;
                Ok(Record::Call(actor, call))
            }
            _ => {
                let closed = tag::CLOSE
                    .into_iter()
                    .zip(END_REASONS)
                    .find(|&(code, _)| code == tag)
                    .map(|(_, reason)| Closing::Gone(reason));
                let closing = closed
                    .or((tag == tag::TEAR_OFF).then_some(Closing::TornOff))
                    .ok_or("a record is of no known kind")?;
                let stored = self.actors.remove(&actor).ok_or(ABSENT)?;
                self.memory -= ACTOR_BYTES + properties::weight(&stored.state);
                Ok(Record::End { actor, closing })
            }
        }
    }

    fn open(&mut self, actor: ActorId, input: &mut Input<'_>) -> Result<Record, Fault> {
        if matches!(actor.origin(), Origin::None | Origin::Client) || self.actors.contains_key(&actor) {
            return Err("an actor is opened twice, or under an id that no server gives".into());
        }
        let (class, flags) = (input.small::<usize>()?, input.byte()?);
        let recorded = self.header.classes.get(class).ok_or("an actor is of no class")?;
        let mut state = recorded.default.clone();
        self.changes.read(&recorded.layout, &mut state, input)?;
        self.charge((ACTOR_BYTES + properties::weight(&state)) as isize)?;
        self.actors.insert(actor, DemoActor { class, is_temporary: flags & 1 != 0, is_owned: flags & 2 != 0, state });
        Ok(Record::Open(actor))
    }

    #[inline]
    fn charge(&mut self, bytes: isize) -> Result<(), Fault> {
        self.memory = self.memory.saturating_add_signed(bytes);
        if self.memory > self.max_memory { Err(Fault::OverMemory(self.max_memory)) } else { Ok(()) }
    }
}
