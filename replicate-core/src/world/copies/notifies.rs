//! The game code that hears of an update.

use std::borrow::Cow;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Copies, Occasion};
use crate::class::Notify;
use crate::id::ActorId;
use crate::problem::ProblemKind;
use crate::state::{ItemNews, Snapshot, Source};
use crate::world::{SlotIndex, World};

impl World {
    /// Runs the events of an update that has been applied. `old` has the values that the notifying fields had.
    pub(super) fn announce(
        &mut self,
        index: SlotIndex,
        occasion: Occasion,
        notifying: &mut dyn Iterator<Item = usize>,
        old: &Snapshot,
    ) {
        let (id, class) = (self.slots[index].id, self.slots[index].class);
        if occasion == Occasion::Spawn {
            self.fire(index, &class.events.begin_play, ());
        }
        let mut notified = None;
        for field in notifying.filter(|&field| notified.replace(field) != Some(field)) {
            if class.fields[field].may_hold_handles {
                self.await_references(index, field, old);
            }
            self.notify(index, field, old, None);
        }
        self.fire(index, &class.events.post_net_receive, ());
        while let Some((holder, field)) = self.copies.awaited.take(id) {
            if !self.copies.awaited.gather(holder, field, id) {
                self.notify_arrivals(holder, field, &[id.bits()]);
            }
        }
    }

    /// Tells the fields that wait for many actors of those that have arrived.
    #[inline]
    pub(in crate::world) fn notify_gathered(&mut self) {
        while let Some((holder, field, arrived)) = self.copies.awaited.take_gathered() {
            self.batch(|world| world.notify_arrivals(holder, field, &arrived));
        }
    }

    fn notify_arrivals(&mut self, holder: ActorId, field: usize, arrived: &[u64]) {
        if let Some(holder) = self.slots.find(holder) {
            self.with_snapshot(
                |copies| &mut copies.received[holder.as_usize()],
                |world, received| world.notify(holder, field, received, Some(arrived)),
            );
        }
    }

    fn await_references(&mut self, index: SlotIndex, field: usize, old: &Snapshot) {
        let (slot, mut guard) = (&self.slots[index], self.limits.guard());
        guard.handles = Some(Vec::new());
        let (layout, mut values) = (&slot.class.layout, Cow::Borrowed(&self.copies.received[index.as_usize()]));
        if matches!(slot.class.fields[field].notify, Some(Notify::Each(_)))
            && !self.copies.awaited.is_waiting(slot.id, field)
        {
            // An item waits only for an actor that is absent when the item arrives.
            let (property, mut changed) = (&layout.properties[layout.fields[field].start], Snapshot::blank(layout));
            changed.list_mut(property).copy_values(&values.list(property).part_like(old.list(property)).0);
            values = Cow::Owned(changed);
        }
        let mut source = Source::new(&values, layout, field, &mut guard);
        // Storing the field has already reported a value that does not decode.
        slot.class.fields[field].ops.run.scan(&mut source).ok();
        self.copies.awaited.forget(slot.id, field..=field);
        for target in guard.handles.into_iter().flatten().map(ActorId::from_bits) {
            if target != ActorId::NONE && self.slots.find(target).is_none() {
                self.copies.awaited.add(slot.id, field, target);
            }
        }
    }

    /// Lends `work` one of the copies' snapshots, which is put back even after a panic.
    pub(super) fn with_snapshot(
        &mut self,
        snapshot: impl Fn(&mut Copies) -> &mut Snapshot,
        work: impl FnOnce(&mut Self, &Snapshot),
    ) {
        let taken = mem::take(snapshot(&mut self.copies));
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self, &taken)));
        *snapshot(&mut self.copies) = taken;
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }

    /// Runs a field's notify: for a change from `old`, or else because actors that it names have `arrived`.
    pub(in crate::world) fn notify(
        &mut self,
        index: SlotIndex,
        field_index: usize,
        old: &Snapshot,
        arrived: Option<&[u64]>,
    ) {
        let (class, mut guard) = (self.slots[index].class, self.limits.guard());
        let field = &class.fields[field_index];
        let outcome = match field.notify {
            Some(Notify::Method(on_rep)) => {
                let mut old = Source::new(old, &class.layout, field_index, &mut guard);
                self.lend(index, field.ops.part, |part, cx| on_rep(part, cx, &mut old))
            }
            Some(Notify::Each(prepare)) => {
                let property = &class.layout.properties[class.layout.fields[field_index].start];
                let old = old.list(property);
                let news = match arrived {
                    Some(actors) => Some(ItemNews::Resolved(old, actors)),
                    None => self.notified_state(index).map(|new| ItemNews::Replaced { old, new: new.list(property) }),
                };
                let prepared = news.map(|news| prepare(news, &mut guard));
                prepared.map(|prepared| prepared.map(|notifies| _ = self.lend(index, field.ops.part, notifies)))
            }
            Some(Notify::Event) => return self.fire(index, &class.events.replicated_event, field.name),
            None => return,
        };
        if let Some(Err(error)) = outcome {
            self.problems.report(ProblemKind::Undecodable, (field.class, field.name), None, error);
        }
    }

    /// The values that an actor's notifies are telling of. Its struct may have been written to since.
    fn notified_state(&self, index: SlotIndex) -> Option<&Snapshot> {
        let received = || self.received(index, self.slots[index].id);
        self.host.state(index).or_else(|| self.predicted_state(index)).or_else(received)
    }
}
