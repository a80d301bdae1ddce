//! Actors that stand on platforms. Unlike an attached one, such an actor walks about and keeps its own relevancy.

use super::{DirtyFlags, Slot, SlotIndex, Tie, World};
use crate::error::Refused;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::motion::Footing;
use crate::role::Role;

impl World {
    /// What an actor stands on, if that is here.
    #[inline]
    pub(crate) fn base_of(&self, slot: &Slot) -> Option<&Slot> {
        let base = slot.extra().footing.base;
        if base == ActorId::NONE { None } else { self.slots.get(base) }
    }

    pub(crate) fn set_base(&mut self, index: SlotIndex, base: ActorId) -> Result<(), Refused> {
        let slot = &self.slots[index];
        let is_claimed = slot.class.defaults.motion.predictor.is_some_and(|by| by.claim.is_some());
        let why = match self.slots.get(base) {
            _ if is_claimed || slot.role != Role::Authority && !self.is_predicting(index) => Refused::NotAuthority,
            _ if base == slot.extra().footing.base => return Ok(()),
            None if base == ActorId::NONE => {
                self.leave_base(index);
                return Ok(());
            }
            None => Refused::Gone,
            Some(_) if slot.extra().parent != ActorId::NONE => Refused::Attached,
            Some(platform) if platform.class.defaults.motion.platform.is_none() => Refused::NotPlatform,
            Some(platform) if base == slot.id || self.slots.carriers(platform).any(|above| above.id == slot.id) => {
                Refused::Cycle
            }
            Some(platform) => {
                let offset = platform.rotation.unrotate(slot.location - platform.location);
                self.stand(index, Footing { base: platform.id, offset, yaw: platform.rotation.yaw });
                return Ok(());
            }
        };
        self.refuse(index, "set_base", why)
    }

    /// Gives an actor a footing, and leaves it where it is.
    pub(super) fn stand(&mut self, index: SlotIndex, footing: Footing) {
        self.leave_base(index);
        if let Some(base) = self.slots.find(footing.base).filter(|_| self.slots[index].role == Role::Authority) {
            self.slots.tie(Tie::Riding, index, base);
        }
        self.slots[index].extra.get_mut().footing = footing;
    }

    pub(super) fn leave_base(&mut self, index: SlotIndex) {
        self.slots.untie(Tie::Riding, index);
        if self.slots[index].extra().footing.base != ActorId::NONE {
            self.slots[index].extra.get_mut().footing = Footing::NONE;
            self.mark_dirty(index, DirtyFlags::WRITTEN);
        }
    }

    /// Leaves an actor standing on nothing, and nothing standing on it.
    pub(super) fn cut_footings(&mut self, index: SlotIndex) {
        self.leave_base(index);
        while let Some(&rider) = self.slots[index].extra().tied(Tie::Riding).last() {
            self.leave_base(rider);
        }
    }

    /// Moves an actor by its own will, and so across its base.
    #[inline]
    pub(crate) fn walk_to(&mut self, index: SlotIndex, location: Vector) {
        let slot = &self.slots[index];
        if let Some(base) = self.base_of(slot) {
            // By the difference, so that one which stands still gathers no rounding errors.
            let stride = base.rotation.unrotate(location - slot.location);
            self.slots[index].extra.get_mut().footing.offset += stride;
        }
        self.set_location(index, location);
    }

    /// Turns an actor as far as its base has turned, and returns where that base now puts it.
    pub(super) fn follow_base(&mut self, index: SlotIndex) -> Option<Vector> {
        let base = self.base_of(&self.slots[index])?;
        let (location, rotation, slot) = (base.location, base.rotation, &mut self.slots[index]);
        let footing = &mut slot.extra.get_mut().footing;
        let turn = rotation.yaw.wrapping_sub(std::mem::replace(&mut footing.yaw, rotation.yaw));
        slot.rotation.yaw = slot.rotation.yaw.wrapping_add(turn).rem_euclid(Rotator::TURN);
        Some(location + rotation.rotate(footing.offset))
    }
}
