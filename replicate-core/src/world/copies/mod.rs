//! A client's copies of the server's actors: what each has received, and the game code that hears of it.
//!
//! Each copy's received values are kept apart from its struct, so that game code can write to the struct freely.

mod ledger;
mod notifies;
mod references;
mod stale;
pub mod update;

use std::any::Any;

use rustc_hash::FxHashSet;

use self::ledger::Ledger;
pub use self::ledger::WorldFull;
use self::references::Awaited;
use super::registry::Registry;
use super::{Map, Slot, SlotIndex, World};
use crate::end_reason::Closing;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::prefetch::prefetch;
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::state::builtin::{Expiry, MOVEMENT_WORDS};
use crate::state::{Edits, PropertyKind, Snapshot, Source, Storing};
use crate::wire::BitReader;

/// Hears all that a client's world receives, in order, and before any game code does.
pub trait Observer: Any + Send + Sync {
    /// A copy has been opened or updated, or has changed hands.
    fn state(&mut self, actor: &Slot, received: &Snapshot, server_time: f64);

    /// A call is about to run on a copy.
    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>);

    /// An actor gets nothing more from the server. This may be said twice, or of one that never had anything.
    fn end(&mut self, actor: ActorId, closing: Closing);

    /// What follows is to be applied together; or with `false`, that has ended.
    fn group(&mut self, begins: bool);

    /// A map is about to be placed.
    fn map(&mut self, map: &Map, epoch: u32);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occasion {
    /// The opening of a new copy.
    Spawn,
    /// The opening of a placed actor, which has whatever it was last given.
    Bind,
    /// The opening of an actor whose spawn this client has predicted.
    Adopt,
    /// The opening of a copy that an earlier link has left here.
    Renew,
    /// The opening of an actor whose prediction has run its course already, so the copy is never seen.
    Spent,
    Update,
}

/// The received values of every copy.
#[derive(Debug, Default)]
pub(super) struct Copies {
    /// By slot. Empty for an actor that has received nothing.
    received: Vec<Snapshot>,
    /// By class: room for the old values of the fields that are about to notify.
    previous: Vec<Snapshot>,
    /// The properties that the update in hand writes to the struct, and whether each differs from the last one received.
    written: Vec<(usize, bool)>,
    /// What it has done to collections, by property.
    edits: Vec<(usize, Edits)>,
    awaited: Awaited,
    /// The copies from an earlier link that the server has not sent again.
    stale: FxHashSet<SlotIndex>,
    ledger: Ledger,
    max_bytes: usize,
}

impl Copies {
    pub fn new(registry: &Registry, max_bytes: usize) -> Self {
        let previous = registry.entries().iter().map(|entry| entry.default.clone()).collect();
        Self { previous, max_bytes, ..Self::default() }
    }

    /// Counts the samples that a copy is drawn from.
    pub fn count_drawing(&mut self, index: SlotIndex, bytes: usize) {
        self.ledger.count_drawing(index, bytes);
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.ledger.total() + self.awaited.heap_bytes() > self.max_bytes
    }

    pub fn forget(&mut self, index: SlotIndex, id: ActorId) {
        if let Some(received) = self.received.get_mut(index.as_usize()) {
            *received = Snapshot::default();
            self.awaited.forget_holder(id);
            self.ledger.close(index);
            self.stale.remove(&index);
        }
    }
}

impl World {
    /// The values that a copy has received, if it is still in that slot and has been opened.
    #[inline(always)]
    pub(super) fn received(&self, index: SlotIndex, id: ActorId) -> Option<&Snapshot> {
        self.copies.received.get(index.as_usize()).filter(|held| !held.words().is_empty() && self.slots[index].id == id)
    }

    /// Starts to bring into the cache what an update of a copy will touch first.
    #[inline]
    pub(super) fn prefetch_copy(&self, index: SlotIndex) {
        if let Some(received) = self.copies.received.get(index.as_usize()) {
            prefetch(received);
            prefetch(&self.slots[index]);
        }
    }

    /// And what that points to.
    #[inline]
    pub(super) fn prefetch_values(&self, index: SlotIndex) {
        if let Some(received) = self.copies.received.get(index.as_usize()) {
            prefetch(received.words());
            self.slots[index].prefetch_actor();
        }
    }

    #[inline]
    pub(super) fn observe_state(&mut self, index: SlotIndex) {
        if let Some(mut observer) = self.observer.take() {
            let slot = &self.slots[index];
            if let Some(received) = self.received(index, slot.id) {
                observer.state(slot, received, self.server_time());
            }
            self.observer = Some(observer);
        }
    }

    #[inline]
    pub(super) fn observe_end(&mut self, index: SlotIndex, closing: Closing) {
        if let Some(observer) = &mut self.observer {
            observer.end(self.slots[index].id, closing);
        }
    }

    #[inline]
    pub(super) fn store(&mut self, index: SlotIndex, field_index: usize, property: usize) {
        let slot = &mut self.slots[index];
        let (class, field) = (slot.class, &slot.class.fields[field_index]);
        // One update can hold many values, each far larger decoded than it was sent.
        let Some(actor) = slot.actor.as_deref_mut().filter(|_| !self.copies.is_full()) else { return };
        let (mut guard, received) = (self.limits.guard(), &self.copies.received[index.as_usize()]);
        let allowed = guard.memory;
        let (at, mut storing) =
            (&class.layout.properties[property], Storing { loans: slot.loans, ..Storing::default() });
        if let Some((_, edits)) = self.copies.edits.iter().find(|(edited, _)| *edited == property) {
            (storing.edits, storing.charged) = (Some(edits), self.copies.ledger.charged(index, at, received));
        }
        let mut source = Source::new(received, &class.layout, field_index, &mut guard).storing(storing);
        let place = property - class.layout.fields[field_index].start;
        let outcome = field.ops.run.store(class.part_mut(actor, field.ops.part), place, &mut source);
        let (revision, decoded) = (source.revision(), outcome.is_ok().then_some(allowed - guard.memory));
        self.copies.ledger.count_value(index, at, received, decoded);
        if at.kind == PropertyKind::List {
            self.copies.received[index.as_usize()].list_mut(at).set_revision(revision);
        }
        if let Err(error) = outcome {
            self.problems.report(ProblemKind::Undecodable, (field.class, field.name), None, error);
        }
    }

    #[inline(always)]
    pub(super) fn apply_movement(&mut self, index: SlotIndex) {
        if let Some((location, velocity, rotation)) = self.received_movement(index) {
            (self.slots[index].velocity, self.slots[index].rotation) = (velocity, rotation);
            self.set_location(index, location);
            self.note_movement(index);
        }
    }

    /// The location, velocity and rotation that a copy last received.
    #[inline(always)]
    pub(super) fn received_movement(&self, index: SlotIndex) -> Option<(Vector, Vector, Rotator)> {
        let words = self.copies.received.get(index.as_usize())?.words().get(..MOVEMENT_WORDS)?;
        Some(self.slots[index].class.layout.movement.restore(words))
    }

    /// Gives one property of a copy the value that it last received.
    pub(super) fn restore_property(&mut self, index: SlotIndex, property: usize) {
        let layout = &self.slots[index].class.layout;
        match layout.properties[property].field {
            Some(field) => self.store(index, field, property),
            None if property == 0 => {
                if let Some((location, velocity, rotation)) = self.received_movement(index) {
                    (self.slots[index].velocity, self.slots[index].rotation) = (velocity, rotation);
                    self.set_location(index, location);
                }
            }
            None if property == layout.expiry() => self.apply_expiry(index, false),
            None => self.apply_status(index),
        }
    }

    /// Follows the first setting of the clock: the openings that came before it may have been on their way for long.
    pub(super) fn correct_life_spans(&mut self) {
        for index in self.slots.indices() {
            if self.received(index, self.slots[index].id).is_some() {
                self.apply_expiry(index, true);
            }
        }
    }

    fn apply_expiry(&mut self, index: SlotIndex, is_new: bool) {
        let expiry = self.copies.received[index.as_usize()].expiry(&self.slots[index].class.layout);
        if !is_new || expiry != Expiry::Unset {
            // The copy is of the time that is arriving, so it lives for as long as its original is seen to.
            self.set_expiry(index, expiry.shifted(self.arriving_time(), self.now));
        }
    }

    fn apply_status(&mut self, index: SlotIndex) {
        let (slot, received) = (&mut self.slots[index], &self.copies.received[index.as_usize()]);
        slot.role = received.status(&slot.class.layout).remote_role.for_client(slot.connection.is_some());
        slot.remote_role = Role::Authority;
        let room = received.room(&slot.class.layout);
        self.slots.copy_builtins(index, received);
        if !self.is_predicting(index) {
            self.slots.copy_footing(index, &self.copies.received[index.as_usize()]);
        }
        self.put_in_room(index, room);
    }
}
