//! What a client or a demo's playback does to its world: opens, updates and closes copies of the server's actors.

use crate::class::{ClassError, ClassId, Classes};
use crate::id::ActorId;
use crate::role::ConnectionId;
use crate::state::Snapshot;
use crate::wire::{NetValue, ValueLimits, standalone};
use crate::world::receiving::{self, Receipt};
use crate::world::recording::{self, Tap};
use crate::world::{LinkState, SlotIndex, World};

/// A client's view of its world.
#[derive(Debug)]
pub struct Replica<'w> {
    world: &'w mut World,
}

impl<'w> Replica<'w> {
    #[inline]
    pub(super) fn new(world: &'w mut World) -> Self {
        Self { world }
    }

    /// A client's world, whose copies may take `max_bytes` of memory.
    pub fn new_world(classes: Classes, limits: ValueLimits, max_bytes: usize) -> Result<World, ClassError> {
        receiving::new_world(classes, limits, max_bytes)
    }

    /// A value as the bytes of a login, unless it would not arrive as it is.
    pub fn pack_login<T: NetValue>(value: &T) -> Result<Vec<u8>, ClassError> {
        let class = std::any::type_name::<T>();
        standalone::to_bytes(value).map_err(|cause| ClassError::Unsendable { class, member: "login", cause })
    }

    /// Lets handles that are saved here be read back in a server's world in this process, and the reverse.
    pub fn share_saved_handles(self, server: &World) {
        self.world.slots.share_run(&server.slots);
        self.world.limits.run = server.limits.run;
    }

    /// Notes that the server has admitted this client, under an id.
    pub fn admit(self, id: ConnectionId) {
        self.world.players.own_id = Some(id);
        self.set_link(LinkState { is_up: true, is_saturated: false });
    }

    /// Says whether calls can go out to the server.
    #[inline]
    pub fn set_link(self, link: LinkState) {
        self.world.players.server = link;
    }

    /// Starts the opening of an actor. A new copy starts from `default`, the server's default for its class.
    pub fn open(
        self,
        id: ActorId,
        class: ClassId,
        default: &Snapshot,
        is_temporary: bool,
    ) -> Result<Receipt<'w>, &'static str> {
        receiving::open(self.world, id, class, default, is_temporary)
    }

    /// Starts an update of a copy that has been opened.
    #[inline]
    pub fn update(self, index: SlotIndex) -> Receipt<'w> {
        receiving::update(self.world, index)
    }

    /// Follows the closing of a copy's channel: it is destroyed, unless it is temporary or part of the map.
    pub fn close(self, index: SlotIndex) {
        receiving::close(self.world, index);
    }

    /// Makes a copy an authority.
    pub fn tear_off(self, index: SlotIndex) {
        receiving::tear_off(self.world, index);
    }

    /// Destroys every actor that came from the server or the map, torn-off and temporary ones too.
    pub fn clear(self) {
        recording::clear(self.world);
    }

    /// Puts a tap on the world, or takes it off. Returns the one that was there.
    pub fn replace_tap(self, tap: Option<Box<dyn Tap>>) -> Option<Box<dyn Tap>> {
        recording::replace_tap(self.world, tap)
    }
}
