//! Which actors have appeared, changed, moved or gone, for an engine that mirrors the world.

use std::mem;

use super::World;
use super::motion::Pose;
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::role::NetMode;

/// The seconds after an update for which a copy may yet start to move: the longest delay, and the longest period
/// between updates that is smoothed over.
const STIRRING: f64 = 1.5;

/// What has happened to an actor since the last [`World::take_changes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActorChange {
    /// It is new here: it was spawned or placed, or has become relevant.
    Appeared(ActorRef),
    /// Its fields or its [`info`](World::info) may differ: an update has arrived for it, or code has had it mutably, as
    /// its own `tick` does.
    Changed(ActorRef),
    /// Its [drawn location](crate::ActorInfo::drawn_location) or rotation differs. On a client that happens between
    /// updates too.
    Moved(ActorRef),
    /// It was destroyed, or is no longer relevant. In that case it may appear again under the same handle.
    Gone(ActorRef),
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Whether the slot's actor has been reported, and so has a `pose`.
    is_known: bool,
    is_written: bool,
    is_listed: bool,
    /// As last reported.
    pose: Pose,
    /// The world's time at which it is sure to have started any movement that it has been sent.
    stirs_until: f64,
}

/// Its size follows the number of actors, however long the game waits to read it.
#[derive(Default)]
pub(super) struct Journal {
    /// By slot.
    entries: Vec<Entry>,
    /// The slots to look at in the next report.
    listed: Vec<u32>,
    gone: Vec<ActorId>,
}

impl Journal {
    pub fn note_write(&mut self, index: u32) {
        if self.entries.len() <= index as usize {
            self.entries.resize(index as usize + 1, Entry::default());
        }
        let entry = &mut self.entries[index as usize];
        entry.is_written = true;
        if !mem::replace(&mut entry.is_listed, true) {
            self.listed.push(index);
        }
    }

    pub fn note_end(&mut self, index: u32, id: ActorId) {
        if self.entries.get_mut(index as usize).is_some_and(|entry| mem::take(&mut entry.is_known)) {
            self.gone.push(id);
        }
    }
}

impl World {
    /// Takes what has happened to actors since the last call. The first call reports every actor as having appeared, and
    /// nothing is tracked before it. Later ones cost in proportion to what has changed or is moving.
    ///
    /// Those that have gone come first, and all others resolve. One that has just appeared is not also reported as
    /// changed or moved, and one that came and went between two calls is left out.
    pub fn take_changes(&mut self) -> Vec<ActorChange> {
        let mut journal = self.journal.take().unwrap_or_else(|| {
            let mut journal = Box::<Journal>::default();
            (0..self.slots.end()).for_each(|index| journal.note_write(index));
            journal
        });
        let Journal { entries, listed, gone } = &mut *journal;
        let mut changes: Vec<_> = gone.drain(..).map(|id| ActorChange::Gone(id.typed())).collect();
        listed.retain(|&index| {
            let entry = &mut entries[index as usize];
            entry.is_listed = self.slots[index].is_alive() && self.report(index, entry, &mut changes);
            entry.is_listed
        });
        self.journal = Some(journal);
        changes
    }

    /// Returns whether the actor may move again without a write.
    fn report(&self, index: u32, entry: &mut Entry, changes: &mut Vec<ActorChange>) -> bool {
        let slot = &self.slots[index];
        let (actor, pose, is_written) = (slot.id.typed(), self.drawn_pose(slot), mem::take(&mut entry.is_written));
        let last = mem::replace(&mut entry.pose, pose);
        if mem::replace(&mut entry.is_known, true) {
            changes.extend(is_written.then_some(ActorChange::Changed(actor)));
            changes.extend((!pose.is_identical_to(&last)).then_some(ActorChange::Moved(actor)));
        } else {
            changes.push(ActorChange::Appeared(actor));
        }
        if is_written && self.net_mode == NetMode::Client {
            entry.stirs_until = self.time() + STIRRING;
        }
        // What is attached is drawn where its parent is drawn, which no write to it announces.
        self.time() < entry.stirs_until
            || slot.extra().parent != ActorId::NONE
            || !pose.is_identical_to(&Pose::of(slot))
    }

    /// Notes a change that no server is to hear of.
    #[inline]
    pub(super) fn note_write(&mut self, index: u32) {
        if let Some(journal) = &mut self.journal {
            journal.note_write(index);
        }
    }
}
