//! What every connection's sending reads.

use replicate_core::__private::engine::{ChangeTracker, SlotIndex, Slots};
use replicate_core::Vector;

use crate::server::conditions::Conditions;
use crate::server::encode::Subject;
use crate::server::ids::Clock;
use crate::traffic::Meter;

/// All that sending reads, besides its connection.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    /// For classes and priorities. An actor's code cannot be run without its world.
    pub slots: &'a Slots,
    pub tracker: &'a ChangeTracker,
    pub conditions: &'a Conditions,
    pub meter: &'a Meter,
    pub clock: Clock,
    /// The way that an actor faces before it is turned.
    pub forward: Vector,
}

impl<'a> Shared<'a> {
    #[inline]
    pub fn subject(&self, slot: SlotIndex) -> Subject<'a> {
        Subject::new(self.slots, self.tracker, self.conditions, slot)
    }
}
