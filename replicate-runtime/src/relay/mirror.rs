//! Poses the actors of the spectators' world as the game had them.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use replicate_core::__private::engine::{
    ActorId, ClassId, Closing, Direction, Engine, Flags, Mirror, Origin, SlotIndex, Target,
};
use replicate_core::{ConnectionId, EndReason, World};
use rustc_hash::FxHashMap;

use crate::demo::state::{DemoActor, DemoState, Record};

/// A temporary actor arrives already closed. It stays this long, for spectators whose budget cannot take it at once.
const TEMPORARY_STAY: Duration = Duration::from_millis(250);
/// An actor that has gone keeps its slot for this long, so that one which comes straight back is not in two at once.
const SLOT_STAY: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Mirrored {
    slot: SlotIndex,
    /// When the game closed it, and why.
    ended: Option<(Duration, EndReason)>,
}

#[derive(Debug, Default)]
pub struct MirroredActors {
    primary: Option<ConnectionId>,
    all: FxHashMap<ActorId, Mirrored>,
    /// Those that the relay owns in the game. They are kept to the primary spectator, owner-only fields and all.
    private: BTreeSet<ActorId>,
    /// Those that have ended, with when. A closing waits for the next tick, so that it follows this tick's calls.
    closing: VecDeque<(Duration, ActorId)>,
    closing_temporary: VecDeque<(Duration, ActorId)>,
    withdrawn: VecDeque<(Duration, ActorId)>,
    /// Those that have ended in a group, whose closings cannot wait.
    closing_now: Vec<(Duration, ActorId)>,
    is_in_group: bool,
    every_property: Vec<usize>,
}

impl MirroredActors {
    pub fn primary(&self) -> Option<ConnectionId> {
        self.primary
    }

    pub fn set_primary(&mut self, world: &mut World, primary: Option<ConnectionId>) {
        self.primary = primary;
        for mirrored in self.private.iter().filter_map(|id| self.all.get(id)) {
            world.mirror().reserve(mirrored.slot, true, primary);
        }
    }

    /// Follows a record that has just been applied to `state`, and that had arrived at `time`.
    pub fn apply(&mut self, world: &mut World, record: Record, state: &DemoState, time: Duration, now: Duration) {
        match record {
            Record::Map => {
                self.withdraw(world, Duration::MAX);
                self.all.retain(|id, _| id.origin() != Origin::Placed);
                self.private.retain(|id| id.origin() != Origin::Placed);
                if let Some(stamp) = state.map() {
                    world.load_map(Mirror::map(&stamp.name, stamp.digest), stamp.epoch);
                }
            }
            Record::Open(id) => self.open(world, id, &state.actors()[&id], time),
            Record::Update { actor, changes_hands } => {
                let (stored, Some(&Mirrored { slot, .. })) = (&state.actors()[&actor], self.all.get(&actor)) else {
                    return;
                };
                world.mirror().pose(slot, &stored.state, state.changes().properties(), time);
                if changes_hands {
                    self.reserve(world, actor, slot, stored.is_owned);
                }
            }
            Record::Call(actor, call) => {
                let Some(&Mirrored { slot, .. }) = self.all.get(&actor) else { return };
                let target = match world.slots()[slot].class.calls[call].spec.direction {
                    Direction::Multicast => Some(Target::Everyone),
                    Direction::Client if self.private.contains(&actor) => self.primary.map(Target::Client),
                    _ => None,
                };
                if let Some(target) = target {
                    world.mirror().send_call(slot, call, target, state.arguments().reader());
                }
            }
            Record::End { actor, closing } => {
                let Some(mirrored) = self.all.get_mut(&actor) else { return };
                mirrored.ended =
                    Some((now, if let Closing::Gone(reason) = closing { reason } else { EndReason::OutOfSight }));
                if closing == Closing::TornOff {
                    world.mirror().tear_off(mirrored.slot);
                }
                if world.slots()[mirrored.slot].flags.has(Flags::NET_TEMPORARY) {
                    self.closing_temporary.push_back((now, actor));
                } else if self.is_in_group && closing != Closing::TornOff {
                    self.closing_now.push((now, actor));
                } else {
                    self.closing.push_back((now, actor));
                }
            }
            Record::Group { begins } => {
                self.is_in_group = begins;
                world.mirror().group(begins);
            }
            Record::Clock => {}
        }
    }

    /// Follows all of a tick's records. An actor that is destroyed has its last calls sent, and then its closing.
    pub fn finish_tick(&mut self, world: &mut World) {
        world.mirror().group(true);
        std::mem::take(&mut self.closing_now).into_iter().for_each(|(time, id)| self.destroy_if_ended(world, id, time));
        world.mirror().group(false);
    }

    fn destroy_if_ended(&mut self, world: &mut World, id: ActorId, time: Duration) {
        if let Some((slot, reason)) = self.slot_if_ended(id, time) {
            self.all.remove(&id);
            self.private.remove(&id);
            world.force_destroy(slot, reason);
        }
    }

    fn open(&mut self, world: &mut World, id: ActorId, stored: &DemoActor, time: Duration) {
        let slot = match self.all.get(&id).map(|mirrored| mirrored.slot) {
            Some(slot) if world.slots()[slot].class_id.as_usize() == stored.class => {
                world.mirror().introduce(slot);
                slot
            }
            other => {
                other.into_iter().for_each(|slot| world.force_destroy(slot, EndReason::OutOfSight));
                world.mirror().add(id, ClassId::from_usize(stored.class))
            }
        };
        self.all.insert(id, Mirrored { slot, ended: None });
        self.every_property.clear();
        self.every_property.extend(0..world.slots()[slot].class.layout.properties.len());
        world.mirror().pose(slot, &stored.state, &self.every_property, time);
        world.mirror().set_temporary(slot, stored.is_temporary);
        self.reserve(world, id, slot, stored.is_owned);
    }

    fn reserve(&mut self, world: &mut World, id: ActorId, slot: SlotIndex, is_private: bool) {
        if is_private {
            self.private.insert(id);
        } else {
            self.private.remove(&id);
        }
        world.mirror().reserve(slot, is_private, self.primary);
    }

    /// Closes the channels of the actors that ended in earlier ticks, and frees the slots of those long gone.
    pub fn tidy(&mut self, world: &mut World, now: Duration) {
        self.withdraw(world, now);
        while let Some((time, id)) = self.withdrawn.pop_front_if(|(time, _)| time.saturating_add(SLOT_STAY) <= now) {
            self.destroy_if_ended(world, id, time);
        }
    }

    fn withdraw(&mut self, world: &mut World, now: Duration) {
        let has_stayed = |(time, _): &mut (Duration, ActorId)| time.saturating_add(TEMPORARY_STAY) <= now;
        while let Some((time, id)) =
            self.closing.pop_front().or_else(|| self.closing_temporary.pop_front_if(has_stayed))
        {
            if let Some((slot, reason)) = self.slot_if_ended(id, time) {
                world.mirror().withdraw(slot, reason);
                self.withdrawn.push_back((time, id));
            }
        }
    }

    /// An actor's slot and why it has ended, unless it has come back since it ended at `time`.
    fn slot_if_ended(&self, id: ActorId, time: Duration) -> Option<(SlotIndex, EndReason)> {
        let Mirrored { slot, ended } = self.all.get(&id)?;
        ended.filter(|&(at, _)| at == time).map(|(_, reason)| (*slot, reason))
    }
}
