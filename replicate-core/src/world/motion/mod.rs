//! What makes a game feel right over a slow link: the server's clock, smoothing, prediction and lag compensation.
//!
//! Every time here is passed in, so a demo's playback is smoothed like a live game. A class that asks for none of it
//! costs a client one timestamp for each movement update, and a server nothing.

mod clock;
mod drawing;
mod driver;
mod fields;
mod follower;
mod interpolate;
mod moves;
mod past;
mod predict;
mod track;

use std::collections::BTreeMap;
use std::time::Duration;

use clock::Clock;
pub use driver::send_moves;
pub(crate) use fields::{Accessor, Sampler};
pub use interpolate::Interpolate;
pub use past::{Rewound, ViewTime};
pub use predict::Predict;
pub(crate) use predict::{CORRECTION, MOVES, Predictor, Whole};
use rustc_hash::FxHashMap;
pub(super) use track::Pose;
pub(crate) use {driver::receive_correction, follower::receive_moves};

use super::{Slot, Touch, World};
use crate::class::{Flags, Registry};
use crate::role::{ConnectionId, NetMode, Role};
use crate::wire::BitBuf;

/// How a simulated proxy is drawn between updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    /// Ahead of the last update by its velocity, easing over to each new one.
    Extrapolate,
    /// Between two updates, a little in the past.
    Interpolate,
}

/// What a class asks for.
#[derive(Clone, Debug, Default)]
pub(crate) struct MotionSpec {
    pub smoothing: Option<Smoothing>,
    /// The seconds for which a server remembers where its actors were.
    pub lag_compensation: Option<f32>,
    pub predictor: Option<Predictor>,
    pub interpolated: Vec<&'static dyn Sampler>,
}

impl MotionSpec {
    /// Whether a client keeps more for each copy than the time of its last movement.
    #[inline]
    pub fn is_smoothed(&self) -> bool {
        self.smoothing.is_some() || self.predictor.is_some() || !self.interpolated.is_empty()
    }

    /// Whether a server keeps anything for its actors.
    pub fn is_watched(&self) -> bool {
        self.lag_compensation.is_some() || self.predictor.is_some()
    }
}

/// What a server knows of one client's timing.
#[derive(Debug, Default)]
struct Timing {
    round_trip: Duration,
    /// The end of the latest move that it has sent for any actor.
    moves_end: u64,
}

/// One world's share of all this. Actors are known by slot.
#[derive(Default)]
pub(super) struct Motion {
    clock: Clock,
    copies: Vec<drawing::Drawing>,
    drivers: BTreeMap<u32, driver::Driver>,
    /// The end of the latest move of any driver. A new driver starts there, so no two moves of an actor look alike.
    moves_end: u64,
    /// Whether any class [is watched](MotionSpec::is_watched).
    is_watching: bool,
    followers: BTreeMap<u32, follower::Follower>,
    timings: FxHashMap<ConnectionId, Timing>,
    pasts: FxHashMap<u32, past::Past>,
    /// The time of the last flush.
    flushed_at: f64,
    step: predict::Step,
    /// Room for an input, and for a state that is being rounded.
    scratch: BitBuf,
    rounding: BitBuf,
}

impl Motion {
    pub fn new(registry: &Registry) -> Self {
        let is_watching = registry.entries.iter().any(|entry| entry.class.defaults.motion.is_watched());
        Self { is_watching, ..Self::default() }
    }

    pub fn forget(&mut self, index: u32) {
        if let Some(copy) = self.copies.get_mut(index as usize) {
            *copy = drawing::Drawing::default();
        }
        if self.is_watching {
            self.drivers.remove(&index);
            self.followers.remove(&index);
            self.pasts.remove(&index);
        }
    }
}

impl World {
    /// The server's [`time`](Self::time). A client estimates it, and the estimate runs smoothly however unevenly
    /// packets arrive. It jumps only when it is found to be far off, as after a pause of either machine.
    pub fn server_time(&self) -> f64 {
        if self.net_mode == NetMode::Client { self.motion.clock.server_time() } else { self.time() }
    }

    /// The seconds by which a client draws interpolated actors behind the updates that are arriving. It grows with
    /// jitter and loss, up to a quarter of a second. On a server it is zero.
    pub fn interpolation_delay(&self) -> f32 {
        if self.net_mode == NetMode::Client { self.motion.clock.delay() as f32 } else { 0.0 }
    }

    /// Runs before the actors' ticks, once the world's time has advanced.
    pub(super) fn tick_motion(&mut self, dt: Duration) {
        self.motion.clock.advance(dt.as_secs_f64());
        let mut next = 0;
        while let Some((&index, _)) = self.motion.followers.range(next..).next() {
            next = index + 1;
            if let Some(predictor) = self.slots[index].class.defaults.motion.predictor {
                (predictor.follow)(self, index, dt);
            }
        }
    }
}

/// Takes in what a server's game has done since its last flush.
#[inline]
pub fn flush(world: &mut World, touched: &[(u32, Touch)]) {
    if !world.motion.is_watching {
        return;
    }
    for &(index, touch) in touched {
        let slot = &world.slots[index];
        let spec = &slot.class.defaults.motion;
        if !slot.is_alive() {
            continue;
        }
        if spec.predictor.is_some() && touch.has(Touch::REJUDGE) {
            world.assign_follower(index);
        }
        if let Some(limit) = spec.lag_compensation {
            world.remember_pose(index, limit);
        }
    }
    world.motion.flushed_at = world.time();
    if world.motion.timings.len() > world.players.remote.len() {
        world.motion.timings.retain(|connection, _| world.players.remote.contains_key(connection));
    }
}

/// On a server, the connection that moves an actor by its inputs, and so is sent corrections in place of movement.
#[inline]
pub fn predicting_connection(slot: &Slot) -> Option<ConnectionId> {
    slot.connection.filter(|_| {
        slot.remote_role == Role::AutonomousProxy
            && slot.class.defaults.motion.predictor.is_some()
            && !slot.flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY)
    })
}

/// Tells a server's world a client's round trip, against which it checks what that client claims to have seen.
#[inline]
pub fn set_round_trip(world: &mut World, connection: ConnectionId, round_trip: impl FnOnce() -> Duration) {
    if world.motion.is_watching {
        world.motion.timings.entry(connection).or_default().round_trip = round_trip();
    }
}

/// Tells a client's world that something has arrived which the server sent at `millis` of its time. The updates that
/// follow are taken to be of that time.
#[inline]
pub fn hear(world: &mut World, millis: u64, round_trip: Duration) {
    date_updates(world, millis);
    world.motion.clock.hear(round_trip.as_secs_f64());
}

/// Gives the server's time of the updates that follow, which may have been on their way for long.
#[inline]
pub fn date_updates(world: &mut World, millis: u64) {
    world.motion.clock.stamp = millis as f64 / 1e3;
}

/// Tells a client's world that it plays a demo, and is at `position` of it. Its clock is exact from then on.
pub fn play_from(world: &mut World, position: Duration) {
    world.motion.clock = Clock::exact(position.as_secs_f64());
}
