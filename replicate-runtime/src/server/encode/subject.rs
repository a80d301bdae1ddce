//! An actor to encode, and what a client may lack of it.

use replicate_core::__private::engine::{ChangeTracker, Flags, Slot, SlotIndex, Slots, Tracked, Version};

use crate::server::conditions::{CONCEALED, Condition, ConditionSet, Conditions};

/// The changes of a time in which a condition did not hold for a client.
#[derive(Clone, Copy, Debug)]
pub struct MissedChanges {
    pub condition: Condition,
    /// The version that the client had when it stopped holding. With none, it has only the class default for certain.
    pub known: Option<Version>,
    /// Whether the condition holds again.
    pub is_owed: bool,
}

/// An actor that is tracked.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub actor: &'a Slot,
    pub tracked: &'a Tracked,
    pub tracker: &'a ChangeTracker,
    pub conditions: &'a Conditions,
    /// The condition of each property.
    pub of_properties: &'a [Condition],
}

impl<'a> Subject<'a> {
    #[inline]
    pub fn new(slots: &'a Slots, tracker: &'a ChangeTracker, conditions: &'a Conditions, slot: SlotIndex) -> Self {
        let (actor, tracked) = (&slots[slot], tracker.get(slot).expect("an actor is tracked while a channel is open"));
        Self { actor, tracked, tracker, conditions, of_properties: conditions.of_properties(actor) }
    }

    /// Whether a property may be sent under these conditions.
    #[inline]
    pub fn allows(&self, set: ConditionSet, property: usize) -> bool {
        self.conditions.holds(set, self.of_properties[property])
    }

    /// Whether clients keep it as part of the map, so that their copy need not start from the class default.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.actor.flags.has(Flags::KEPT)
    }

    /// Whether the client may lack a property's value because of these changes.
    pub fn is_missed(&self, property: usize, missed: &MissedChanges) -> bool {
        if missed.condition == CONCEALED {
            return property == self.actor.class.layout.first_trailing();
        }
        let stamp = self.tracked.shadow().stamps[property];
        self.of_properties[property] == missed.condition
            && missed.known.map_or(stamp != 0 || self.is_kept(), |known| stamp > known)
    }
}
