//! Applies a demo's records to a client's world.

use std::time::Duration;

use replicate_core::__private::engine::{
    ActorId, CORRECTION, Closing, Engine, Flags, PendingUpdate, PropertyValue, Replica, SlotIndex, Snapshot,
    ValueLimits, WorldFull, builtin, changes_with_age, nth_connection,
};
use replicate_core::{Classes, EndReason, Map, World};

use super::header::Header;
use super::matching::{self, Pairing};
use super::state::{DemoActor, DemoState, Record};
use super::{DemoError, PlaybackConfig, Unmatched};
use crate::protocol::control::MapStamp;

/// A demo can name any number of maps.
const MAX_MAPS_REPORTED: usize = 64;

#[derive(Debug)]
pub struct DemoPlayer {
    world: World,
    unmatched: Vec<Unmatched>,
    maps_reported: usize,
    config: PlaybackConfig,
    /// By recorded class.
    pairings: Vec<Option<Pairing>>,
    /// By the game's class.
    defaults: Vec<Snapshot>,
    /// The last map that was entered, so that a seek need not ask for it again.
    map: Option<Map>,
    /// Memory for sorting an update's properties.
    order: Vec<(usize, usize)>,
}

impl DemoPlayer {
    pub fn new(classes: Classes, config: PlaybackConfig, header: &Header) -> Result<Self, DemoError> {
        let mut world = Replica::new_world(classes, config.bounds().values, config.bounds().world_bytes)?;
        world.replica().admit(nth_connection(0));
        let (pairings, unmatched) = matching::pair(header, &world);
        let defaults = world.classes().map(|(_, default)| default.clone()).collect();
        Ok(Self { world, unmatched, maps_reported: 0, config, pairings, defaults, map: None, order: Vec::new() })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub fn unmatched(&self) -> &[Unmatched] {
        &self.unmatched
    }

    /// Follows a record that has just been applied to `state`.
    pub fn apply(&mut self, record: Record, state: &DemoState) -> Result<(), DemoError> {
        match record {
            Record::Map => state.map().iter().for_each(|stamp| self.enter(stamp)),
            Record::Open(actor) => self.open(actor, &state.actors()[&actor], state.header())?,
            Record::Update { actor, changes_hands } => {
                // A temporary copy moves by itself. Its updates are there for seeking.
                let stored = &state.actors()[&actor];
                if let Some(slot) = self.slot_of(actor).filter(|_| !stored.is_temporary)
                    && let Some(pairing) = &self.pairings[stored.class]
                {
                    let recorded = state.changes().properties().iter().copied();
                    let mut update = self.world.replica().update(slot);
                    fill(&mut update, recorded, (stored, pairing), &self.config.bounds().values, &mut self.order);
                    update.finish(changes_hands.then_some(stored.is_owned)).map_err(|WorldFull| self.too_large())?;
                }
            }
            Record::Call(actor, recorded) => {
                let limits = &self.config.bounds().values;
                if let Some(slot) = self.slot_of(actor)
                    && let Some(pairing) = &self.pairings[state.actors()[&actor].class]
                    && let Some((call, arguments)) = pairing.migration.call(recorded, state.arguments(), limits)
                    // Nobody predicts in a demo.
                    && pairing.class.calls[call].spec.name != CORRECTION
                {
                    self.world.run_call(slot, call, arguments.reader(), None);
                }
            }
            Record::End { actor, closing } => match (self.slot_of(actor), closing) {
                (Some(slot), Closing::TornOff) => self.world.replica().tear_off(slot),
                (Some(slot), Closing::Gone(reason)) => self.world.replica().close(slot, reason),
                (None, _) => {}
            },
            Record::Clock => self.world.set_time_shift(state.time_shift()),
            Record::Group { begins } => self.world.replica().group(begins),
        }
        Ok(())
    }

    /// Replaces all that came from the demo with `state`, as a client that joined just then would get it. Temporary
    /// actors are left out, since only their openings give them their right course and life.
    pub fn reset(&mut self, state: &DemoState, moved_at: impl Fn(ActorId) -> Duration) -> Result<(), DemoError> {
        self.world.replica().clear();
        self.world.set_time_shift(state.time_shift());
        state.map().iter().for_each(|stamp| self.enter(stamp));
        state.actors().iter().filter(|(_, stored)| !stored.is_temporary).try_for_each(|(&actor, stored)| {
            self.world.replica().date_updates(moved_at(actor).as_millis() as u64);
            self.open(actor, stored, state.header())
        })
    }

    /// How long a world has to play before it draws as if it always had.
    pub fn lead_in(&self) -> Duration {
        self.world.smoothing_memory()
    }

    /// Whether an actor's copy changes with its age, which its recorded state does not tell.
    pub fn runs_by_itself(&self, stored: &DemoActor, header: &Header) -> bool {
        let Some(pairing) = &self.pairings[stored.class] else { return false };
        let layout = &header.classes[stored.class].layout;
        stored.is_temporary || changes_with_age(pairing.class, layout.movement.restore(stored.state.words()).1)
    }

    fn too_large(&self) -> DemoError {
        DemoError::TooLarge(self.config.bounds().world_bytes)
    }

    /// Throws away the calls that game code has sent.
    pub fn discard_calls(&mut self) {
        let outbox = self.world.outbox();
        outbox.calls.clear();
        outbox.arguments.clear();
        self.world.replica().abandon_requests();
    }

    fn slot_of(&self, actor: ActorId) -> Option<SlotIndex> {
        self.world.slots().find(actor).filter(|&slot| self.world.received(slot, actor).is_some())
    }

    fn enter(&mut self, stamp: &MapStamp) {
        let name = &stamp.name;
        let found = self.map.take().filter(|map| map.name() == name).or_else(|| self.config.find_map(name));
        let flaw = match &found {
            None => Some(Unmatched::MapMissing(name.clone())),
            Some(map) => (MapStamp::of(map, 0).digest != stamp.digest).then(|| Unmatched::MapChanged(name.clone())),
        };
        if let Some(flaw) = flaw.filter(|flaw| self.maps_reported < MAX_MAPS_REPORTED && !self.unmatched.contains(flaw))
        {
            self.maps_reported += 1;
            self.unmatched.push(flaw);
        }
        self.map.clone_from(&found);
        self.world.load_map(found.unwrap_or_else(|| Map::new(name)), stamp.epoch);
    }

    fn open(&mut self, actor: ActorId, stored: &DemoActor, header: &Header) -> Result<(), DemoError> {
        let pairing = self.pairings[stored.class].as_ref();
        // The map may have changed, and have another actor in this one's place.
        if let Some(slot) = self.world.slots().find(actor) {
            let other = &self.world.slots()[slot];
            if !other.flags.has(Flags::KEPT) || pairing.is_none_or(|pairing| pairing.id != other.class_id) {
                self.world.force_destroy(slot, EndReason::OutOfSight);
                // It has to be gone by now.
                self.world.replica().group(false);
            }
        }
        let Some(pairing) = pairing else { return Ok(()) };
        let recorded = 0..header.classes[stored.class].layout.properties.len();
        let default = &self.defaults[pairing.id.as_usize()];
        if let Ok(mut update) = self.world.replica().open(actor, pairing.id, default, stored.is_temporary) {
            fill(&mut update, recorded, (stored, pairing), &self.config.bounds().values, &mut self.order);
            update.finish(Some(stored.is_owned)).map_err(|WorldFull| self.too_large())?;
        }
        Ok(())
    }
}

/// Gives the game's properties the values of some recorded ones, at the precisions that the class has now.
fn fill(
    update: &mut PendingUpdate<'_>,
    recorded: impl Iterator<Item = usize>,
    (stored, pairing): (&DemoActor, &Pairing),
    limits: &ValueLimits,
    order: &mut Vec<(usize, usize)>,
) {
    pairing.migration.carry(recorded, (&stored.state, limits), order, |index, value| match value {
        PropertyValue::Words(mut words) => {
            if index == pairing.class.layout.first_trailing() {
                words[0] = builtin::for_playback(words[0]);
            }
            update.set_words(index, &words);
        }
        PropertyValue::Blob(bits) => update.set_blob(index, bits.reader()),
        PropertyValue::List(elements) => update.set_list(index, &elements),
    });
}
