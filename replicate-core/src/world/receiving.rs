//! What a client's runtime does to its world: opens, updates and closes copies of the server's actors.
//!
//! Each copy's received values are kept apart from its struct, so that game code can write to the struct freely.

use std::mem;

use super::ledger::Ledger;
pub use super::ledger::WorldFull;
use super::references::Awaited;
use super::{Map, World};
use crate::class::{Class, ClassError, ClassId, Classes, Flags, Notify, Source};
use crate::id::{ActorId, Origin};
use crate::look;
use crate::math::{Rotator, Vector};
use crate::prefetch::prefetch;
use crate::problem::ProblemKind;
use crate::role::{NetMode, Role};
use crate::state::builtin::{Expiry, MOVEMENT_WORDS, Status};
use crate::state::{Elements, Snapshot};
use crate::wire::{BitReader, Scalar, ValueLimits};

/// The received values of every copy.
#[derive(Debug, Default)]
pub(super) struct Replica {
    /// By slot. Empty for an actor that has received nothing.
    received: Vec<Snapshot>,
    /// By class: room for the old values of the fields that are about to notify.
    previous: Vec<Snapshot>,
    /// The properties that the update in hand writes to the struct, and whether each differs from the last one received.
    written: Vec<(usize, bool)>,
    awaited: Awaited,
    pub ledger: Ledger,
    most_bytes: usize,
}

impl Replica {
    #[inline]
    fn is_full(&self) -> bool {
        self.ledger.total() + self.awaited.heap_bytes() > self.most_bytes
    }

    pub fn forget(&mut self, index: u32, id: ActorId) {
        if let Some(received) = self.received.get_mut(index as usize) {
            *received = Snapshot::default();
            self.awaited.forget(id, 0..=usize::MAX);
            self.ledger.close(index);
        }
    }
}

/// A client's world, whose copies may take `most_bytes` of memory.
pub fn new_world(classes: Classes, limits: ValueLimits, most_bytes: usize) -> Result<World, ClassError> {
    let mut world = World::with_mode(classes, NetMode::Client, limits)?;
    world.replica.most_bytes = most_bytes;
    world.replica.previous = world.registry.entries.iter().map(|entry| entry.default.clone()).collect();
    Ok(world)
}

/// Loads the map that the server has.
pub fn load_map(world: &mut World, map: Map, epoch: u32) {
    world.load(map, epoch);
}

/// The values that a copy has received, if it is still in that slot and has been opened.
#[inline]
pub fn received(world: &World, index: u32, id: ActorId) -> Option<&Snapshot> {
    world.replica.received.get(index as usize).filter(|held| !held.words.is_empty() && world.slots[index].id == id)
}

/// Starts to bring into the cache what updates of the copies in these slots will touch.
#[inline]
pub fn prefetch_copies(world: &World, indices: impl Iterator<Item = u32> + Clone) {
    let copies = indices.filter_map(|index| Some((world.replica.received.get(index as usize)?, &world.slots[index])));
    for (received, slot) in copies.clone() {
        prefetch(received);
        prefetch(slot);
    }
    for (received, slot) in copies {
        prefetch(&*received.words);
        slot.prefetch_actor();
        world.grid.prefetch(slot.grid_spot);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occasion {
    /// The opening of a new copy.
    Spawn,
    /// The opening of a placed actor, which has whatever it was last given.
    Bind,
    Update,
}

/// One update of one actor, being put together. Nothing reaches the struct until [`finish`](Self::finish).
#[derive(Debug)]
#[must_use]
pub struct Receipt<'w> {
    world: &'w mut World,
    index: u32,
    class: &'static Class,
    occasion: Occasion,
    /// The last field whose old value was put aside.
    kept: Option<usize>,
}

/// Starts the opening of an actor. A new copy starts from `default`, the server's default for its class.
pub fn open<'w>(
    world: &'w mut World,
    id: ActorId,
    class_id: ClassId,
    default: &Snapshot,
    is_temporary: bool,
) -> Result<Receipt<'w>, &'static str> {
    let class = world.registry.entries[class_id as usize].class;
    let (index, occasion) = match world.slots.find(id).map(|index| (index, &world.slots[index])) {
        Some((index, slot)) if slot.flags.has(Flags::KEPT) && slot.class_id == class_id => (index, Occasion::Bind),
        Some(_) => return Err("an actor was opened twice"),
        None if matches!(id.origin(), Origin::None | Origin::Client) => {
            return Err("an actor was opened under a client's id");
        }
        None => (world.add(Ok(id), class_id, (class.create)()), Occasion::Spawn),
    };
    if world.replica.received.len() <= index as usize {
        world.replica.received.resize_with(index as usize + 1, Snapshot::default);
    }
    world.start_drawing(index);
    let (slot, received) = (&mut world.slots[index], &mut world.replica.received[index as usize]);
    if occasion == Occasion::Spawn {
        slot.flags.set(Flags::NET_TEMPORARY, is_temporary);
        *received = default.clone();
    } else if let Some(placed) = received.words.is_empty().then(|| world.map.remake(id)).flatten() {
        let mut builtins = slot.builtins();
        builtins.status.remote_role = slot.role;
        *received = look::snapshot_of(class, &*placed, &builtins, world.limits, &mut |_, _| {});
    }
    world.replica.ledger.open(index, slot, received);
    world.replica.written.clear();
    Ok(Receipt { world, index, class, occasion, kept: None })
}

/// Starts an update of the copy in a slot for which [`received`] gives a snapshot.
#[inline]
pub fn update(world: &mut World, index: u32) -> Receipt<'_> {
    world.replica.written.clear();
    Receipt { class: world.slots[index].class, world, index, occasion: Occasion::Update, kept: None }
}

impl Receipt<'_> {
    /// The actor's slot.
    pub fn slot(&self) -> u32 {
        self.index
    }

    /// What it has received so far.
    #[inline]
    pub fn received(&self) -> &Snapshot {
        &self.world.replica.received[self.index as usize]
    }

    /// Notes that a property is about to be set, and gives the snapshot to set it in. Properties come in order.
    #[inline]
    fn prepare(&mut self, property: usize, differs: bool) -> &mut Snapshot {
        let Replica { received, previous, written, .. } = &mut self.world.replica;
        let (received, layout) = (&mut received[self.index as usize], &self.class.layout);
        if self.occasion == Occasion::Bind || differs && self.occasion == Occasion::Update {
            written.push((property, differs));
            if let Some(field) = layout.properties[property].field
                && self.class.fields[field].notify.is_some()
                && self.kept.replace(field) != Some(field)
            {
                let previous = &mut previous[self.world.slots[self.index].class_id as usize];
                layout.properties[layout.fields[field].clone()]
                    .iter()
                    .for_each(|property| previous.copy_property(received, property));
            }
        }
        received
    }

    /// Sets a movement or scalar property.
    #[inline]
    pub fn set_words(&mut self, index: usize, words: &[u32]) {
        let property = &self.class.layout.properties[index];
        let differs = !self.received().has_words(property, words);
        self.prepare(index, differs).set_words(property, words);
    }

    /// Sets a property that is sent whole.
    pub fn set_blob(&mut self, index: usize, bits: BitReader<'_>) {
        let at = self.class.layout.properties[index].at;
        let differs = !self.received().blobs[at].reader().same_as(bits);
        let blob = &mut self.prepare(index, differs).blobs[at];
        blob.clear();
        blob.append(bits);
    }

    /// Sets a collection.
    pub fn set_list(&mut self, index: usize, elements: &Elements) {
        let at = self.class.layout.properties[index].at;
        let differs = !self.received().lists[at].same_values(elements);
        self.prepare(index, differs).lists[at].copy_values(elements);
    }

    /// Counts memory that the caller has taken for this update, and will keep, towards the world's limit.
    pub fn charge(&mut self, bytes: usize) {
        self.world.replica.ledger.count_for_good(bytes);
    }

    /// Gives the update up, as the connection ends. The struct is as it was, and a new copy is never seen.
    pub fn abandon(self) {
        if self.occasion == Occasion::Spawn {
            self.world.remove(self.index);
        }
    }

    /// Applies the update, and runs the game code that hears of it. `is_owner` is given if the server said so.
    ///
    /// If the world is full, the update may be applied in part. No game code hears of it, and a new copy is never seen.
    pub fn finish(self, is_owner: Option<bool>) -> Result<(), WorldFull> {
        let Self { world, index, class, occasion, .. } = self;
        let class_id = world.slots[index].class_id as usize;
        let mut written = mem::take(&mut world.replica.written);
        if occasion == Occasion::Spawn {
            // Every property is written, since the server's defaults may not be ours.
            let (received, default) =
                (&world.replica.received[index as usize], &world.registry.entries[class_id].default);
            for (property_index, property) in class.layout.properties.iter().enumerate() {
                let notifies = property.field.is_some_and(|field| class.fields[field].notify.is_some());
                written.push((property_index, notifies && !received.agrees_with(default, property)));
                if notifies {
                    world.replica.previous[class_id].copy_property(default, property);
                }
            }
        }
        let before = world.before_update(index);
        if let Some(is_owner) = is_owner {
            world.slots[index].connection = world.players.own_id.filter(|_| is_owner);
        }
        if written.last().is_some_and(|&(property, _)| property == class.layout.properties.len() - 1) {
            world.apply_expiry(index, occasion == Occasion::Spawn);
        }
        world.tap_state(index);
        let mut has_status = is_owner.is_some();
        for &(property, _) in &written {
            match class.layout.properties[property].field {
                Some(field) => world.store(index, field, property),
                None if property == 0 => world.apply_movement(index),
                None => has_status = true,
            }
        }
        if has_status {
            world.apply_status(index);
        }
        if let Some((changed, old)) = before.and_then(|before| world.after_update(index, before)) {
            written.iter_mut().for_each(|(_, differs)| *differs = false);
            written.extend(changed.into_iter().map(|property| (property, true)));
            world.replica.previous[class_id] = old;
        }
        if world.replica.is_full() {
            world.note_write(index);
            Self { world, index, class, occasion, kept: None }.abandon();
            return Err(WorldFull);
        }

        let has_news = occasion != Occasion::Update || !written.is_empty() || is_owner.is_some();
        if has_news {
            world.note_write(index);
        }
        let notifying = |&(property, differs): &(usize, bool)| {
            class.layout.properties[property].field.filter(|&field| differs && class.fields[field].notify.is_some())
        };
        let hears =
            class.events.post_net_receive.is_some() || written.iter().any(|property| notifying(property).is_some());
        if occasion == Occasion::Spawn || has_news && hears {
            // Held back, so that a copy which destroys itself is still there for the rest of its events.
            world.batch(|world| world.announce(index, occasion, &mut written.iter().filter_map(notifying)));
        }
        world.replica.written = written;
        Ok(())
    }
}

impl World {
    #[inline]
    pub(super) fn store(&mut self, index: u32, field_index: usize, property: usize) {
        let slot = &mut self.slots[index];
        let (class, field) = (slot.class, &slot.class.fields[field_index]);
        // One update can hold many values, each far larger decoded than it was sent.
        let Some(actor) = slot.actor.as_deref_mut().filter(|_| !self.replica.is_full()) else { return };
        let (mut guard, received) = (self.limits.guard(), &self.replica.received[index as usize]);
        let allowed = guard.memory;
        let mut source = Source::new(received, &class.layout, field_index, &mut guard);
        let place = property - class.layout.fields[field_index].start;
        let outcome = field.ops.run.store(class.part_mut(actor, field.ops.depth), place, &mut source);
        let decoded = outcome.is_ok().then_some(allowed - guard.memory);
        self.replica.ledger.count_value(index, &class.layout.properties[property], received, decoded);
        if let Err(error) = outcome {
            self.problems.report(ProblemKind::Undecodable, (field.class, field.name), None, error);
        }
    }

    #[inline]
    pub(super) fn apply_movement(&mut self, index: u32) {
        if let Some((location, velocity, rotation)) = self.received_movement(index) {
            (self.slots[index].velocity, self.slots[index].rotation) = (velocity, rotation);
            self.set_location(index, location);
            self.note_movement(index);
        }
    }

    /// The location, velocity and rotation that a copy last received.
    #[inline]
    pub(super) fn received_movement(&self, index: u32) -> Option<(Vector, Vector, Rotator)> {
        let words = self.replica.received.get(index as usize)?.words.get(..MOVEMENT_WORDS)?;
        Some(self.slots[index].class.layout.movement.restore(words))
    }

    /// Gives one property of a copy the value that it last received.
    pub(super) fn restore_property(&mut self, index: u32, property: usize) {
        let layout = &self.slots[index].class.layout;
        match layout.properties[property].field {
            Some(field) => self.store(index, field, property),
            None if property == 0 => {
                if let Some((location, velocity, rotation)) = self.received_movement(index) {
                    (self.slots[index].velocity, self.slots[index].rotation) = (velocity, rotation);
                    self.set_location(index, location);
                }
            }
            None if property == layout.properties.len() - 1 => self.apply_expiry(index, false),
            None => self.apply_status(index),
        }
    }

    /// Follows the first setting of the clock: the openings that came before it may have been on their way for long.
    pub(super) fn correct_life_spans(&mut self) {
        for index in self.slots.indices() {
            if received(self, index, self.slots[index].id).is_some() {
                self.apply_expiry(index, true);
            }
        }
    }

    fn apply_expiry(&mut self, index: u32, is_new: bool) {
        let expiry = Expiry::of(&self.slots[index].class.layout, &self.replica.received[index as usize]);
        if !is_new || expiry != Expiry::Unset {
            // The copy is of the time that is arriving, so it lives for as long as its original is seen to.
            self.set_expiry(index, expiry.shifted(self.arriving_time(), self.now));
        }
    }

    fn apply_status(&mut self, index: u32) {
        let (slot, received) = (&mut self.slots[index], &self.replica.received[index as usize]);
        let layout = &slot.class.layout;
        let lanes = |offset: usize| received.lanes(&layout.properties[layout.first_trailing() + offset]);
        let id =
            |offset: usize| ActorId::from_bits(Scalar::Handle.unpack(lanes(offset)) as u64).in_run(self.limits.run);
        let status = Status::from_word(lanes(0)[0]);
        (slot.role, slot.remote_role) = (status.remote_role.for_client(slot.connection.is_some()), Role::Authority);
        slot.flags.set(Flags::HIDDEN, status.hidden);
        slot.flags.set(Flags::PLAYER, status.is_player);
        (slot.owner, slot.instigator) = (id(1), id(2));
        if status.teleports != slot.extra().teleports {
            slot.extra_mut().teleports = status.teleports;
        }
        if id(3) != ActorId::NONE || slot.extra().parent != ActorId::NONE {
            let extra = slot.extra_mut();
            (extra.parent, extra.offset) = (id(3), layout.movement.location.restore_vector(lanes(4)));
        }
    }

    /// Runs the events of an update that has been applied.
    fn announce(&mut self, index: u32, occasion: Occasion, notifying: &mut dyn Iterator<Item = usize>) {
        let (id, class, class_id) =
            (self.slots[index].id, self.slots[index].class, self.slots[index].class_id as usize);
        if occasion == Occasion::Spawn {
            self.fire(index, class.events.begin_play, ());
        }
        let mut notified = None;
        for field in notifying.filter(|&field| notified.replace(field) != Some(field)) {
            if class.fields[field].may_hold_handles {
                self.await_references(index, field);
            }
            self.notify_from(index, field, |replica| &mut replica.previous[class_id]);
        }
        self.fire(index, class.events.post_net_receive, ());
        while let Some((holder, field)) = self.replica.awaited.take(id) {
            if let Some(holder) = self.slots.find(holder) {
                self.notify_from(holder, field, |replica| &mut replica.received[holder as usize]);
            }
        }
    }

    fn await_references(&mut self, index: u32, field: usize) {
        let (slot, mut guard) = (&self.slots[index], self.limits.guard());
        guard.handles = Some(Vec::new());
        let mut source = Source::new(&self.replica.received[index as usize], &slot.class.layout, field, &mut guard);
        // Storing the field has already reported a value that does not decode.
        slot.class.fields[field].ops.run.scan(&mut source).ok();
        self.replica.awaited.forget(slot.id, field..=field);
        for target in guard.handles.into_iter().flatten().map(ActorId::from_bits) {
            if target != ActorId::NONE && self.slots.find(target).is_none() {
                self.replica.awaited.add(slot.id, field, target);
            }
        }
    }

    /// Notifies with the old value from one of the replica's snapshots, which is put back even after a panic.
    fn notify_from(&mut self, index: u32, field: usize, snapshot: impl Fn(&mut Replica) -> &mut Snapshot) {
        let old = mem::take(snapshot(&mut self.replica));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.notify(index, field, &old)));
        *snapshot(&mut self.replica) = old;
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }

    pub(super) fn notify(&mut self, index: u32, field_index: usize, old: &Snapshot) {
        let class = self.slots[index].class;
        let field = &class.fields[field_index];
        match field.notify {
            Some(Notify::Method(on_rep)) => {
                let mut guard = self.limits.guard();
                let mut old = Source::new(old, &class.layout, field_index, &mut guard);
                let outcome =
                    self.lend(index, |actor, cx| on_rep(class.part_mut(actor, field.ops.depth), cx, &mut old));
                if let Some(Err(error)) = outcome {
                    self.problems.report(ProblemKind::Undecodable, (field.class, field.name), None, error);
                }
            }
            Some(Notify::Event) => self.fire(index, class.events.replicated_event, field.name),
            None => {}
        }
    }
}

/// Follows the closing of a copy's channel: it is destroyed, unless it is temporary or part of the map.
pub fn close(world: &mut World, index: u32) {
    let slot = &mut world.slots[index];
    if slot.flags.has(Flags::KEPT) {
        (slot.connection, slot.role) = (None, slot.role.for_client(false));
        world.tap_state(index);
        world.note_write(index);
    } else if slot.flags.has(Flags::NET_TEMPORARY) {
        world.tap_end(index, false);
    } else {
        world.doom(index);
    }
}

/// Makes a copy an authority.
pub fn tear_off(world: &mut World, index: u32) {
    let drawn = world.pose_to_ease_from(index);
    let slot = &mut world.slots[index];
    if !slot.flags.has(Flags::KEPT) {
        (slot.role, slot.remote_role) = (Role::Authority, Role::None);
        slot.flags.set(Flags::TORN_OFF, true);
        let torn_off = slot.class.events.torn_off;
        world.stop_predicting(index);
        world.set_expiry(index, world.slots[index].extra().expiry);
        world.ease_from(index, drawn);
        world.tap_end(index, true);
        world.note_write(index);
        world.fire(index, torn_off, ());
    }
}
