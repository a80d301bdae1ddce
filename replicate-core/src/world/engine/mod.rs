//! How `replicate-runtime` reaches a world: what every machine needs of it, and a borrowed view for each part it plays.

mod authority;
mod mirror;
mod replica;

use std::any::TypeId;
use std::time::Duration;

pub use authority::Authority;
pub use mirror::Mirror;
pub use replica::Replica;

pub use super::copies::update::PendingUpdate;
use super::slots::Rule;
use crate::class::capture::snapshot_of;
use crate::class::{Class, ClassId, Flags, MirroredActor};
use crate::context::View;
use crate::end_reason::EndReason;
use crate::id::ActorId;
use crate::problem::Problems;
use crate::schema::Schema;
use crate::state::Snapshot;
use crate::wire::BitReader;
use crate::world::Outbox;
use crate::world::{
    Audience, Caller, ChangeTracker, Grid, Map, Players, Slot, SlotIndex, Slots, Tracking, Viewer, World,
};

/// Declares the trait and its only implementation at once.
macro_rules! engine {
    ($($(#[$doc:meta])* fn $name:ident($($parameters:tt)*) $(-> $Result:ty)? $body:block)*) => {
        /// The runtime's side of a [`World`]. It is a trait so that games, which do not import it, see none of it.
        pub trait Engine {
            $($(#[$doc])* fn $name($($parameters)*) $(-> $Result)?;)*
        }

        impl Engine for World {
            $(#[inline] fn $name($($parameters)*) $(-> $Result)? $body)*
        }
    };
}

engine! {
    /// What a server does to its world.
    fn authority(&mut self) -> Authority<'_> { Authority::new(self) }
    /// What a client or a demo's playback does to its world.
    fn replica(&mut self) -> Replica<'_> { Replica::new(self) }
    /// What a relay does to its spectators' world.
    fn mirror(&mut self) -> Mirror<'_> { Mirror::new(self) }

    /// Whether it is a relay's, with no game code behind its classes.
    fn is_mirror(&self) -> bool {
        self.registry.entries().first().is_some_and(|entry| entry.class.type_id == TypeId::of::<MirroredActor>())
    }

    /// Its actors.
    fn slots(&self) -> &Slots { &self.slots }
    /// Those that have a cull distance, by location.
    fn grid(&self) -> &Grid { &self.grid }
    /// How many actors are alive.
    fn actor_count(&self) -> usize { self.registry.actor_count() }
    /// Its connections.
    fn players(&self) -> &Players { &self.players }
    /// Its time.
    fn now(&self) -> Duration { self.now }
    /// How many maps it has loaded.
    fn map_epoch(&self) -> u32 { self.map.epoch }

    /// What both sides must agree on.
    fn schema(&self) -> Schema { self.registry.schema() }
    /// The registered classes in the order of their ids, each with its default state.
    fn classes(&self) -> impl ExactSizeIterator<Item = (&'static Class, &Snapshot)> {
        self.registry.registered().iter().map(|entry| (entry.class, &entry.default))
    }
    /// A class.
    fn class(&self, class: ClassId) -> &'static Class { self.registry[class].class }
    /// A class's default state.
    fn default_state(&self, class: ClassId) -> &Snapshot { &self.registry[class].default }

    /// An actor's state as it is now, unless its code is running.
    fn peek(&self, slot: &Slot) -> Option<Snapshot> { self.peek(slot) }
    /// What a client holds of an actor before it has been sent anything: its place in the map, or its class default.
    fn first_state(&self, slot: &Slot) -> Snapshot {
        match slot.flags.has(Flags::KEPT).then(|| self.map.remake(slot.id)).flatten() {
            Some(placed) => snapshot_of(slot.class, &*placed, &slot.builtins(), self.limits, &mut |_, _| {}),
            None => self.registry[slot.class_id].default.clone(),
        }
    }
    /// The values that a copy has received, if it is still in that slot and has been opened.
    fn received(&self, index: SlotIndex, id: ActorId) -> Option<&Snapshot> { self.received(index, id) }
    /// Starts to bring into the cache what an update of a copy will touch first.
    fn prefetch_copy(&self, index: SlotIndex) { self.prefetch_copy(index) }
    /// And what that points to.
    fn prefetch_values(&self, index: SlotIndex) { self.prefetch_values(index) }
    /// A tracker of its actors.
    fn new_tracker(&self, tracking: Tracking) -> ChangeTracker { ChangeTracker::new(tracking, self.limits) }
    /// Whether an actor would be sent to anyone it is relevant to.
    fn is_replicated(&self, slot: &Slot) -> bool { self.is_replicated(slot) }
    /// The status word of a copy that is predicted here.
    fn predicted_status(&self, slot: &Slot) -> Option<u32> { self.predicted_status(slot) }
    /// How far back the updates reach on which what is drawn depends.
    fn smoothing_memory(&self) -> Duration { self.smoothing_memory() }
    /// The fields of an actor that cannot be sent as they are now.
    fn unsendable_fields(&self, slot: &Slot) -> Vec<usize> {
        let mut found = Vec::new();
        if let Some(actor) = slot.actor.as_deref() {
            snapshot_of(slot.class, actor, &slot.builtins(), self.limits, &mut |field, flaws| {
                let field = field.filter(|_| flaws.error.is_some());
                found.extend(field.and_then(|field| slot.class.fields.element_offset(field)));
            });
        }
        found
    }

    /// Finds a connection's viewers anew. Returns whether anything but their locations has changed.
    fn refresh_viewers(&self, audience: &mut Audience) -> bool { self.refresh_viewers(audience) }
    /// Whether one of an actor's conditions holds for any viewer of an audience.
    fn condition_holds(&self, slot: &Slot, condition: usize, audience: &Audience, is_initial: bool) -> bool {
        self.condition_holds(slot, condition, audience, is_initial)
    }
    /// The class's own verdict on an actor's relevancy to one viewer.
    fn verdict(&self, slot: &Slot, audience: &Audience, viewer: Viewer) -> Option<bool> {
        slot.class.events.is_relevant_to?;
        slot.restrict(Rule::IsRelevantTo, audience.connection, View::new(self, slot, audience, viewer, false).verdict())
    }

    /// Its record of problems.
    fn problems(&mut self) -> &mut Problems { &mut self.problems }
    /// The calls that wait to be sent.
    fn outbox(&mut self) -> &mut Outbox { &mut self.outbox }
    /// Says whether `demo` calls have a recorder to go to.
    fn set_recording(&mut self, is_recording: bool) { self.is_recording = is_recording }
    /// Loads the map that the game's server has.
    fn load_map(&mut self, map: Map, epoch: u32) { self.load_map(map, epoch) }
    /// Destroys an actor, whoever it belongs to.
    fn force_destroy(&mut self, index: SlotIndex, reason: EndReason) { self.queue_destroy(index, reason) }

    /// The milliseconds that its `server_time` is ahead of its clock: in a demo, and on both sides of a relay.
    fn time_shift(&self) -> i64 { self.motion.time_shift() }

    /// Sets those.
    fn set_time_shift(&mut self, millis: i64) { self.motion.set_time_shift(millis) }
    /// Runs a call that has arrived: from `caller` on a server, else from the server. Failures are reported as problems.
    ///
    /// Returns the least size on the wire that is allowed as much memory as its arguments took.
    fn run_call(&mut self, slot: SlotIndex, call: usize, bits: BitReader<'_>, caller: Option<Caller>) -> usize {
        self.run_call(slot, call, bits, caller)
    }
}
