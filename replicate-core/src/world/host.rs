//! `notify_host`: notifies for the player at a listen server or in standalone play, as a lossless client gets them.

use rustc_hash::FxHashMap;

use super::World;
use super::slots::{DirtyFlags, SlotIndex};
use super::tracker::{ChangeTracker, Tracking, Turn};
use crate::role::NetMode;
use crate::state::Snapshot;
use crate::wire::ValueLimits;

pub(super) struct Host {
    tracker: ChangeTracker,
    /// What each actor's last notifies were for.
    notified: FxHashMap<SlotIndex, Snapshot>,
    changed: Vec<usize>,
}

impl Host {
    pub fn new(limits: ValueLimits) -> Self {
        Self {
            tracker: ChangeTracker::new(Tracking::Host, limits),
            notified: FxHashMap::default(),
            changed: Vec::new(),
        }
    }

    /// What an actor's notifies are telling of, while they run.
    pub fn state(&self, index: SlotIndex) -> Option<&Snapshot> {
        self.tracker.get(index).map(|tracked| &tracked.shadow().snapshot)
    }

    pub fn forget(&mut self, index: SlotIndex) {
        self.tracker.stop(index);
        self.notified.remove(&index);
    }
}

impl World {
    pub(super) fn mark_for_host(&mut self, index: SlotIndex, dirty: DirtyFlags) {
        if matches!(self.net_mode, NetMode::Standalone | NetMode::ListenServer) {
            self.host.tracker.mark(index, dirty);
            self.host.tracker.enqueue(index);
        }
    }

    pub(super) fn notify_host(&mut self) {
        self.host.tracker.set_time(self.now, self.now);
        for _ in 0..self.host.tracker.queue().len() {
            if let Some(index) = self.host.tracker.dequeue().filter(|&index| self.slots[index].is_alive())
                && matches!(self.host.tracker.take_turn(index, &self.slots[index], false), Turn::Due | Turn::Forced)
            {
                self.batch(|world| world.notify_host_of(index));
            }
        }
    }

    fn notify_host_of(&mut self, index: SlotIndex) {
        let (slot, Host { tracker, notified, changed }) = (&self.slots[index], &mut self.host);
        let mut previous = notified.remove(&index).inspect(|_| tracker.diff(index, slot)).unwrap_or_else(|| {
            let mut start = self.registry[slot.class_id].default.clone();
            slot.class
                .itemised_properties()
                .for_each(|property| start.list_mut(&slot.class.layout.properties[property]).clear());
            tracker.start(index, slot, &start);
            start
        });
        let (layout, mut fields) = (&slot.class.layout, std::mem::take(changed));
        fields.extend(tracker.changes().iter().filter_map(|change| layout.properties[change.property as usize].field));
        fields.dedup();
        fields.drain(..).for_each(|field| self.notify(index, field, &previous, None));
        let Host { tracker, notified, changed } = &mut self.host;
        if let Some(tracked) = tracker.get(index) {
            for change in tracker.changes() {
                previous.copy_property(&tracked.shadow().snapshot, &layout.properties[change.property as usize]);
            }
            notified.insert(index, previous);
        }
        *changed = fields;
    }
}
