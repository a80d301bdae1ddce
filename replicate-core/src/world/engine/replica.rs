//! What a client or a demo's playback does to its world: opens, updates and closes copies of the server's actors.

use std::time::Duration;

use crate::class::{ClassError, ClassId, Classes, Flags};
use crate::end_reason::{Closing, EndReason};
use crate::id::{ActorId, Origin};
use crate::reply::Ticket;
use crate::role::{ConnectionId, NetMode, Role};
use crate::state::Snapshot;
use crate::wire::{NetValue, ValueLimits, standalone};
use crate::world::copies::Copies;
use crate::world::copies::update::PendingUpdate;
use crate::world::run::Arrival;
use crate::world::{Answer, LinkState, Observer, SlotIndex, World};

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
        let mut world = World::with_mode(classes, NetMode::Client, limits)?;
        world.copies = Copies::new(&world.registry, max_bytes);
        Ok(world)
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

    /// Notes that the server has admitted this client, under an id. If that is not the first time, its copies are stale.
    pub fn admit(self, id: ConnectionId) {
        if self.world.players.own_id().is_some() {
            self.world.begin_renewal();
        }
        self.world.players.admit(id);
    }

    /// Closes the copies from an earlier link that the server has not sent again.
    pub fn close_stale(self) {
        self.world.batch(|world| {
            for index in world.stale_copies() {
                Replica::new(world).close(index, EndReason::OutOfSight);
            }
        });
    }

    /// Lets it predict spawns, which takes a server that runs the game's code.
    pub fn predict_spawns(self) {
        self.world.allow_guesses();
    }

    /// Says whether calls can go out to the server.
    #[inline]
    pub fn set_link(self, link: LinkState) {
        self.world.players.set_server(link);
    }

    /// Starts the opening of an actor. A new copy starts from `default`, the server's default for its class.
    pub fn open(
        self,
        id: ActorId,
        class: ClassId,
        default: &Snapshot,
        is_temporary: bool,
    ) -> Result<PendingUpdate<'w>, &'static str> {
        PendingUpdate::opening(self.world, id, class, default, is_temporary)
    }

    /// Starts an update of a copy that has been opened.
    #[inline]
    pub fn update(self, index: SlotIndex) -> PendingUpdate<'w> {
        PendingUpdate::new(self.world, index)
    }

    /// Follows the closing of a copy's channel: it is destroyed, unless it is temporary or part of the map.
    pub fn close(self, index: SlotIndex, reason: EndReason) {
        let world = self.world;
        let slot = &mut world.slots[index];
        if slot.flags.has(Flags::KEPT) {
            (slot.connection, slot.role) = (None, slot.role.for_client(false));
            world.observe_state(index);
            world.note_write(index);
        } else if slot.flags.has(Flags::NET_TEMPORARY) {
            world.observe_end(index, Closing::Gone(reason));
        } else {
            world.queue_destroy(index, reason);
        }
    }

    /// Begins or ends a group. Its updates are applied as they come, and game code hears of them at its end.
    pub fn group(self, begins: bool) {
        if begins {
            self.world.hold()
        } else {
            self.world.release()
        }
        if let Some(observer) = &mut self.world.observer {
            observer.group(begins);
        }
    }

    /// Takes the server's answer to a call. Returns that call's actor and index, unless nothing waits for it.
    pub fn answer(self, ticket: Ticket, answer: Answer) -> Option<(SlotIndex, usize)> {
        self.world.requests.answer(ticket, answer)
    }

    /// Gives up on the answers that have not come, since none will.
    pub fn abandon_requests(self) {
        self.world.requests.abandon();
    }

    /// Hands over the answers that are known, ahead of the next tick.
    pub fn deliver_replies(self) {
        self.world.release();
        self.world.deliver_replies();
    }

    /// Makes a copy an authority.
    pub fn tear_off(self, index: SlotIndex) {
        let world = self.world;
        let drawn = world.pose_to_ease_from(index);
        let slot = &mut world.slots[index];
        if !slot.flags.has(Flags::KEPT) {
            (slot.role, slot.remote_role) = (Role::Authority, Role::None);
            slot.flags.set(Flags::TORN_OFF, true);
            let torn_off = &slot.class.events.torn_off;
            world.stop_predicting(index);
            world.leave_base(index);
            world.set_expiry(index, world.slots[index].extra().expiry);
            world.ease_from(index, drawn);
            world.observe_end(index, Closing::TornOff);
            world.note_write(index);
            world.once_released((index, Arrival::State), 0, move |world, index| world.fire(index, torn_off, ()));
        }
    }

    /// Destroys every actor that came from the server or the map, torn-off and temporary ones too.
    pub fn clear(self) {
        self.world.release();
        self.world.batch(|world| {
            for index in world.slots.indices() {
                if world.slots[index].is_alive() && world.slots[index].id.origin() != Origin::Client {
                    world.queue_destroy(index, EndReason::OutOfSight);
                }
            }
        });
        // Seeks let no time pass, so these would pile up.
        self.world.proxy_checks = Default::default();
    }

    /// Notes that a packet has arrived which the server sent at `millis` of its time.
    #[inline]
    pub fn hear(self, millis: u64, round_trip: Duration) {
        self.world.hear(millis, round_trip);
    }

    /// Gives the server's time of the updates that follow.
    #[inline]
    pub fn date_updates(self, millis: u64) {
        self.world.date_updates(millis);
    }

    /// Makes the clock that of a demo at `position`.
    pub fn play_from(self, position: Duration) {
        self.world.play_from(position);
    }

    /// Puts the new moves among the calls. It is part of each flush.
    #[inline]
    pub fn send_moves(self) {
        self.world.send_moves();
    }

    /// Gives the world an observer, or takes it away. Returns the one that was there.
    pub fn replace_observer(self, observer: Option<Box<dyn Observer>>) -> Option<Box<dyn Observer>> {
        std::mem::replace(&mut self.world.observer, observer)
    }
}
