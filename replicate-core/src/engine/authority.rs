//! What a server does to its world.

use crate::class::{ClassError, Classes};
use crate::role::{ConnectionId, NetMode};
use crate::wire::ValueLimits;
use crate::world::{DirtyFlags, LinkState, SlotIndex, World, recording, sending};

/// A server's view of its world.
#[derive(Debug)]
pub struct Authority<'w> {
    world: &'w mut World,
}

impl<'w> Authority<'w> {
    #[inline]
    pub(super) fn new(world: &'w mut World) -> Self {
        Self { world }
    }

    /// A server's world, which keeps track of what changes.
    pub fn new_world(classes: Classes, net_mode: NetMode, limits: ValueLimits) -> Result<World, ClassError> {
        sending::new_world(classes, net_mode, limits)
    }

    /// Adds a connection that has been admitted.
    pub fn add_player(self, connection: ConnectionId) {
        self.world.players.remote.entry(connection).or_default().link.is_up = true;
    }

    /// Says whether calls can go out on a connection.
    #[inline]
    pub fn set_link(self, connection: ConnectionId, link: LinkState) {
        self.world.players.remote.entry(connection).and_modify(|player| player.link = link);
    }

    /// Destroys the controllers of a connection that has ended, and forgets it.
    pub fn remove_player(self, connection: ConnectionId) {
        sending::remove_player(self.world, connection);
    }

    /// The connections that are to end in this tick: with the game's reason, or with none after a panic.
    #[inline]
    pub fn kicks(self) -> &'w mut Vec<(ConnectionId, Option<String>)> {
        &mut self.world.players.kicks
    }

    /// Runs game code on behalf of one client. A panic is reported, ends that connection in this tick, and gives `None`.
    #[inline]
    pub fn isolate<R>(
        self,
        member: (&'static str, &'static str),
        connection: Option<ConnectionId>,
        work: impl FnOnce(&mut World) -> R,
    ) -> Option<R> {
        self.world.isolate(member, connection, work)
    }

    /// Adds to `out` each actor that something has happened to since the last call.
    pub fn take_dirty(self, out: &mut Vec<(SlotIndex, DirtyFlags)>) {
        sending::take_touched(self.world, out);
    }

    /// Has the conditions of all that a connection owns evaluated again in the next flush.
    pub fn reevaluate_owned(self, connection: ConnectionId) {
        recording::rejudge_owned(self.world, connection);
    }

    /// Notes that a temporary actor's channel to its owner has closed.
    pub fn spend_for_owner(self, index: SlotIndex) {
        sending::spend_for_owner(self.world, index);
    }

    /// Frees the slot of a dead actor, whose last calls have been sent.
    pub fn release(self, index: SlotIndex) {
        sending::release(self.world, index);
    }
}
