//! How `replicate-runtime` reaches a world: what every machine needs of it, and a borrowed view for each part it plays.

mod authority;
mod mirror;
mod replica;

use std::time::Duration;

pub use authority::Authority;
pub use mirror::Mirror;
pub use replica::Replica;

use crate::class::{Class, ClassId};
use crate::id::ActorId;
use crate::problem::Problems;
use crate::role::ConnectionId;
use crate::schema::Schema;
use crate::state::{Shadow, Snapshot};
use crate::stub::Outbox;
use crate::view::{Audience, Viewer};
use crate::wire::BitReader;
use crate::world::{Grid, Map, Players, Slot, SlotIndex, Slots, World, receiving, recording, sending};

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

    /// Its actors.
    fn slots(&self) -> &Slots { sending::slots(self) }
    /// Those that have a cull distance, by location.
    fn grid(&self) -> &Grid { sending::grid(self) }
    /// How many actors are alive.
    fn actor_count(&self) -> usize { sending::actor_count(self) }
    /// Its connections.
    fn players(&self) -> &Players { &self.players }
    /// Its time.
    fn now(&self) -> Duration { sending::now(self) }
    /// How many maps it has loaded.
    fn map_epoch(&self) -> u32 { sending::map_epoch(self) }

    /// What both sides must agree on.
    fn schema(&self) -> Schema { sending::schema(self) }
    /// The registered classes in the order of their ids, each with its default state.
    fn classes(&self) -> impl ExactSizeIterator<Item = (&'static Class, &Snapshot)> { sending::classes(self) }
    /// A class.
    fn class(&self, class: ClassId) -> &'static Class { sending::class(self, class) }
    /// A class's default state.
    fn default_state(&self, class: ClassId) -> &Snapshot { sending::default_of(self, class) }

    /// An actor's state as it is now, unless its code is running.
    fn peek(&self, slot: &Slot) -> Option<Snapshot> { sending::peek(self, slot) }
    /// What a client holds of an actor before it has been sent anything: its place in the map, or its class default.
    fn first_state(&self, slot: &Slot) -> Snapshot { recording::first_state(self, slot) }
    /// The values that a copy has received, if it is still in that slot and has been opened.
    fn received(&self, index: SlotIndex, id: ActorId) -> Option<&Snapshot> { receiving::received(self, index, id) }
    /// A shadow at an actor's class default.
    fn new_shadow(&self, index: SlotIndex) -> Shadow { sending::new_shadow(self, index) }
    /// The fields of an actor that cannot be sent as they are now.
    fn unsendable_fields(&self, slot: &Slot) -> Vec<usize> { sending::unsendable_fields(self, slot) }

    /// Finds a connection's viewers anew. Returns whether anything but their locations has changed.
    fn refresh_viewers(&self, audience: &mut Audience) -> bool { sending::refresh_viewers(self, audience) }
    /// Whether one of an actor's conditions holds for any viewer of an audience.
    fn condition_holds(&self, slot: &Slot, condition: usize, audience: &Audience, is_initial: bool) -> bool {
        sending::condition_holds(self, slot, condition, audience, is_initial)
    }
    /// The class's own verdict on an actor's relevancy to one viewer.
    fn verdict(&self, slot: &Slot, audience: &Audience, viewer: Viewer) -> Option<bool> {
        sending::verdict(self, slot, audience, viewer)
    }

    /// Its record of problems.
    fn problems(&mut self) -> &mut Problems { sending::problems(self) }
    /// The calls that wait to be sent.
    fn outbox(&mut self) -> &mut Outbox { sending::outbox(self) }
    /// Says whether `demo` calls have a recorder to go to.
    fn set_recording(&mut self, is_recording: bool) { sending::set_recording(self, is_recording) }
    /// Loads the map that the game's server has.
    fn load_map(&mut self, map: Map, epoch: u32) { receiving::load_map(self, map, epoch) }
    /// Destroys an actor, whoever it belongs to.
    fn force_destroy(&mut self, index: SlotIndex) { recording::destroy(self, index) }
    /// Runs a call that has arrived: from `caller` on a server, else from the server. Failures are reported as problems.
    ///
    /// Returns the least size on the wire that is allowed as much memory as its arguments took.
    fn run_call(&mut self, index: SlotIndex, call: usize, arguments: BitReader<'_>, caller: Option<ConnectionId>) -> usize {
        sending::run_call(self, index, call, arguments, caller)
    }
}
