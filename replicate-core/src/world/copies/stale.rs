//! The copies that a client keeps while it rejoins. Each is brought up to date where it is, or goes if it is not sent again.

use crate::class::{ClassId, Flags};
use crate::end_reason::EndReason;
use crate::id::ActorId;
use crate::role::Role;
use crate::world::{SlotIndex, World};

impl World {
    /// Starts on a new link, whose server knows nothing of what this client has, and has a clock of its own.
    pub(in crate::world) fn begin_renewal(&mut self) {
        self.restart_motion();
        for index in self.slots.indices() {
            if self.received(index, self.slots[index].id).is_some() {
                self.copies.stale.insert(index);
                self.start_drawing(index);
            }
        }
    }

    /// Whether the opening in hand is of a stale copy. One that has become another actor makes way for that.
    pub(super) fn take_stale(&mut self, id: ActorId, class: ClassId) -> bool {
        let Some(index) = self.slots.find(id).filter(|index| self.copies.stale.remove(index)) else { return false };
        let slot = &mut self.slots[index];
        if slot.class_id != class || slot.role == Role::Authority && !slot.flags.has(Flags::KEPT) {
            slot.end_reason = Some(EndReason::OutOfSight);
            self.remove(index);
            return false;
        }
        true
    }

    /// The copies that the server has not sent again.
    pub(in crate::world) fn stale_copies(&self) -> Vec<SlotIndex> {
        let mut stale: Vec<_> = self.copies.stale.iter().copied().collect();
        stale.sort_unstable();
        // A torn-off or temporary one lives on, and stays stale in case it is sent after all.
        stale.retain(|&index| !self.slots[index].flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY));
        stale
    }
}
