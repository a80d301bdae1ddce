//! Applies [`crate::motion`] to a world's actors: smoothing, prediction and lag compensation.
//!
//! A class that asks for none of it costs a client one timestamp for each movement update, and a server nothing.

mod claims;
mod client;
mod clock;
mod drawing;
mod platforms;
mod predict;
mod rewind;
mod server;
mod spawns;
mod spec;
mod step;

use std::collections::BTreeMap;
use std::time::Duration;

pub use claims::ValidateClaim;
pub(crate) use claims::{Claimed, validate};
pub(crate) use client::receive_correction;
pub(crate) use predict::Own;
pub use predict::Predict;
pub use rewind::Rewound;
use rustc_hash::{FxHashMap, FxHashSet};
pub use server::is_moves;
pub(crate) use server::{receive_moves, run_moves};
pub(super) use spawns::Blending;
pub use spawns::SpawnOutcome;
pub(crate) use spawns::{Cause, because};
pub use spec::{CORRECTION, Smoothing, changes_with_age};
pub(crate) use spec::{MOVES, MotionSpec, Predictor};
pub(crate) use step::{Stepper, Whole};

use super::SlotIndex;
use super::registry::Registry;
use crate::class::ClassId;
use crate::motion::{ClientPrediction, Clock, Drawing, MoveTime, PoseHistory, ServerMoveQueue, ServerTime};
use crate::role::ConnectionId;
use crate::wire::BitBuf;

/// One world's share of all this. Actors are known by slot.
#[derive(Default)]
pub(super) struct Motion {
    /// The milliseconds by which the game's server was ahead of the clock that a demo or a relay goes by.
    time_shift: i64,

    // On a client.
    clock: Clock,
    drawings: Vec<Drawing>,
    predictions: BTreeMap<SlotIndex, ClientPrediction>,
    /// The end of the latest move of any actor. A new prediction starts there, so no two moves of one look alike.
    moves_end: MoveTime,

    // On a server.
    /// Whether any class is predicted or lag compensated.
    is_needed: bool,
    queues: BTreeMap<SlotIndex, ServerMoveQueue>,
    timings: FxHashMap<ConnectionId, server::Timing>,
    histories: FxHashMap<SlotIndex, PoseHistory>,
    flushed_at: ServerTime,
    /// The actors that have been teleported since then.
    teleported: FxHashSet<SlotIndex>,

    // On both.
    claims: FxHashMap<SlotIndex, claims::Claims>,
    step: step::Step,
    spawns: spawns::Spawns,
    /// The `platform` classes, each with its reach.
    platforms: Vec<(ClassId, f32)>,
    /// Room for an input, and for a state that is being digested.
    input_bits: BitBuf,
    state_bits: BitBuf,
}

impl Motion {
    pub fn new(registry: &Registry) -> Self {
        let specs = || registry.entries().iter().map(|entry| &entry.class.defaults.motion);
        let platforms =
            specs().enumerate().filter_map(|(class, spec)| Some((ClassId::from_usize(class), spec.platform?)));
        Self {
            platforms: platforms.collect(),
            is_needed: specs().any(|spec| spec.lag_compensation.is_some() || spec.predictor.is_some()),
            ..Self::default()
        }
    }

    pub fn time_shift(&self) -> i64 {
        self.time_shift
    }

    pub fn set_time_shift(&mut self, millis: i64) {
        self.time_shift = millis;
    }

    /// Stops predicting an actor. The spawns that it has predicted are given up at `deadline`.
    fn end_prediction(&mut self, index: SlotIndex, deadline: Duration) {
        if let Some(prediction) = self.predictions.remove(&index) {
            prediction.tickets().for_each(|ticket| self.spawns.give_up_at(deadline, ticket));
        }
    }

    pub fn forget(&mut self, index: SlotIndex) {
        if let Some(drawing) = self.drawings.get_mut(index.as_usize()) {
            *drawing = Drawing::default();
        }
        self.teleported.remove(&index);
        self.spawns.forget(index);
        if self.is_needed {
            // The server's answers come ahead of a closing, so no more will.
            self.end_prediction(index, Duration::ZERO);
            self.queues.remove(&index);
            self.claims.remove(&index);
            self.histories.remove(&index);
        }
    }
}
