//! Motion, for an actor's own code.

use super::Context;
use crate::class::Actor;
use crate::error::Refused;
use crate::id::{ActorId, ActorRef};
use crate::math::Vector;
use crate::motion::{Interpolate, ViewTime};
use crate::world::SpawnParams;
use crate::world::motion::Rewound;

impl<T: ?Sized> Context<'_, T> {
    /// Whether this is a [`step`](crate::Predict::step) that has run here before, and is run again after a correction.
    pub fn is_replaying(&self) -> bool {
        self.world.is_replaying()
    }

    /// As [`emit`](Self::emit), unless this is a replay. So a step's sound plays once, however often that step runs.
    pub fn emit_once<E: Send + Sync + 'static>(&mut self, value: E) {
        if !self.is_replaying() {
            self.emit(value);
        }
    }

    /// As [`spawn`](Self::spawn), but in a [`step`](crate::Predict::step) or a `predicted` call the player sees the actor
    /// at once.
    ///
    /// On the client it is a simulated proxy, under the handle that the server gives it too. A replay returns that handle
    /// again, and spawns nothing. When the server's actor arrives, the copy takes its values and eases over to its place.
    /// If the server made none, the copy ends as [`Refused`](crate::EndReason::Refused). Either way this actor's
    /// `spawn_settled` event is told: see [`SpawnOutcome`](crate::SpawnOutcome), which has an example.
    ///
    /// A client predicts 32 spawns for one move or call, waits on 128 moves of one actor, and has a million such moves and
    /// calls in one connection. Beyond that, and through a relay, the handle is `NONE` and the actor shows when it arrives.
    /// In any other code on a client, this is refused and reported.
    pub fn spawn_predicted<A: Actor>(&mut self, actor: A, params: SpawnParams) -> ActorRef<A> {
        self.world.spawn_predicted(actor, params.spawned_in(self.room()))
    }

    /// Stands the actor on one of a `platform` class, which then carries it and turns its yaw. It can still be moved, and
    /// its velocity is then that across the platform. Every machine draws it where it draws the platform.
    ///
    /// It leaves the platform by [`clear_base`](Self::clear_base), a teleport, an attachment or a change of room.
    ///
    /// # Errors
    /// If this is a proxy that is not predicted here, or is attached or `client_moved`. If `platform` is gone, is no
    /// `platform`, or is carried by this actor.
    pub fn set_base(&mut self, platform: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        self.world.set_base(self.index, ActorId::given(platform))
    }

    /// Leaves the actor where it is, on no platform.
    ///
    /// # Errors
    /// If this is a proxy that is not predicted here, or is `client_moved`.
    pub fn clear_base(&mut self) -> Result<(), Refused> {
        self.world.set_base(self.index, ActorId::NONE)
    }

    /// As [`set_location`](Self::set_location), but every machine draws the actor there at once, with nothing in
    /// between, and [`rewind`](Self::rewind) goes back no further. It works inside a [`step`](crate::Predict::step) too.
    pub fn teleport(&mut self, location: Vector) {
        self.world.teleport(self.index, location);
    }

    /// The value to draw for one of this actor's own fields: `cx.drawn(&self.angle)`. See
    /// [`World::drawn`](crate::World::drawn).
    pub fn drawn<F: Interpolate>(&self, field: &F) -> F {
        self.world.drawn_field(self.index, field, self.origin)
    }

    /// The moment that this machine is drawing. In a [`step`](crate::Predict::step) it is the moment that the player
    /// saw when giving that input, on the server too.
    pub fn view_time(&self) -> ViewTime {
        self.world.step_view_time()
    }

    /// The world as this actor's player saw it at `view`. See [`Rewound`].
    pub fn rewind(&self, view: ViewTime) -> Rewound<'_> {
        self.world.rewind(self.index, view)
    }
}
