//! Motion, for an actor's own code.

use super::Context;
use crate::math::Vector;
use crate::motion::{Interpolate, ViewTime};
use crate::world::motion::Rewound;

impl<T: ?Sized> Context<'_, T> {
    /// Whether this is a [`step`](crate::Predict::step) that has run here before, and is run again after a correction.
    pub fn is_replaying(&self) -> bool {
        self.world.is_replaying()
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
