//! One update of one copy: put together, applied as a whole, and only then announced.

use std::mem;

use super::{Copies, Occasion, WorldFull};
use crate::class::{Class, ClassId, Flags, Notify, capture};
use crate::id::{ActorId, Origin};
use crate::state::{Elements, Patch, PropertyWords, Snapshot, TooLarge};
use crate::wire::BitReader;
use crate::world::motion::Blending;
use crate::world::run::Arrival;
use crate::world::{SlotIndex, World};

/// One update of one actor, being put together. Nothing reaches the struct until [`finish`](Self::finish).
#[derive(Debug)]
#[must_use]
pub struct PendingUpdate<'w> {
    world: &'w mut World,
    index: SlotIndex,
    class: &'static Class,
    occasion: Occasion,
    /// Whether the copy has had nothing from the server before.
    is_first: bool,
    /// The last field whose old value was put aside.
    kept: Option<usize>,
    /// Taken ahead of the update, whose values already move a copy that is not smoothed. The box spares
    /// every other update its copying.
    blending: Option<Box<Blending>>,
}

impl<'w> PendingUpdate<'w> {
    /// Starts the opening of an actor. A new copy starts from `default`, the server's default for its class.
    pub(in crate::world) fn opening(
        world: &'w mut World,
        id: ActorId,
        class_id: ClassId,
        default: &Snapshot,
        is_temporary: bool,
    ) -> Result<PendingUpdate<'w>, &'static str> {
        let class = world.registry[class_id].class;
        world.drop_unlike_guess(id, class_id);
        let is_stale = world.take_stale(id, class_id);
        let (index, occasion) = match world.slots.find(id).map(|index| (index, &world.slots[index])) {
            Some((index, slot)) if slot.flags.has(Flags::KEPT) && slot.class_id == class_id => (index, Occasion::Bind),
            Some((index, _)) if world.is_guess(index) => (index, Occasion::Adopt),
            Some((index, _)) if is_stale => (index, Occasion::Renew),
            Some(_) => return Err("an actor was opened twice"),
            None if matches!(id.origin(), Origin::None | Origin::Client) => {
                return Err("an actor was opened under a client's id");
            }
            None if is_temporary && world.has_guessed(id) => {
                (world.add(Ok(id), class_id, (class.create)()), Occasion::Spent)
            }
            None => (world.add(Ok(id), class_id, (class.create)()), Occasion::Spawn),
        };
        if world.copies.received.len() <= index.as_usize() {
            world.copies.received.resize_with(index.as_usize() + 1, Snapshot::default);
        }
        world.note_guess_drawn(index);
        world.start_drawing(index);
        let (slot, received) = (&mut world.slots[index], &mut world.copies.received[index.as_usize()]);
        let is_first = received.words().is_empty();
        if occasion != Occasion::Bind {
            slot.flags.set(Flags::NET_TEMPORARY, is_temporary);
            let old = mem::replace(received, default.clone());
            if occasion == Occasion::Renew {
                world.copies.previous[class_id.as_usize()] = old;
            }
        } else if let Some(placed) = is_first.then(|| world.map.remake(id)).flatten() {
            let mut builtins = slot.builtins();
            builtins.status.remote_role = slot.role;
            *received = capture::snapshot_of(class, &*placed, &builtins, world.limits, &mut |_, _| {});
        }
        world.copies.ledger.open(index, slot, received);
        world.copies.written.clear();
        Ok(PendingUpdate { world, index, class, occasion, is_first, kept: None, blending: None })
    }

    /// Starts an update of a copy that has been opened.
    #[inline]
    pub(in crate::world) fn new(world: &'w mut World, index: SlotIndex) -> Self {
        world.copies.written.clear();
        PendingUpdate {
            class: world.slots[index].class,
            blending: world.blending_from(index),
            world,
            index,
            occasion: Occasion::Update,
            is_first: false,
            kept: None,
        }
    }

    /// The actor's slot.
    pub fn slot(&self) -> SlotIndex {
        self.index
    }

    /// What it has received so far.
    #[inline]
    pub fn received(&self) -> &Snapshot {
        &self.world.copies.received[self.index.as_usize()]
    }

    /// Notes that a property is about to be set, and gives the snapshot to set it in. Properties come in order.
    #[inline(always)]
    fn prepare(&mut self, property: usize, differs: bool) -> &mut Snapshot {
        let Copies { received, previous, written, .. } = &mut self.world.copies;
        let (received, layout) = (&mut received[self.index.as_usize()], &self.class.layout);
        if self.occasion == Occasion::Bind || differs && self.occasion == Occasion::Update {
            written.push((property, differs));
            if let Some(field) = layout.properties[property].field
                && self.class.fields[field].notify.is_some()
                && self.kept.replace(field) != Some(field)
            {
                let previous = &mut previous[self.world.slots[self.index].class_id.as_usize()];
                layout.properties[layout.fields[field].clone()]
                    .iter()
                    .for_each(|property| previous.copy_property(received, property));
            }
        }
        received
    }

    /// Sets a movement or scalar property. Returns the value that it had, if that was another.
    #[inline(always)]
    pub fn set_words(&mut self, index: usize, words: &PropertyWords) -> Option<PropertyWords> {
        let property = &self.class.layout.properties[index];
        let old = (!self.received().has_words(property, words)).then(|| self.received().words_of(property));
        self.prepare(index, old.is_some()).set_words(property, words);
        old
    }

    /// Sets a property that is sent whole.
    pub fn set_blob(&mut self, index: usize, bits: BitReader<'_>) {
        let property = &self.class.layout.properties[index];
        let differs = !self.received().blob(property).reader().same_as(bits);
        let blob = self.prepare(index, differs).blob_mut(property);
        blob.clear();
        blob.append(bits);
    }

    /// Sets a collection.
    pub fn set_list(&mut self, index: usize, elements: &Elements) {
        let property = &self.class.layout.properties[index];
        let differs = !self.received().list(property).same_values(elements);
        self.prepare(index, differs).list_mut(property).copy_values(elements);
    }

    /// Changes a collection, unless it would have over `max_bytes`.
    pub fn patch_list(&mut self, index: usize, patch: &Patch, max_bytes: usize) -> Result<(), TooLarge> {
        let (property, class_id) = (&self.class.layout.properties[index], self.world.slots[self.index].class_id);
        let notify = property.field.and_then(|field| self.class.fields[field].notify.as_ref());
        let is_itemised = matches!(notify, Some(Notify::Each(_)));
        // Any other notify is given the whole old value, which has to be put aside first.
        if patch.is_whole || self.occasion != Occasion::Update || notify.is_some() && !is_itemised {
            let mut list = if patch.is_whole { Elements::default() } else { self.received().list(property).clone() };
            list.apply(patch, max_bytes)?;
            self.set_list(index, &list);
            return Ok(());
        }
        // A notify that waits, or is of a prediction, compares with a later state than this.
        let is_late = self.world.is_holding() || self.world.is_predicting(self.index);
        let Copies { received, previous, written, edits: all, .. } = &mut self.world.copies;
        let list = received[self.index.as_usize()].list_mut(property);
        let edits = list.apply(patch, max_bytes)?;
        if !edits.is_empty() {
            if is_itemised {
                *previous[class_id.as_usize()].list_mut(property) = list.before(&edits, is_late);
            }
            written.push((index, true));
            all.push((index, edits));
        }
        Ok(())
    }

    /// Counts memory that the caller has taken for this update, and will keep, towards the world's limit.
    pub fn charge(&mut self, bytes: usize) {
        self.world.copies.ledger.count_for_good(bytes);
    }

    /// Gives the update up, as the connection ends. The struct is as it was, and a new copy is never seen.
    pub fn abandon(self) {
        self.world.copies.edits.clear();
        if matches!(self.occasion, Occasion::Spawn | Occasion::Spent) {
            self.world.remove(self.index);
        }
    }

    /// Applies the update, and runs the game code that hears of it. `is_owner` is given if the server said so.
    ///
    /// If the world is full, the update may be applied in part. No game code hears of it, and a new copy is never seen.
    pub fn finish(self, is_owner: Option<bool>) -> Result<(), WorldFull> {
        let Self { world, index, class, occasion, is_first, blending, .. } = self;
        let class_id = world.slots[index].class_id.as_usize();
        let mut written = mem::take(&mut world.copies.written);
        let guess = if occasion == Occasion::Adopt { world.take_guess(index) } else { None };
        if !matches!(occasion, Occasion::Update | Occasion::Bind) {
            // Every property is written, since the server's defaults may not be ours.
            let (Copies { received, previous, .. }, default) =
                (&mut world.copies, &world.registry.entries()[class_id].default);
            let (received, previous) = (&received[index.as_usize()], &mut previous[class_id]);
            for (property_index, property) in class.layout.properties.iter().enumerate() {
                let notifies = property.field.is_some_and(|field| class.fields[field].notify.is_some());
                if notifies && occasion != Occasion::Renew {
                    previous.copy_property(default, property);
                }
                written.push((property_index, notifies && !received.agrees_with(previous, property)));
            }
        }
        let before = world.before_update(index);
        if let Some(is_owner) = is_owner {
            world.slots[index].connection = world.players.own_id().filter(|_| is_owner);
        }
        if written.iter().rev().take(3).any(|&(property, _)| property == class.layout.expiry()) {
            world.apply_expiry(index, !matches!(occasion, Occasion::Update | Occasion::Bind));
        }
        world.observe_state(index);
        let mut has_status = is_owner.is_some();
        for &(property, _) in &written {
            match class.layout.properties[property].field {
                Some(field) => world.store(index, field, property),
                None if property == 0 => world.apply_movement(index),
                None => has_status = true,
            }
        }
        world.copies.edits.clear();
        if has_status {
            world.apply_status(index);
        }
        if let Some((changed, old)) = before.and_then(|before| world.after_update(index, before)) {
            written.iter_mut().for_each(|(_, differs)| *differs = false);
            written.extend(changed.into_iter().map(|property| (property, true)));
            world.copies.previous[class_id] = old;
        }
        if let Some(guess) = guess {
            world.adopt(index, &guess);
        } else if let Some(blending) = blending {
            world.go_on_blending(index, *blending);
        }
        if is_first && class.notifies_items {
            for property in class.itemised_properties() {
                world.copies.previous[class_id].list_mut(&class.layout.properties[property]).clear();
                written.push((property, true));
            }
            written.sort_unstable();
        }
        let is_full = world.copies.is_full();
        if is_full || occasion == Occasion::Spent {
            world.note_write(index);
            Self { world, index, class, occasion, is_first, kept: None, blending: None }.abandon();
            return if is_full { Err(WorldFull) } else { Ok(()) };
        }

        let has_news = occasion != Occasion::Update || !written.is_empty() || is_owner.is_some();
        if has_news {
            world.note_write(index);
        }
        let notifying = |&(property, differs): &(usize, bool)| {
            class.layout.properties[property].field.filter(|&field| differs && class.fields[field].notify.is_some())
        };
        let hears =
            !class.events.post_net_receive.is_empty() || written.iter().any(|property| notifying(property).is_some());
        let is_heard = occasion == Occasion::Spawn || has_news && hears;
        if is_heard && world.is_holding() {
            let (fields, old): (Vec<_>, _) =
                (written.iter().filter_map(notifying).collect(), world.copies.previous[class_id].clone());
            world.once_released(
                (index, Arrival::State),
                size_of_val(&*fields) + old.heap_bytes(),
                move |world, index| {
                    world.announce(index, occasion, &mut fields.into_iter(), &old);
                },
            );
        } else if is_heard {
            // Held back, so that a copy which destroys itself is still there for the rest of its events.
            world.batch(|world| {
                world.with_snapshot(
                    |copies| &mut copies.previous[class_id],
                    |world, old| world.announce(index, occasion, &mut written.iter().filter_map(notifying), old),
                );
            });
        }
        world.copies.written = written;
        Ok(())
    }
}
