//! Changes to where an actor is and whose it is, and what follows from them for others.

use std::mem;

use super::SlotIndex;
use super::grid::GridEntry;
use super::slots::Tie;
use super::{DirtyFlags, World};
use crate::class::Flags;
use crate::error::Refused;
use crate::id::ActorId;
use crate::math::Vector;
use crate::role::{NetMode, Role};

impl World {
    #[inline]
    pub(crate) fn set_location(&mut self, index: SlotIndex, location: Vector) {
        self.slots[index].location = location;
        self.refile(index);
        self.carry_attached(index);
    }

    /// Has the grids follow a change of room or location.
    #[inline]
    pub(super) fn refile(&mut self, index: SlotIndex) {
        let &super::Slot { room, location, class_id, .. } = &self.slots[index];
        self.grid.relocate(&mut self.slots, index, room, location);
        self.searches.note(class_id, index);
    }

    /// Moves all that is attached to an actor, or stands on it, to where it now belongs.
    #[inline]
    pub(crate) fn carry_attached(&mut self, index: SlotIndex) {
        if self.slots[index].extra().carried().next().is_some() {
            self.place_carried(index);
        }
    }

    fn place_carried(&mut self, index: SlotIndex) {
        let mut carried: Vec<_> = self.slots[index].extra().carried().collect();
        while let Some(child) = carried.pop() {
            let (extra, rotation) = (self.slots[child].extra(), self.slots[child].rotation);
            let hanging =
                self.slots.get(extra.parent).map(|parent| parent.location + parent.rotation.rotate(extra.offset));
            if let Some(location) = hanging.or_else(|| self.follow_base(child))
                && (mem::replace(&mut self.slots[child].location, location) != location
                    || self.slots[child].rotation != rotation)
            {
                self.refile(child);
                self.mark_dirty(child, DirtyFlags::WRITTEN);
            }
            carried.extend(self.slots[child].extra().carried());
        }
    }

    /// Has the server evaluate an actor again in this tick, with all that is attached to it and so is relevant with it.
    pub(crate) fn reevaluate(&mut self, index: SlotIndex) {
        self.mark_dirty(index, DirtyFlags::RELEVANCY | DirtyFlags::WRITTEN);
        let mut below = self.slots[index].extra().tied(Tie::Attached).to_vec();
        while let Some(child) = below.pop() {
            if self.mark_once(child, DirtyFlags::RELEVANCY | DirtyFlags::WITH_ATTACHED) {
                below.extend(self.slots[child].extra().tied(Tie::Attached));
            }
        }
    }

    /// Returns false if those below it need not be visited, as they have been in this tick. A chain that is taken apart link by
    /// link would otherwise be walked for each.
    fn mark_once(&mut self, index: SlotIndex, flags: DirtyFlags) -> bool {
        let is_marked = self.marks.is_empty() && self.slots[index].dirty.contains(flags);
        self.mark_dirty(index, flags);
        self.dirty.is_some() && !is_marked
    }

    pub(crate) fn set_flag(&mut self, index: SlotIndex, flag: Flags, on: bool) {
        if self.slots[index].flags.has(flag) != on {
            self.slots[index].flags.set(flag, on);
            self.reevaluate(index);
        }
    }

    pub(crate) fn set_cull_distance(&mut self, index: SlotIndex, distance: Option<f32>) {
        let distance = distance.unwrap_or(f32::INFINITY);
        self.grid.remove(&mut self.slots, index);
        let has_changed = mem::replace(&mut self.slots[index].cull_distance, distance) != distance;
        if distance.is_finite() && self.net_mode != NetMode::Client {
            let (room, location) = (self.slots[index].room, self.slots[index].location);
            self.grid.insert(&mut self.slots, room, GridEntry { slot: index, location, cull_distance: distance });
        }
        if has_changed {
            self.reevaluate(index);
        }
    }

    pub(crate) fn set_remote_role(&mut self, index: SlotIndex, role: Role) -> Result<(), Refused> {
        let slot = &mut self.slots[index];
        let why = if slot.role != Role::Authority {
            Refused::NotAuthority
        } else if role == Role::Authority {
            Refused::RemoteAuthority
        } else if slot.flags.has(Flags::PLAYER) && role != Role::AutonomousProxy {
            Refused::PlayerController
        } else {
            if mem::replace(&mut slot.remote_role, role) != role {
                self.reevaluate(index);
            }
            return Ok(());
        };
        self.refuse(index, "set_remote_role", why)
    }

    pub(crate) fn set_owner(&mut self, index: SlotIndex, owner: ActorId) -> Result<(), Refused> {
        let (slot, found) = (&self.slots[index], self.slots.find(owner));
        let is_above = |owner: SlotIndex| {
            owner == index || slot.owns_any() && self.slots.owners(&self.slots[owner]).any(|above| above.id == slot.id)
        };
        let why = if slot.role != Role::Authority {
            Refused::NotAuthority
        } else if owner == slot.owner {
            self.settle_ownership(index);
            return Ok(());
        } else if slot.flags.has(Flags::PLAYER) {
            Refused::PlayerController
        } else if let Some(why) = self.obstacle_to_owning(owner) {
            why
        } else if found.is_some_and(is_above) {
            Refused::Cycle
        } else {
            let follows = slot.room == self.owners_room(index) && slot.extra().parent == ActorId::NONE;
            self.hand_over(index, found);
            self.settle_ownership(index);
            if follows && found.is_some() {
                self.move_to_room(index, self.owners_room(index));
            }
            return Ok(());
        };
        self.refuse(index, "set_owner", why)
    }

    /// Why nothing can be given to an actor: it is gone, or its player has left and it is about to be nobody's.
    pub(super) fn obstacle_to_owning(&self, owner: ActorId) -> Option<Refused> {
        let Some(slot) = self.slots.get(owner) else { return (owner != ActorId::NONE).then_some(Refused::Gone) };
        let has_left = |connection| self.players.contains(connection) && !self.players.link(connection).is_up;
        slot.connection.is_some_and(has_left).then_some(Refused::NoSuchConnection)
    }

    /// The game has said whose an actor is, so what it lost before no longer counts.
    fn settle_ownership(&mut self, index: SlotIndex) {
        if self.slots[index].has_restrictions() || self.slots[index].owns_any() {
            self.lift_parent_restriction(index);
            for below in self.slots.descendants(index, Tie::Owned) {
                self.lift_owner_restrictions(below);
            }
        }
    }

    fn hand_over(&mut self, index: SlotIndex, owner: Option<SlotIndex>) {
        self.slots.untie(Tie::Owned, index);
        self.slots[index].owner = owner.map_or(ActorId::NONE, |owner| self.slots[owner].id);
        if let Some(owner) = owner {
            self.slots.tie(Tie::Owned, index, owner);
        }
        let connection = owner.and_then(|owner| self.slots[owner].connection);
        let mut below = vec![index];
        while let Some(owned) = below.pop() {
            let slot = &mut self.slots[owned];
            let has_changed_hands = mem::replace(&mut slot.connection, connection) != connection;
            if has_changed_hands {
                slot.flags.set(Flags::SPENT_FOR_OWNER, false);
            }
            self.reevaluate(owned);
            if self.mark_once(owned, DirtyFlags::WITH_OWNED) || has_changed_hands {
                below.extend(self.slots[owned].extra().tied(Tie::Owned));
            }
        }
    }

    pub(crate) fn attach(&mut self, index: SlotIndex, parent: ActorId, offset: Vector) -> Result<(), Refused> {
        let (slot, found) = (&self.slots[index], self.slots.find(parent));
        let is_above = |parent: SlotIndex| {
            let carries = slot.extra().carried().next().is_some();
            parent == index || carries && self.slots.carriers(&self.slots[parent]).any(|above| above.id == slot.id)
        };
        let why = if slot.role != Role::Authority {
            Refused::NotAuthority
        } else if found.is_none() && parent != ActorId::NONE {
            Refused::Gone
        } else if found.is_some_and(is_above) {
            Refused::Cycle
        } else if !super::is_finite(offset) {
            Refused::InvalidNumber
        } else {
            self.hang_from(index, None, Vector::ZERO);
            self.lift_parent_restriction(index);
            self.hang_from(index, found, offset);
            found.into_iter().for_each(|parent| self.move_to_room(index, self.slots[parent].room));
            return Ok(());
        };
        self.refuse(index, "attach_to", why)
    }

    fn hang_from(&mut self, index: SlotIndex, parent: Option<SlotIndex>, offset: Vector) {
        self.leave_parent(index);
        let id = parent.map_or(ActorId::NONE, |parent| self.slots[parent].id);
        let extra = self.slots[index].extra.get_mut();
        (extra.parent, extra.offset) = (id, offset);
        if let Some(parent) = parent {
            self.leave_base(index);
            self.slots.tie(Tie::Attached, index, parent);
            // A pawn is relevant to whoever looks through something attached to it.
            self.mark_dirty(parent, DirtyFlags::RELEVANCY);
            let parent = &self.slots[parent];
            self.set_location(index, parent.location + parent.rotation.rotate(offset));
        }
        self.reevaluate(index);
    }

    fn leave_parent(&mut self, index: SlotIndex) {
        if let Some(parent) = self.slots.untie(Tie::Attached, index) {
            self.mark_dirty(parent, DirtyFlags::RELEVANCY);
        }
    }

    /// Frees what a dying actor owns and carries. It keeps its own owner and parent, for its last calls.
    pub(super) fn cut_ties(&mut self, index: SlotIndex) {
        self.slots.untie(Tie::Owned, index);
        self.leave_parent(index);
        self.cut_footings(index);
        while let Some(&owned) = self.slots[index].extra().tied(Tie::Owned).last() {
            self.hand_over(owned, None);
        }
        while let Some(&child) = self.slots[index].extra().tied(Tie::Attached).last() {
            self.hang_from(child, None, Vector::ZERO);
            self.drop_needless_restriction(child);
        }
    }
}
