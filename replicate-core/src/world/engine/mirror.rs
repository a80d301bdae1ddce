//! What a relay does to its server's world, whose classes are foreign: it poses each actor as the game's server had it.

use std::any::Any;
use std::time::Duration;

use crate::class::{ClassId, Classes, Flags, ForeignCall, MirroredActor};
use crate::end_reason::EndReason;
use crate::error::NotRun;
use crate::id::{ActorId, Origin};
use crate::role::{ConnectionId, Role};
use crate::schema::Schema;
use crate::state::Snapshot;
use crate::wire::BitReader;
use crate::world::{DirtyFlags, Map, OutgoingCall, SlotIndex, Target, World};

/// A relay's view of its spectators' world.
#[derive(Debug)]
pub struct Mirror<'w> {
    world: &'w mut World,
}

impl<'w> Mirror<'w> {
    #[inline]
    pub(super) fn new(world: &'w mut World) -> Self {
        Self { world }
    }

    /// The classes of a schema that has passed [`Schema::check_foreign`], each with its default state.
    pub fn classes(schema: Schema, defaults: Vec<Snapshot>) -> Classes {
        Classes::foreign(schema, defaults)
    }

    /// A map with no actors, which passes for the game's map of this name and digest.
    pub fn map(name: &str, digest: u64) -> Map {
        Map::foreign(name, digest)
    }

    /// Adds an actor under the id that the game's server gave it, which no living actor has. Returns its slot.
    pub fn add(self, id: ActorId, class: ClassId) -> SlotIndex {
        let index = self.world.add(Ok(id), class, Box::new(MirroredActor::default()));
        // A client may have kept it from the map, and then needs the values that equal the class default too.
        self.world.slots[index].flags.set(Flags::KEPT, id.origin() == Origin::Placed);
        self.introduce(index);
        index
    }

    /// Has an actor treated as spawned in this tick, so that its calls open its channels.
    pub fn introduce(self, index: SlotIndex) {
        self.world.slots[index].end_reason = None;
        self.world.mark_dirty(index, DirtyFlags::SPAWNED | DirtyFlags::WRITTEN | DirtyFlags::RELEVANCY);
    }

    /// Gives an actor these properties of `state`, which it had at `time` of the recording.
    pub fn pose(self, index: SlotIndex, state: &Snapshot, properties: &[usize], time: Duration) {
        let slot = &mut self.world.slots[index];
        let layout = &slot.class.layout;
        match slot.actor.as_deref_mut().and_then(|actor| (actor as &mut dyn Any).downcast_mut()) {
            Some(MirroredActor(Some(held))) => {
                properties.iter().for_each(|&property| held.copy_property(state, &layout.properties[property]))
            }
            Some(MirroredActor(none)) => *none = Some(state.clone()),
            None => return,
        }
        (slot.location, slot.velocity, slot.rotation) = layout.movement.restore(state.words());
        if properties.first() == Some(&0) {
            self.world.note_move(index);
        }
        if properties.last().is_none_or(|&property| property < layout.first_trailing()) {
            return self.world.mark_dirty(index, DirtyFlags::WRITTEN);
        }
        self.world.slots.copy_builtins(index, state);
        self.world.slots.copy_footing(index, state);
        self.world.put_in_room(index, state.room(layout));
        let slot = &mut self.world.slots[index];
        slot.remote_role = state.status(layout).remote_role;
        // It is only passed on: the game's server says when the actor ends.
        let expiry = state.expiry(layout).shifted(time, self.world.now);
        if properties.contains(&layout.expiry()) && expiry != slot.extra().expiry {
            slot.extra.get_mut().expiry = expiry;
        }
        self.world.mark_dirty(index, DirtyFlags::WRITTEN | DirtyFlags::RELEVANCY);
    }

    /// Keeps an actor to one connection, or to none while `owner` is `None`; or with `is_private` false, shows it to all.
    pub fn reserve(self, index: SlotIndex, is_private: bool, owner: Option<ConnectionId>) {
        let (slot, owner) = (&mut self.world.slots[index], owner.filter(|_| is_private));
        if slot.flags.has(Flags::ONLY_RELEVANT_TO_OWNER) != is_private || slot.connection != owner {
            slot.flags.set(Flags::ONLY_RELEVANT_TO_OWNER, is_private);
            slot.connection = owner;
            self.world.mark_dirty(index, DirtyFlags::RELEVANCY);
        }
    }

    /// Makes an actor one that each connection is sent once, or one that it follows.
    pub fn set_temporary(self, index: SlotIndex, is_temporary: bool) {
        self.world.slots[index].flags.set(Flags::NET_TEMPORARY, is_temporary);
    }

    /// Closes an actor's channels, and keeps its slot: posing all of its properties brings it back.
    pub fn withdraw(self, index: SlotIndex, reason: EndReason) {
        (self.world.slots[index].remote_role, self.world.slots[index].end_reason) = (Role::None, Some(reason));
        self.world.mark_dirty(index, DirtyFlags::RELEVANCY);
    }

    /// Tears an actor off.
    pub fn tear_off(self, index: SlotIndex) {
        self.world.set_flag(index, Flags::TORN_OFF, true);
    }

    /// Queues a call whose arguments are bits already, in a server's world or a client's.
    pub fn send_call(self, index: SlotIndex, call: usize, target: Target, bits: BitReader<'_>) {
        let (slot, outbox) = (&self.world.slots[index], &mut self.world.outbox);
        let start = outbox.arguments.len();
        outbox.arguments.append(bits);
        let arguments = start..outbox.arguments.len();
        outbox.calls.push(OutgoingCall {
            id: slot.id,
            slot: index,
            class: slot.class_id,
            call,
            target,
            arguments,
            ticket: None,
        });
    }

    /// Queues a spectator's call in the relay's own client. Its reply, if it has one, is emitted there.
    pub fn forward(self, index: SlotIndex, call: &ForeignCall) -> Result<(), NotRun> {
        let (caller, function) = (call.caller, Some((self.world.slots[index].class_id, call.call)));
        if caller.ticket.is_some() && self.world.requests.is_full() {
            return Err(NotRun::Dropped);
        }
        let ticket = caller.ticket.map(|_| {
            self.world.requests.add(Some(index), Some(call.call), move |world, _, answer| {
                caller.reply(function, answer).into_iter().for_each(|reply| world.emit(reply));
            })
        });
        Mirror::new(self.world).send_call(index, call.call, Target::Server, call.arguments.reader());
        self.world.outbox.calls.last_mut().into_iter().for_each(|queued| queued.ticket = ticket);
        Ok(())
    }

    /// Begins or ends a group: what happens to actors meanwhile, spectators apply together.
    pub fn group(self, begins: bool) {
        self.world.marks = if begins { DirtyFlags::GROUPING } else { DirtyFlags::empty() };
    }
}
