//! The round trip, and telling this side's own stalls from the network's delay.

use std::time::Duration;

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Allows for the other side's wait until its next tick.
const ANSWER_TIME: Duration = ms(70);

/// Notices ticks that are far longer than usual. When the packets that are read after one really arrived is unknown.
#[derive(Debug)]
pub struct Stalls {
    last_flush: Duration,
    /// Falls at once and rises slowly, so that only a lasting change of rate becomes usual.
    usual_tick: Duration,
    last_ended: Duration,
}

impl Stalls {
    pub fn new(now: Duration) -> Self {
        Self { last_flush: now, usual_tick: ms(100), last_ended: now }
    }

    /// How long this tick has taken.
    #[inline]
    pub fn tick(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_flush)
    }

    #[inline]
    pub fn is_stalled(&self, now: Duration) -> bool {
        self.tick(now).checked_sub(ms(40)).is_some_and(|rest| rest > self.usual_tick + self.usual_tick / 2)
    }

    /// A stall may have come before the packets of the flush that precedes it could leave, so those count too.
    #[inline]
    pub fn has_stalled_since(&self, sent_at: Duration, now: Duration) -> bool {
        sent_at < self.last_ended || self.is_stalled(now)
    }

    /// Ends a tick, and returns how much of `dt` was no stall.
    #[inline]
    pub fn flush(&mut self, now: Duration, dt: Duration) -> Duration {
        let is_stalled = self.is_stalled(now);
        self.usual_tick = if dt > self.usual_tick { dt.min(self.usual_tick + self.usual_tick / 4 + ms(1)) } else { dt };
        self.last_flush = now;
        if is_stalled {
            self.last_ended = now;
        }
        if is_stalled { self.usual_tick } else { dt }
    }
}

#[derive(Debug)]
pub struct RoundTrip {
    smoothed: Duration,
    variation: Duration,
    samples: u8,
    last_was_late: bool,
}

impl Default for RoundTrip {
    fn default() -> Self {
        Self { smoothed: ms(200), variation: Duration::ZERO, samples: 0, last_was_late: false }
    }
}

impl RoundTrip {
    pub fn get(&self) -> Duration {
        self.smoothed
    }

    /// How long an acknowledgement may take.
    pub fn timeout(&self) -> Duration {
        self.smoothed + self.variation * 4 + ANSWER_TIME
    }

    /// Likewise, once a later packet has been acknowledged.
    pub fn reordering_timeout(&self) -> Duration {
        self.smoothed + self.variation * 3
    }

    /// Returns whether the sample counts. A peer that stalls between reading and answering cannot know it in time to
    /// say so, so one late answer alone does not.
    pub fn add(&mut self, sample: Duration) -> bool {
        let is_late = self.samples > 0 && sample > self.timeout();
        let is_repeated = std::mem::replace(&mut self.last_was_late, is_late);
        if is_late && !is_repeated {
            return false;
        }
        if self.samples == 0 || self.samples == 1 && self.smoothed > sample * 2 + ANSWER_TIME {
            self.smoothed = sample;
        }
        self.samples = self.samples.saturating_add(1);
        self.variation = (self.variation * 3 + self.smoothed.abs_diff(sample)) / 4;
        self.smoothed = (self.smoothed * 7 + sample) / 8;
        true
    }
}
