//! Holds something to a rate, with a burst.

use std::time::Duration;

/// A token bucket, kept as the time until which its rate has been used up.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateMeter {
    used_until: Duration,
}

impl RateMeter {
    /// The meter after `cost` more, if that leaves it no more than `burst` ahead. A rested one allows any cost.
    #[must_use]
    pub fn after(self, cost: Duration, burst: Duration, now: Duration) -> Option<Self> {
        let used_until = self.used_until.max(now).checked_add(cost)?;
        (self.used_until <= now || used_until - now <= burst).then_some(Self { used_until })
    }

    /// Adds a cost that is past refusing.
    pub fn charge(&mut self, cost: Duration) {
        self.used_until = self.used_until.saturating_add(cost);
    }
}
