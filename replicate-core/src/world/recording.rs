//! What recording and playing a demo need from a world.

use std::any::Any;

use super::{Map, Slot, Touch, World};
use crate::class::Flags;
use crate::id::{ActorId, Origin};
use crate::look;
use crate::role::{ConnectionId, Role};
use crate::state::Snapshot;
use crate::state::builtin::Status;
use crate::wire::BitReader;

/// Hears all that a client's world receives, in order, and before any game code does.
pub trait Tap: Any + Send + Sync {
    /// A copy has been opened or updated, or has changed hands.
    fn state(&mut self, actor: &Slot, received: &Snapshot);

    /// A call is about to run on a copy.
    fn call(&mut self, actor: ActorId, call: usize, arguments: BitReader<'_>);

    /// An actor gets nothing more from the server. This may be said twice, or of one that never had anything.
    fn end(&mut self, actor: ActorId, is_torn_off: bool);

    /// A map is about to be placed.
    fn map(&mut self, map: &Map, epoch: u32);
}

/// Puts a tap on a client's world, or takes it off. Returns the one that was there.
pub fn replace_tap(world: &mut World, tap: Option<Box<dyn Tap>>) -> Option<Box<dyn Tap>> {
    std::mem::replace(&mut world.tap, tap)
}

impl World {
    #[inline]
    pub(super) fn tap_state(&mut self, index: u32) {
        if let Some(mut tap) = self.tap.take() {
            let slot = &self.slots[index];
            if let Some(received) = super::receiving::received(self, index, slot.id) {
                tap.state(slot, received);
            }
            self.tap = Some(tap);
        }
    }

    #[inline]
    pub(super) fn tap_end(&mut self, index: u32, is_torn_off: bool) {
        if let Some(tap) = &mut self.tap {
            tap.end(self.slots[index].id, is_torn_off);
        }
    }
}

/// What a client holds of an actor before it has been sent anything: its place in the map, or its class default.
pub fn first_state(world: &World, slot: &Slot) -> Snapshot {
    match slot.flags.has(Flags::KEPT).then(|| world.map.remake(slot.id)).flatten() {
        Some(placed) => look::snapshot_of(slot.class, &*placed, &slot.builtins(), world.limits, &mut |_, _| {}),
        None => world.registry.entries[slot.class_id as usize].default.clone(),
    }
}

/// Destroys every actor that came from the server or the map, torn-off and temporary ones too.
pub fn clear(world: &mut World) {
    world.batch(|world| {
        for index in 0..world.slots.end() {
            if world.slots[index].is_alive() && world.slots[index].id.origin() != Origin::Client {
                world.doom(index);
            }
        }
    });
}

/// Destroys an actor, whoever it belongs to.
pub fn destroy(world: &mut World, index: u32) {
    world.doom(index);
}

/// Has the conditions of all that a connection owns judged again in the next flush.
pub fn rejudge_owned(world: &mut World, connection: ConnectionId) {
    let player = world.players.remote.get(&connection);
    let mut owned = player.map(|player| player.controllers.clone()).unwrap_or_default();
    while let Some(index) = owned.pop() {
        world.touch(index, Touch::REJUDGE);
        owned.extend(&world.slots[index].extra().owned);
    }
}

/// A status for playback, where nobody steers: only a controller stays an autonomous proxy.
pub fn status_for_playback(word: u32) -> u32 {
    let status = Status::from_word(word);
    let most = if status.is_player { Role::AutonomousProxy } else { Role::SimulatedProxy };
    Status { remote_role: status.remote_role.min(most), ..status }.to_word()
}
