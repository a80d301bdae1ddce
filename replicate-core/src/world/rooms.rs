//! Which room each actor is in, and what goes along when one moves.

use super::slots::Tie;
use super::{SlotIndex, World};
use crate::error::Refused;
use crate::id::ActorId;
use crate::role::Role;
use crate::room::Room;

impl World {
    pub(crate) fn set_room(&mut self, index: SlotIndex, room: Room) -> Result<(), Refused> {
        let slot = &self.slots[index];
        if slot.role != Role::Authority {
            return self.refuse(index, "set_room", Refused::NotAuthority);
        }
        if slot.extra().parent != ActorId::NONE && slot.room != room {
            return self.refuse(index, "set_room", Refused::Attached);
        }
        self.move_to_room(index, room);
        Ok(())
    }

    /// Moves an actor with all that it carries, and all that it owns in the same room and nothing else carries.
    pub(super) fn move_to_room(&mut self, index: SlotIndex, room: Room) {
        let from = self.slots[index].room;
        let mut moving = Vec::from_iter((from != room).then_some(index));
        while let Some(index) = moving.pop() {
            self.put_in_room(index, room);
            self.cut_footings(index);
            self.reevaluate(index);
            let extra = self.slots[index].extra();
            let is_free = |&&owned: &&SlotIndex| self.slots[owned].extra().parent == ActorId::NONE;
            let followers = extra.tied(Tie::Attached).iter().chain(extra.tied(Tie::Owned).iter().filter(is_free));
            moving.extend(followers.filter(|&&follower| self.slots[follower].room == from));
        }
    }

    /// Changes one actor's room, and its place in the grid.
    pub(super) fn put_in_room(&mut self, index: SlotIndex, room: Room) {
        if std::mem::replace(&mut self.slots[index].room, room) != room {
            self.has_rooms = true;
            self.refile(index);
        }
    }

    /// The room of an actor's owner, or the main one if it has none.
    pub(super) fn owners_room(&self, index: SlotIndex) -> Room {
        self.slots.get(self.slots[index].owner).map_or(Room::MAIN, |owner| owner.room)
    }
}
