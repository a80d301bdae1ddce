//! What a server does to its world.

use std::io::Read;
use std::mem;
use std::time::Duration;

use crate::class::{ClassError, Classes, Flags};
use crate::end_reason::EndReason;
use crate::role::{ConnectionId, NetMode};
use crate::wire::ValueLimits;
use crate::world::slots::{Life, Tie};
use crate::world::{DirtyFlags, LinkState, SaveError, SaveReport, Saved, SlotIndex, World};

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
        Ok(World { dirty: Some(Vec::new()), ..World::with_mode(classes, net_mode, limits)? })
    }

    /// Adds a connection that has been admitted.
    pub fn add_player(self, connection: ConnectionId) {
        self.world.players.add(connection);
    }

    /// Says whether a connection's place is being held.
    pub fn set_away(self, connection: ConnectionId, is_away: bool) {
        self.world.players.set_away(connection, is_away);
    }

    /// Whether a save has been loaded since the last call. All its connections are away.
    #[inline]
    pub fn take_restored(self) -> bool {
        self.world.players.take_restored()
    }

    /// Saves the world, with the server's own `annex`. Unless it `is_last`, ids will be given out that it knows nothing of.
    pub fn save(self, annex: &[u8], is_last: bool) -> Result<(Saved, SaveReport), SaveError> {
        self.world.save_with(annex, is_last)
    }

    /// Loads a save, and gives what `read_annex` makes of its annex. If that is nothing, the save is damaged.
    pub fn load<T>(
        self,
        reader: impl Read,
        read_annex: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<(T, SaveReport), SaveError> {
        self.world.load_with(reader, read_annex)
    }

    /// Says whether calls can go out on a connection.
    #[inline]
    pub fn set_link(self, connection: ConnectionId, link: LinkState) {
        self.world.players.set_link(connection, link);
    }

    /// Destroys the controllers of a connection that has ended, and forgets it.
    pub fn remove_player(self, connection: ConnectionId) {
        while let Some(&controller) = self.world.players.controllers(connection).last() {
            let member = (self.world.slots[controller].class.name, "destroyed");
            self.world.isolate(member, Some(connection), |world| world.queue_destroy(controller, EndReason::Destroyed));
        }
        self.world.players.remove(connection);
        self.world.forget_tickets(connection);
    }

    /// The connections that are to end in this tick: with the game's reason, or with none after a panic.
    #[inline]
    pub fn kicks(self) -> &'w mut Vec<(ConnectionId, Option<String>)> {
        self.world.players.kicks_mut()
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
        let listed = self.world.dirty.iter_mut().flat_map(|listed| listed.drain(..));
        out.extend(listed.map(|index| (index, mem::take(&mut self.world.slots[index].dirty))));
    }

    /// Has prediction and lag compensation follow what [`take_dirty`](Self::take_dirty) gave.
    #[inline]
    pub fn flush_motion(self, dirty: &[(SlotIndex, DirtyFlags)]) {
        self.world.flush_motion(dirty);
    }

    /// Gives a client's round trip, against which what it claims to have seen is checked.
    #[inline]
    pub fn set_round_trip(self, connection: ConnectionId, round_trip: impl FnOnce() -> Duration) {
        self.world.set_round_trip(connection, round_trip);
    }

    /// Has the conditions of all that a connection owns evaluated again in the next flush.
    pub fn reevaluate_owned(self, connection: ConnectionId) {
        for controller in self.world.players.controllers(connection).to_vec() {
            for index in self.world.slots.descendants(controller, Tie::Owned) {
                self.world.mark_dirty(index, DirtyFlags::RELEVANCY);
            }
        }
    }

    /// Notes that a temporary actor's channel to its owner has closed.
    pub fn spend_for_owner(self, index: SlotIndex) {
        self.world.slots[index].flags.set(Flags::SPENT_FOR_OWNER, true);
    }

    /// Frees the slot of a dead actor, whose last calls have been sent.
    pub fn release(self, index: SlotIndex) {
        if self.world.slots[index].life == Life::Dead {
            self.world.slots.release(index);
        }
    }
}
