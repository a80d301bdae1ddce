//! Poses the actors of the spectators' world as the game had them.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use replicate_core::__private::engine::{
    ActorId, Direction, Flags, Origin, Target, receiving, recording, relaying, sending,
};
use replicate_core::{ConnectionId, World};
use rustc_hash::FxHashMap;

use crate::demo::scene::{Figure, Record, Scene};

/// A temporary actor arrives already closed. It stays this long, for spectators whose budget cannot take it at once.
const TEMPORARY_STAY: Duration = Duration::from_millis(250);
/// An actor that has gone keeps its slot until every spectator has had the closing or timed out. If it comes back
/// meanwhile, the server orders its new opening after that closing, which it does by slot.
const SLOT_STAY: Duration = Duration::from_secs(15);

#[derive(Debug)]
struct Puppet {
    slot: u32,
    /// When the game closed it.
    ended_at: Option<Duration>,
}

#[derive(Debug, Default)]
pub struct Puppets {
    pub primary: Option<ConnectionId>,
    all: FxHashMap<ActorId, Puppet>,
    /// Those that the relay owns in the game. They are kept to the primary spectator, owner-only fields and all.
    private: BTreeSet<ActorId>,
    /// Those that have ended, with when. A closing waits for the next tick, so that it follows this tick's calls.
    closing: VecDeque<(Duration, ActorId)>,
    closing_temporary: VecDeque<(Duration, ActorId)>,
    withdrawn: VecDeque<(Duration, ActorId)>,
    every_property: Vec<usize>,
}

impl Puppets {
    pub fn set_primary(&mut self, world: &mut World, primary: Option<ConnectionId>) {
        self.primary = primary;
        for puppet in self.private.iter().filter_map(|id| self.all.get(id)) {
            relaying::reserve(world, puppet.slot, true, primary);
        }
    }

    /// Follows a record that has just been applied to `scene`, and that had arrived at `time`.
    pub fn act(&mut self, world: &mut World, record: Record, scene: &Scene, time: Duration, now: Duration) {
        match record {
            Record::Map => {
                self.withdraw(world, Duration::MAX);
                self.all.retain(|id, _| id.origin() != Origin::Placed);
                self.private.retain(|id| id.origin() != Origin::Placed);
                if let Some(stamp) = &scene.map {
                    receiving::load_map(world, relaying::map(&stamp.name, stamp.digest), stamp.epoch);
                }
            }
            Record::Open(id) => self.open(world, id, &scene.actors[&id], time),
            Record::Update { actor, changes_hands } => {
                let (figure, Some(&Puppet { slot, .. })) = (&scene.actors[&actor], self.all.get(&actor)) else {
                    return;
                };
                relaying::pose(world, slot, &figure.state, &scene.changes.properties, time);
                if changes_hands {
                    self.reserve(world, actor, slot, figure.is_owned);
                }
            }
            Record::Call(actor, call) => {
                let Some(&Puppet { slot, .. }) = self.all.get(&actor) else { return };
                let target = match sending::slots(world)[slot].class.calls[call].spec.direction {
                    Direction::Multicast => Some(Target::Everyone),
                    Direction::Client if self.private.contains(&actor) => self.primary.map(Target::Client),
                    _ => None,
                };
                if let Some(target) = target {
                    relaying::send_call(world, slot, call, target, scene.arguments.reader());
                }
            }
            Record::End { actor, is_torn_off } => {
                let Some(puppet) = self.all.get_mut(&actor) else { return };
                puppet.ended_at = Some(now);
                if is_torn_off {
                    relaying::tear_off(world, puppet.slot);
                }
                let is_temporary = sending::slots(world)[puppet.slot].flags.has(Flags::NET_TEMPORARY);
                if is_temporary { &mut self.closing_temporary } else { &mut self.closing }.push_back((now, actor));
            }
        }
    }

    fn open(&mut self, world: &mut World, id: ActorId, figure: &Figure, time: Duration) {
        let slot = match self.all.get(&id).map(|puppet| puppet.slot) {
            Some(slot) if sending::slots(world)[slot].class_id == figure.class => {
                relaying::introduce(world, slot);
                slot
            }
            other => {
                other.into_iter().for_each(|slot| recording::destroy(world, slot));
                relaying::add(world, id, figure.class)
            }
        };
        self.all.insert(id, Puppet { slot, ended_at: None });
        self.every_property.clear();
        self.every_property.extend(0..sending::slots(world)[slot].class.layout.properties.len());
        relaying::pose(world, slot, &figure.state, &self.every_property, time);
        relaying::set_temporary(world, slot, figure.is_temporary);
        self.reserve(world, id, slot, figure.is_owned);
    }

    fn reserve(&mut self, world: &mut World, id: ActorId, slot: u32, is_private: bool) {
        if is_private {
            self.private.insert(id);
        } else {
            self.private.remove(&id);
        }
        relaying::reserve(world, slot, is_private, self.primary);
    }

    /// Closes the channels of the actors that ended in earlier ticks, and frees the slots of those long gone.
    pub fn tidy(&mut self, world: &mut World, now: Duration) {
        self.withdraw(world, now);
        while let Some((time, id)) = self.withdrawn.pop_front_if(|(time, _)| time.saturating_add(SLOT_STAY) <= now) {
            if let Some(slot) = self.slot_if_ended(id, time) {
                self.all.remove(&id);
                self.private.remove(&id);
                recording::destroy(world, slot);
            }
        }
    }

    fn withdraw(&mut self, world: &mut World, now: Duration) {
        let has_stayed = |(time, _): &mut (Duration, ActorId)| time.saturating_add(TEMPORARY_STAY) <= now;
        while let Some((time, id)) =
            self.closing.pop_front().or_else(|| self.closing_temporary.pop_front_if(has_stayed))
        {
            if let Some(slot) = self.slot_if_ended(id, time) {
                relaying::withdraw(world, slot);
                self.withdrawn.push_back((time, id));
            }
        }
    }

    /// An actor's slot, unless it has come back since it ended at `time`.
    fn slot_if_ended(&self, id: ActorId, time: Duration) -> Option<u32> {
        self.all.get(&id).filter(|puppet| puppet.ended_at == Some(time)).map(|puppet| puppet.slot)
    }
}
