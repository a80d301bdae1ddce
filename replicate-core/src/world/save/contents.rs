//! A save that has been read and checked, but for the values of its fields.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::classes::SavedClass;
use super::file::MAX_ACTORS;
use super::record::{Record, connection};
use super::report::{SaveError, SaveReport};
use crate::class::Flags;
use crate::id::{ActorId, Origin};
use crate::role::ConnectionId;
use crate::schema::bytes::{Input, Malformed};
use crate::serde_bridge::{FORMAT, Guard};
use crate::wire::{BitBuf, BitReader};
use crate::world::World;

/// No time or count gets so far, so sums of them cannot overflow.
const MAX_NUMBER: u64 = 1 << 50;
/// The memory that a save's values may take for each of its bytes, and at least.
const MEMORY_PER_BYTE: usize = 256;
const MIN_MEMORY: usize = 64 << 20;

/// What only the save of a whole world has.
pub(super) struct Whole<'a> {
    pub map: String,
    pub epoch: u32,
    /// Each placed actor's class among the save's, and its mark.
    pub placements: Vec<(usize, [u32; 4])>,
    pub first_generation: u32,
    pub generations: Vec<u32>,
    pub admitted: u64,
    pub connections: Vec<ConnectionId>,
    pub annex: &'a [u8],
}

pub(super) struct Contents<'a> {
    /// The server's milliseconds.
    pub time: i64,
    pub last_timer: u64,
    pub classes: Vec<SavedClass>,
    pub world: Option<Whole<'a>>,
    /// Each with the part of `bits` that its fields take.
    pub actors: Vec<(Record, Range<usize>)>,
    pub bits: BitBuf,
    pub guard: Guard,
}

fn number(input: &mut Input<'_>) -> Result<u64, Malformed> {
    Some(input.number()?).filter(|&number| number < MAX_NUMBER).ok_or("a number is too large")
}

/// The next of an actor's fields, unless that could not be written.
pub(super) fn next_value<'a>(fields: &mut BitReader<'a>) -> Option<BitReader<'a>> {
    let length = fields.read_bit().then(|| fields.read_golomb(5))?;
    Some(fields.take(length))
}

impl<'a> Whole<'a> {
    fn read(input: &mut Input<'a>, classes: usize) -> Result<Self, Malformed> {
        let placement = |input: &mut Input<'a>| {
            let class = Some(input.small()?).filter(|&class| class < classes).ok_or("a placed actor is of no class")?;
            Ok((class, [input.signed()?, input.signed()?, input.signed()?, input.signed()?].map(|word| word as u32)))
        };
        Ok(Self {
            map: input.text()?,
            epoch: input.small()?,
            placements: input.list(placement)?,
            first_generation: input.small()?,
            generations: input.list(Input::small)?,
            admitted: number(input)?,
            connections: input.list(|input| number(input).map(connection))?,
            annex: input.small().and_then(|length| input.take(length))?,
        })
    }
}

impl<'a> Contents<'a> {
    pub fn read(payload: &'a [u8], world: &World, report: &mut SaveReport) -> Result<Self, SaveError> {
        let memory = payload.len().saturating_mul(MEMORY_PER_BYTE).max(MIN_MEMORY);
        let mut contents = Self::read_head(&mut Input::new(payload), world, memory).map_err(SaveError::Damaged)?;
        let (mut input, mut counts) = (contents.bits.reader(), vec![0; contents.classes.len()]);
        while input.remaining() > 0 && contents.actors.len() <= MAX_ACTORS {
            let record = Record::read(&mut input, &mut contents.guard).filter(|record| record.class < counts.len());
            let (record, start) = (record.ok_or(SaveError::Damaged("an actor is malformed"))?, input.range().start);
            contents.classes[record.class].fields.iter().for_each(|_| _ = next_value(&mut input));
            if input.has_failed() {
                return Err(SaveError::Damaged("an actor's fields are malformed"));
            }
            counts[record.class] += 1;
            contents.actors.push((record, start..input.range().start));
        }
        let [slots, players] =
            contents.world.as_ref().map_or([0; 2], |whole| [whole.generations.len(), whole.connections.len()]);
        if contents.actors.len().max(slots).max(players) > MAX_ACTORS {
            return Err(SaveError::TooLarge);
        }
        contents.check().map_err(SaveError::Damaged)?;
        contents.classes.iter().zip(counts).for_each(|(class, count)| class.report(count, report));
        Ok(contents)
    }

    fn read_head(input: &mut Input<'a>, world: &World, memory: usize) -> Result<Self, Malformed> {
        let (is_world, reads_serde) = (input.flag()?, input.text()? == FORMAT);
        let (time, last_timer) = (number(input)? as i64, number(input)?);
        let classes = input.list(|input| SavedClass::read(input, world, reads_serde))?;
        let (whole, mut bits) = (is_world.then(|| Whole::read(input, classes.len())).transpose()?, BitBuf::default());
        input.bits(&mut bits)?;
        Ok(Self {
            time,
            last_timer,
            classes,
            world: whole,
            actors: Vec::new(),
            bits,
            guard: Guard { memory, ..world.limits.guard() },
        })
    }

    /// Checks how the actors stand to each other.
    fn check(&self) -> Result<(), Malformed> {
        let records = || self.actors.iter().map(|(record, _)| record);
        let places: FxHashMap<_, _> = records().map(|record| record.id).zip(0..).collect();
        if places.len() < self.actors.len() || self.world.is_none() && places.is_empty() {
            return Err("two actors have one id, or an export has none");
        }
        let is_known = |id: ActorId| match (id.origin(), &self.world) {
            (Origin::None | Origin::Client, _) => false,
            (_, None) => true,
            (Origin::Server, Some(whole)) => {
                (id.index() as usize) < whole.generations.len() || id.prediction().is_some()
            }
            (Origin::Placed, Some(whole)) => {
                (id.index() as usize) < whole.placements.len()
                    && id == ActorId::new(Origin::Placed, whole.epoch, id.index())
            }
        };
        if !records().all(|record| is_known(record.id)) {
            return Err("an actor has an id that its world never gave out");
        }
        for (record, unusual) in records().filter_map(|record| Some((record, record.unusual.as_deref()?))) {
            let (class, is_player) =
                (&self.classes[record.class], Flags::from_bits_retain(unusual.flags_set).has(Flags::PLAYER));
            let is_listed = |number| {
                self.world.as_ref().is_some_and(|whole| whole.connections.binary_search(&connection(number)).is_ok())
            };
            if is_player && (self.world.is_none() || record.owner != ActorId::NONE)
                || unusual.connection.is_some_and(|number| !is_player || !is_listed(number))
            {
                return Err("a controller is not a player's");
            }
            let conditions = unusual.lost_rules.iter().filter_map(|(rule, _)| *rule);
            if unusual.timers.iter().any(|timer| timer.0 as usize >= class.timers.len())
                || conditions.into_iter().any(|(place, _)| place as usize >= class.conditions.len())
            {
                return Err("an actor has a timer or a condition that its class lacks");
            }
        }
        let above = |link: fn(&Record) -> ActorId| {
            records().map(|record| places.get(&link(record)).copied()).collect::<Vec<_>>()
        };
        if has_cycle(&above(|record| record.owner)) || has_cycle(&above(Record::carrier)) {
            return Err("an actor owns or carries itself");
        }
        Ok(())
    }
}

/// Whether any walk from a place to the one above it comes back on itself.
fn has_cycle(above: &[Option<usize>]) -> bool {
    let mut walks = vec![None; above.len()];
    (0..above.len()).any(|walk| {
        let met = std::iter::successors(Some(walk), |&place| above[place]).find_map(|place| {
            let earlier = walks[place];
            walks[place].get_or_insert(walk);
            earlier
        });
        met == Some(walk)
    })
}
