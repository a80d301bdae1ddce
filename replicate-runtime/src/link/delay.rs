//! How long packets stand in a queue: the round trip, less the link's own.

use std::mem;
use std::time::Duration;

/// Seconds of queue that count as congestion on a link with no jitter. Waiting for ticks alone can add a thirtieth.
const TOLERATED_QUEUE: f64 = 0.045;
/// The link's own round trip is the least in the last one or two such spans, in intervals.
const BASE_SPAN: u32 = 300;

/// All times are in seconds.
#[derive(Debug)]
pub struct QueueDelay {
    /// The least round trip of this interval and of the one before.
    recent: [f64; 2],
    /// Likewise, of this base span and the one before.
    base: [f64; 2],
    intervals: u32,
    /// The last few round trips, newest first, so that one slow answer on a quiet link is not taken for a queue.
    latest: [f64; 8],
    /// The mean step from one round trip to the next, and how many steps that is over.
    jitter: f64,
    samples: u32,
    /// The shortest queue since the last congestion. Ticks and large packets can keep it above zero.
    drained: f64,
    /// How long the queue has stood without shrinking, and its greatest length.
    standing: (f64, f64),
}

/// What one interval has shown.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub queue: f64,
    /// Whether that is congestion on any link.
    pub is_long: bool,
    /// Whether it is noticeably longer than when it last drained.
    pub has_grown: bool,
    round_trip: f64,
    has_news: bool,
}

impl Default for QueueDelay {
    fn default() -> Self {
        Self {
            recent: [f64::INFINITY; 2],
            base: [f64::INFINITY; 2],
            intervals: 0,
            latest: [f64::INFINITY; 8],
            jitter: 0.0,
            samples: 0,
            drained: 0.0,
            standing: (0.0, 0.0),
        }
    }
}

impl QueueDelay {
    /// Takes a round trip, whose answer may have waited for as long as this side's `tick`.
    pub fn add(&mut self, sample: Duration, tick: Duration) {
        self.base[0] = self.base[0].min(sample.as_secs_f64());
        // A slow frame rate is no queue.
        let sample = sample.as_secs_f64() - (tick.as_secs_f64() - TOLERATED_QUEUE).max(0.0);
        self.recent[0] = self.recent[0].min(sample);
        if self.samples > 0 {
            self.jitter += ((sample - self.latest[0]).abs().min(0.1) - self.jitter) / f64::from(self.samples);
        }
        self.samples = (self.samples + 1).min(32);
        self.latest.rotate_right(1);
        self.latest[0] = sample;
    }

    /// Ends an interval.
    pub fn read(&mut self) -> Reading {
        let [this, last] = mem::replace(&mut self.recent, [f64::INFINITY; 2]);
        self.recent[1] = this;
        let has_news = this.min(last).is_finite();
        // The more they scatter, the more it takes to find the floor.
        let latest = self.latest.into_iter().take(if self.jitter > 0.025 { 8 } else { 4 });
        let round_trip = latest.fold(this.min(last), f64::min);
        let queue = if has_news { (round_trip - self.base[0].min(self.base[1])).max(0.0) } else { 0.0 };
        self.intervals += 1;
        if self.intervals >= BASE_SPAN && self.base[0].is_finite() {
            (self.intervals, self.base) = (0, [f64::INFINITY, self.base[0]]);
        }
        self.drained = self.drained.min(queue);
        let is_long = queue > TOLERATED_QUEUE.max(0.02 + 2.5 * self.jitter);
        let has_grown = queue > self.drained + (1.5 * self.jitter).max(0.02);
        Reading { queue, is_long, has_grown, round_trip, has_news }
    }

    /// Notes an interval of congestion. Returns true if sending less has not shrunk the delay, which is then no queue
    /// of ours but a longer route.
    pub fn on_congested(&mut self, Reading { queue, round_trip, .. }: Reading, elapsed: f64) -> bool {
        let (seconds, longest) = self.standing;
        self.drained = queue;
        self.standing = if queue < longest * 0.8 { (0.0, queue) } else { (seconds + elapsed, longest.max(queue)) };
        let is_new_route = self.standing.0 > 1.0 + 2.0 * round_trip;
        if is_new_route {
            (self.base, self.standing) = ([round_trip; 2], (0.0, 0.0));
        }
        is_new_route
    }

    /// Notes any other. Under heavy loss most have no news, which is no sign that a queue has gone.
    pub fn on_calm(&mut self, reading: Reading, elapsed: f64) {
        let (seconds, longest) = self.standing;
        self.standing = if reading.has_news || seconds == 0.0 { (0.0, 0.0) } else { (seconds + elapsed, longest) };
    }
}
