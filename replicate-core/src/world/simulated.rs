//! Actors that a shared simulation moves on every machine, so that their own movement is not sent.

use super::{DirtyFlags, World};
use crate::class::Flags;
use crate::id::ActorId;
use crate::motion::Movement;
use crate::role::Role;

impl World {
    pub(crate) fn simulate(&mut self, id: ActorId, Movement { pose, velocity }: Movement) {
        let is_sound = super::is_finite(pose.location) && super::is_finite(velocity);
        let Some(index) = self.slots.find(id).filter(|_| is_sound) else { return };
        self.set_flag(index, Flags::REPLICATE_MOVEMENT, false);
        let slot = &mut self.slots[index];
        slot.flags.set(Flags::SIMULATED, true);
        if (slot.location, slot.rotation, slot.velocity) != (pose.location, pose.rotation, velocity) {
            (slot.rotation, slot.velocity) = (pose.rotation, velocity);
            self.set_location(index, pose.location);
            if self.slots[index].role == Role::Authority {
                self.mark_dirty(index, DirtyFlags::WRITTEN)
            } else {
                self.note_write(index)
            }
        }
    }

    /// Leaves an actor's movement to the server again.
    pub(crate) fn stop_simulating(&mut self, id: ActorId) {
        if let Some(index) = self.slots.find(id) {
            let slot = &mut self.slots[index];
            slot.flags.set(Flags::SIMULATED, false);
            let is_sent = slot.class.defaults.flags.has(Flags::REPLICATE_MOVEMENT);
            self.set_flag(index, Flags::REPLICATE_MOVEMENT, is_sent);
            self.restore_property(index, 0);
        }
    }
}
