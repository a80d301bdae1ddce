//! What a relay does to its server's world, whose classes are foreign: it poses each actor as the game's server had it.

use std::time::Duration;

use crate::class::ClassId;
use crate::id::ActorId;
use crate::role::ConnectionId;
use crate::state::Snapshot;
use crate::stub::Target;
use crate::wire::BitReader;
use crate::world::{SlotIndex, World, relaying};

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

    /// Adds an actor under the id that the game's server gave it, which no living actor has.
    pub fn add(self, id: ActorId, class: ClassId) -> SlotIndex {
        relaying::add(self.world, id, class)
    }

    /// Has an actor treated as spawned in this tick, so that its calls open its channels.
    pub fn introduce(self, index: SlotIndex) {
        relaying::introduce(self.world, index);
    }

    /// Gives an actor these properties of `state`, which it had at `time` of the recording.
    pub fn pose(self, index: SlotIndex, state: &Snapshot, properties: &[usize], time: Duration) {
        relaying::pose(self.world, index, state, properties, time);
    }

    /// Keeps an actor to one connection, or to none while `owner` is `None`; or with `is_private` false, shows it to all.
    pub fn reserve(self, index: SlotIndex, is_private: bool, owner: Option<ConnectionId>) {
        relaying::reserve(self.world, index, is_private, owner);
    }

    /// Makes an actor one that each connection is sent once, or one that it follows.
    pub fn set_temporary(self, index: SlotIndex, is_temporary: bool) {
        relaying::set_temporary(self.world, index, is_temporary);
    }

    /// Closes an actor's channels, and keeps its slot: posing all of its properties brings it back.
    pub fn withdraw(self, index: SlotIndex) {
        relaying::withdraw(self.world, index);
    }

    /// Tears an actor off.
    pub fn tear_off(self, index: SlotIndex) {
        relaying::tear_off(self.world, index);
    }

    /// Queues a call whose arguments are bits already, in a server's world or a client's.
    pub fn send_call(self, index: SlotIndex, call: usize, target: Target, bits: BitReader<'_>) {
        relaying::send_call(self.world, index, call, target, bits);
    }
}
