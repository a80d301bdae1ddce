//! What a relay does to its server's world, whose classes are foreign: it poses each actor as the game's server had it.

use std::any::Any;
use std::time::Duration;

use super::{Map, Touch, World};
use crate::class::{ClassId, Classes, Flags, Puppet};
use crate::id::{ActorId, Origin};
use crate::role::{ConnectionId, Role};
use crate::schema::Schema;
use crate::state::Snapshot;
use crate::state::builtin::{Expiry, Status};
use crate::stub::{OutgoingCall, Target};
use crate::wire::{BitReader, Scalar};

/// The classes of a schema that has passed [`Schema::check_foreign`], each with its default state.
pub fn classes(schema: Schema, defaults: Vec<Snapshot>) -> Classes {
    Classes::foreign(schema, defaults)
}

/// A map with no actors, which passes for the game's map of this name and digest.
pub fn map(name: &str, digest: u64) -> Map {
    let mut map = Map::new(name);
    map.foreign_digest = Some(digest);
    map
}

/// The digest that a map was given by [`map`].
pub fn digest_of(map: &Map) -> Option<u64> {
    map.foreign_digest
}

/// Adds an actor under the id that the game's server gave it, which no living actor has. Returns its slot.
pub fn add(world: &mut World, id: ActorId, class: ClassId) -> u32 {
    let index = world.add(Ok(id), class, Box::new(Puppet::default()));
    // A client may have kept it from the map, and then needs the values that equal the class default too.
    world.slots[index].flags.set(Flags::KEPT, id.origin() == Origin::Placed);
    introduce(world, index);
    index
}

/// Has an actor treated as spawned in this tick, so that its calls open its channels.
pub fn introduce(world: &mut World, index: u32) {
    world.touch(index, Touch::SPAWNED.and(Touch::WRITTEN).and(Touch::REJUDGE));
}

/// Gives an actor these properties of `state`, which it had at `time` of the recording.
pub fn pose(world: &mut World, index: u32, state: &Snapshot, properties: &[usize], time: Duration) {
    let slot = &mut world.slots[index];
    let layout = &slot.class.layout;
    match slot.actor.as_deref_mut().and_then(|actor| (actor as &mut dyn Any).downcast_mut()) {
        Some(Puppet(Some(held))) => {
            properties.iter().for_each(|&property| held.copy_property(state, &layout.properties[property]))
        }
        Some(Puppet(none)) => *none = Some(state.clone()),
        None => return,
    }
    (slot.location, slot.velocity, slot.rotation) = layout.movement.restore(&state.words);
    if properties.last().is_none_or(|&property| property < layout.first_trailing()) {
        return world.touch(index, Touch::WRITTEN);
    }
    let lanes = |offset: usize| state.lanes(&layout.properties[layout.first_trailing() + offset]);
    let id = |offset: usize| ActorId::from_bits(Scalar::Handle.unpack(lanes(offset)) as u64);
    let status = Status::from_word(lanes(0)[0]);
    (slot.remote_role, slot.owner, slot.instigator) = (status.remote_role, id(1), id(2));
    slot.flags.set(Flags::HIDDEN, status.hidden);
    slot.flags.set(Flags::PLAYER, status.is_player);
    if status.teleports != slot.extra().teleports {
        slot.extra_mut().teleports = status.teleports;
    }
    if id(3) != ActorId::NONE || slot.extra().parent != ActorId::NONE {
        let extra = slot.extra_mut();
        (extra.parent, extra.offset) = (id(3), layout.movement.location.restore_vector(lanes(4)));
    }
    // It is only passed on: the game's server says when the actor ends.
    let expiry = Expiry::of(layout, state).shifted(time, world.now);
    if properties.last() == Some(&(layout.properties.len() - 1)) && expiry != slot.extra().expiry {
        slot.extra_mut().expiry = expiry;
    }
    world.touch(index, Touch::WRITTEN.and(Touch::REJUDGE));
}

/// Keeps an actor to one connection, or to none while `owner` is `None`; or with `is_private` false, shows it to all.
pub fn reserve(world: &mut World, index: u32, is_private: bool, owner: Option<ConnectionId>) {
    let (slot, owner) = (&mut world.slots[index], owner.filter(|_| is_private));
    if slot.flags.has(Flags::ONLY_RELEVANT_TO_OWNER) != is_private || slot.connection != owner {
        slot.flags.set(Flags::ONLY_RELEVANT_TO_OWNER, is_private);
        slot.connection = owner;
        world.touch(index, Touch::REJUDGE);
    }
}

/// Makes an actor one that each connection is sent once, or one that it follows.
pub fn set_temporary(world: &mut World, index: u32, is_temporary: bool) {
    world.slots[index].flags.set(Flags::NET_TEMPORARY, is_temporary);
}

/// Closes an actor's channels, and keeps its slot: posing all of its properties brings it back.
pub fn withdraw(world: &mut World, index: u32) {
    world.slots[index].remote_role = Role::None;
    world.touch(index, Touch::REJUDGE);
}

/// Tears an actor off.
pub fn tear_off(world: &mut World, index: u32) {
    world.set_flag(index, Flags::TORN_OFF, true);
}

/// Queues a call whose arguments are bits already, in a server's world or a client's.
pub fn send_call(world: &mut World, index: u32, call: usize, target: Target, bits: BitReader<'_>) {
    let (slot, outbox) = (&world.slots[index], &mut world.outbox);
    let start = outbox.arguments.len();
    outbox.arguments.append(bits);
    let arguments = start..outbox.arguments.len();
    outbox.calls.push(OutgoingCall { id: slot.id, slot: index, class: slot.class_id, call, target, arguments });
}
