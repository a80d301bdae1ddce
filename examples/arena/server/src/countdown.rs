//! When a match ends by itself.

use std::time::Duration;

use arena_game::Player;
use replicate_runtime::World;

use crate::Options;

/// Only the server itself frees an allocated pod, so under Agones it never waits for players for ever.
const EMPTY_SECONDS_UNDER_AGONES: u32 = 60;

pub struct Countdown {
    left: Duration,
    longest_empty: Duration,
    empty_for: Duration,
}

impl Countdown {
    pub fn new(options: &Options) -> Self {
        let limit = |seconds: Option<u32>| seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
        let empty_seconds = options.empty_seconds.or(options.agones.then_some(EMPTY_SECONDS_UNDER_AGONES));
        Self { left: limit(options.seconds), longest_empty: limit(empty_seconds), empty_for: Duration::ZERO }
    }

    /// Lets `dt` of the match pass. If that ends it, says why.
    pub fn advance(&mut self, dt: Duration, world: &World) -> Option<&'static str> {
        self.left = self.left.saturating_sub(dt);
        // A relay is a connection but no player, and does not keep a match going.
        let is_empty = world.first::<Player>().is_none();
        self.empty_for = if is_empty { self.empty_for + dt } else { Duration::ZERO };
        if self.left.is_zero() {
            Some("the match is over")
        } else {
            (self.empty_for >= self.longest_empty).then_some("nobody is playing")
        }
    }
}
