//! What the stages of a flush work on, and what they leave for the world.

use std::mem;

use replicate_core::__private::engine::{ChangeTracker, DirtyFlags, Engine, LinkState, Outbox, SlotIndex};
use replicate_core::{ConnectionId, ProblemKind, World};

use super::conditions::Conditions;
use super::connection::{Connections, Sent};
use super::ids::Clock;
use crate::protocol::calls::report_dropped;
use crate::protocol::message::Composer;
use crate::traffic::Meter;

/// What the game did in one tick.
#[derive(Debug, Default)]
pub struct Activity {
    pub dirty: Vec<(SlotIndex, DirtyFlags)>,
    pub outbox: Outbox,
}

/// Takes this tick's activity from the world.
pub fn collect(world: &mut World, Activity { dirty, outbox }: &mut Activity) {
    world.authority().take_dirty(dirty);
    world.authority().flush_motion(dirty);
    mem::swap(outbox, world.outbox());
}

/// The owners that the stages between collecting and sending share. They can read the world, and not change it.
pub struct Flush<'a> {
    pub world: &'a World,
    pub clock: Clock,
    pub connections: &'a mut Connections,
    pub tracker: &'a mut ChangeTracker,
    pub conditions: &'a mut Conditions,
    pub composer: &'a mut Composer,
    pub meter: &'a Meter,
    pub outcomes: &'a mut Vec<Outcome>,
}

/// Something that a flush has learnt, and the world is to be told.
#[derive(Debug)]
pub enum Outcome {
    CallDropped {
        function: (&'static str, &'static str),
        connection: Option<ConnectionId>,
        cause: &'static str,
    },
    /// A temporary actor has had its one sending to its owner.
    SpentForOwner(SlotIndex),
    Sent(ConnectionId, Sent),
}

/// Tells the world what came of a flush, and frees the slots of its dead.
pub fn commit(world: &mut World, activity: &mut Activity, tracker: &mut ChangeTracker, outcomes: &mut Vec<Outcome>) {
    tracker.report_flaws(world.problems());
    for outcome in outcomes.drain(..) {
        match outcome {
            Outcome::CallDropped { function, connection, cause } => {
                world.problems().report(ProblemKind::CallDropped, function, connection, cause);
            }
            Outcome::SpentForOwner(slot) => world.authority().spend_for_owner(slot),
            Outcome::Sent(id, Sent { dropped_calls, is_saturated }) => {
                report_dropped(world, Some(id), dropped_calls);
                if let Some(is_saturated) = is_saturated {
                    world.authority().set_link(id, LinkState { is_up: true, is_saturated });
                }
            }
        }
    }
    for (slot, _) in activity.dirty.drain(..).filter(|(_, dirty)| dirty.contains(DirtyFlags::RELEVANCY)) {
        world.authority().release(slot);
    }
    activity.outbox.calls.clear();
    activity.outbox.replies.clear();
    activity.outbox.arguments.clear();
    activity.outbox.before_travel = 0;
    // One buffer is enough, so the world gets its own back.
    if world.outbox().calls.is_empty() {
        mem::swap(&mut activity.outbox, world.outbox());
    }
}
