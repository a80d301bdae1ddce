//! Acts a demo's records out in a client's world.

use std::time::Duration;

use replicate_core::__private::engine::receiving::{self, Receipt, WorldFull};
use replicate_core::__private::engine::{
    ActorId, Flags, LinkState, PropertyValue, Snapshot, ValueLimits, motion, nth_connection, recording, sending,
};
use replicate_core::{Classes, Map, World};

use super::header::Header;
use super::matching::{self, Pairing};
use super::scene::{Figure, Record, Scene};
use super::{DemoError, PlaybackConfig, Unmatched};
use crate::protocol::control::MapStamp;

/// A demo can name any number of maps.
const MOST_MAPS_REPORTED: usize = 64;

#[derive(Debug)]
pub struct Stage {
    pub world: World,
    pub unmatched: Vec<Unmatched>,
    maps_reported: usize,
    config: PlaybackConfig,
    /// By recorded class.
    pairings: Vec<Option<Pairing>>,
    /// By the game's class.
    defaults: Vec<Snapshot>,
    /// The last map that was entered, so that a seek need not ask for it again.
    map: Option<Map>,
    /// The properties of the update in hand: the game's, and the recorded one.
    properties: Vec<(usize, usize)>,
}

impl Stage {
    pub fn new(classes: Classes, config: PlaybackConfig, header: &Header) -> Result<Self, DemoError> {
        let mut world = receiving::new_world(classes, config.limits.values, config.limits.world_bytes)?;
        let players = sending::players(&mut world);
        (players.own_id, players.server) = (Some(nth_connection(0)), LinkState { is_up: true, is_saturated: false });
        let (pairings, unmatched) = matching::pair(header, &world);
        let defaults = sending::classes(&world).map(|(_, default)| default.clone()).collect();
        Ok(Self { world, unmatched, maps_reported: 0, config, pairings, defaults, map: None, properties: Vec::new() })
    }

    /// Follows a record that has just been applied to `scene`.
    pub fn act(&mut self, record: Record, scene: &Scene) -> Result<(), DemoError> {
        match record {
            Record::Map => scene.map.iter().for_each(|stamp| self.enter(stamp)),
            Record::Open(actor) => self.open(actor, &scene.actors[&actor], &scene.header)?,
            Record::Update { actor, changes_hands } => {
                // A temporary copy moves by itself. Its updates are there for seeking.
                let figure = &scene.actors[&actor];
                if let Some(slot) = self.slot_of(actor).filter(|_| !figure.is_temporary)
                    && let Some(pairing) = &self.pairings[figure.class as usize]
                {
                    pick(pairing, scene.changes.properties.iter().copied(), &mut self.properties);
                    let mut receipt = receiving::update(&mut self.world, slot);
                    fill(&mut receipt, &self.properties, figure, pairing, &self.config.limits.values);
                    receipt.finish(changes_hands.then_some(figure.is_owned)).map_err(|WorldFull| self.too_large())?;
                }
            }
            Record::Call(actor, recorded) => {
                if let Some(slot) = self.slot_of(actor)
                    && let Some(pairing) = &self.pairings[scene.actors[&actor].class as usize]
                    && let Some((call, arguments)) = pairing.migration.call(recorded, &scene.arguments, &self.config.limits.values)
                    // Nobody predicts in a demo.
                    && pairing.class.calls[call].spec.name != motion::CORRECTION
                {
                    sending::run_call(&mut self.world, slot, call, arguments.reader(), None);
                }
            }
            Record::End { actor, is_torn_off } => match self.slot_of(actor) {
                Some(slot) if is_torn_off => receiving::tear_off(&mut self.world, slot),
                Some(slot) => receiving::close(&mut self.world, slot),
                None => {}
            },
        }
        Ok(())
    }

    /// Replaces all that came from the demo with `scene`, as a client that joined just then would get it. Temporary
    /// actors are left out, since only their openings give them their right course and life.
    pub fn reset(&mut self, scene: &Scene, moved_at: impl Fn(ActorId) -> Duration) -> Result<(), DemoError> {
        recording::clear(&mut self.world);
        scene.map.iter().for_each(|stamp| self.enter(stamp));
        scene.actors.iter().filter(|(_, figure)| !figure.is_temporary).try_for_each(|(&actor, figure)| {
            motion::date_updates(&mut self.world, moved_at(actor).as_millis() as u64);
            self.open(actor, figure, &scene.header)
        })
    }

    /// How long a world has to play before it draws as if it always had.
    pub fn lead_in(&self) -> Duration {
        motion::smoothing_memory(&self.world)
    }

    /// Whether an actor's copy changes with its age, which its recorded state does not tell.
    pub fn runs_by_itself(&self, figure: &Figure, header: &Header) -> bool {
        let Some(pairing) = &self.pairings[figure.class as usize] else { return false };
        let layout = &header.classes[figure.class as usize].layout;
        figure.is_temporary || motion::changes_with_age(pairing.class, layout.movement.restore(&figure.state.words).1)
    }

    fn too_large(&self) -> DemoError {
        DemoError::TooLarge(self.config.limits.world_bytes)
    }

    /// Throws away the calls that game code has sent.
    pub fn discard_calls(&mut self) {
        let outbox = sending::outbox(&mut self.world);
        outbox.calls.clear();
        outbox.arguments.clear();
    }

    fn slot_of(&self, actor: ActorId) -> Option<u32> {
        sending::slots(&self.world).find(actor).filter(|&slot| receiving::received(&self.world, slot, actor).is_some())
    }

    fn enter(&mut self, stamp: &MapStamp) {
        let name = &stamp.name;
        let found = self.map.take().filter(|map| map.name() == name).or_else(|| self.config.find_map(name));
        let flaw = match &found {
            None => Some(Unmatched::MapMissing(name.clone())),
            Some(map) => (MapStamp::of(map, 0).digest != stamp.digest).then(|| Unmatched::MapChanged(name.clone())),
        };
        if let Some(flaw) =
            flaw.filter(|flaw| self.maps_reported < MOST_MAPS_REPORTED && !self.unmatched.contains(flaw))
        {
            self.maps_reported += 1;
            self.unmatched.push(flaw);
        }
        self.map.clone_from(&found);
        receiving::load_map(&mut self.world, found.unwrap_or_else(|| Map::new(name)), stamp.epoch);
    }

    fn open(&mut self, actor: ActorId, figure: &Figure, header: &Header) -> Result<(), DemoError> {
        let pairing = self.pairings[figure.class as usize].as_ref();
        // The map may have changed, and have another actor in this one's place.
        if let Some(slot) = sending::slots(&self.world).find(actor) {
            let other = &sending::slots(&self.world)[slot];
            if !other.flags.has(Flags::KEPT) || pairing.is_none_or(|pairing| pairing.id != other.class_id) {
                recording::destroy(&mut self.world, slot);
            }
        }
        let Some(pairing) = pairing else { return Ok(()) };
        pick(pairing, 0..header.classes[figure.class as usize].layout.properties.len(), &mut self.properties);
        let default = &self.defaults[pairing.id as usize];
        if let Ok(mut receipt) = receiving::open(&mut self.world, actor, pairing.id, default, figure.is_temporary) {
            fill(&mut receipt, &self.properties, figure, pairing, &self.config.limits.values);
            receipt.finish(Some(figure.is_owned)).map_err(|WorldFull| self.too_large())?;
        }
        Ok(())
    }
}

/// Finds the game's properties for these recorded ones, in the game's order.
fn pick(pairing: &Pairing, recorded: impl Iterator<Item = usize>, properties: &mut Vec<(usize, usize)>) {
    properties.clear();
    properties.extend(recorded.filter_map(|old| Some((pairing.migration.property(old)?, old))));
    properties.sort_unstable();
}

/// Gives the game's properties their recorded values, at the precisions that the class has now.
fn fill(
    receipt: &mut Receipt<'_>,
    properties: &[(usize, usize)],
    figure: &Figure,
    pairing: &Pairing,
    limits: &ValueLimits,
) {
    for &(index, recorded) in properties {
        match pairing.migration.value(recorded, &figure.state, limits) {
            PropertyValue::Words([status, ..]) if index == pairing.class.layout.first_trailing() => {
                receipt.set_words(index, &[recording::status_for_playback(status)]);
            }
            PropertyValue::Words(words) => receipt.set_words(index, &words),
            PropertyValue::Blob(bits) => receipt.set_blob(index, bits.reader()),
            PropertyValue::List(elements) => receipt.set_list(index, &elements),
        }
    }
}
