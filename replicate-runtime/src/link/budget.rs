//! How many bytes may be sent: the only congestion control there is.
//!
//! Congestion shows as round trips that stand above the link's own, or, where the queue is too short for that, as
//! [losses that follow the load](super::overflow). Other loss is ignored, because a wireless link has it however little
//! is sent. On congestion the rate drops below what was lately delivered, and the queue drains.

use std::time::Duration;

use super::overflow::OverflowDetector;
use crate::transport::MAX_PACKET_BYTES;

/// Seconds between decisions.
const INTERVAL: f64 = 0.1;
/// Bytes a second that it never backs off below.
const FLOOR: f64 = 1000.0;
/// Seconds of queue that count as congestion on a link with no jitter. Waiting for ticks alone can add a thirtieth.
const TOLERATED_QUEUE: f64 = 0.045;
/// The link's own round trip is the least in the last one or two such spans, in intervals.
const BASE_SPAN: u32 = 300;
/// Growth in one interval between these two shares of the last known capacity. News of a queue takes a round trip, and
/// at this pace the queue is still short by then.
const GENTLE: f64 = 1.012;
const NEAR_CAPACITY: f64 = 0.92;
const PAST_CAPACITY: f64 = 1.15;
/// The evidence of an overflowing queue that counts as congestion, and that does so where a bottleneck is known to be.
const SURE_OVERFLOW: f32 = 16.0;
const LIKELY_OVERFLOW: f32 = 3.0;
/// No flush sends more, so that acknowledgements can keep up.
const MAX_AT_ONCE: f64 = 200.0 * MAX_PACKET_BYTES as f64;

#[derive(Debug)]
pub struct Budget {
    ceiling: f64,
    rate: f64,
    tokens: f64,
    /// Seconds since the last decision.
    elapsed: f64,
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
    /// Bytes acknowledged and seconds passed in the last few intervals, newest first.
    delivered: [(f64, f64); 5],
    /// The rate that got through when the link was last congested.
    capacity: f64,
    /// The shortest queue since then. Ticks and large packets can keep it above zero.
    drained: f64,
    /// Seconds for which the queue has stood without shrinking, and its greatest length.
    standing: (f64, f64),
    overflow: OverflowDetector,
    /// Whether the last congestion showed as loss.
    has_short_queue: bool,
}

impl Budget {
    pub fn new(bytes_per_second: u32) -> Self {
        let ceiling = f64::from(bytes_per_second.max(1));
        Self {
            ceiling,
            rate: ceiling,
            tokens: MAX_PACKET_BYTES as f64,
            elapsed: 0.0,
            recent: [f64::INFINITY; 2],
            base: [f64::INFINITY; 2],
            intervals: 0,
            latest: [f64::INFINITY; 8],
            jitter: 0.0,
            samples: 0,
            delivered: [(0.0, 0.0); 5],
            capacity: 0.0,
            drained: 0.0,
            standing: (0.0, 0.0),
            overflow: OverflowDetector::default(),
            has_short_queue: false,
        }
    }

    pub fn rate(&self) -> u32 {
        self.rate as u32
    }

    pub fn loss(&self) -> f32 {
        self.overflow.loss()
    }

    pub fn set_ceiling(&mut self, bytes_per_second: u32) {
        self.ceiling = f64::from(bytes_per_second.max(1));
        self.rate = self.ceiling;
    }

    /// Takes a round trip, whose answer may have waited for as long as this side's `tick`.
    pub fn on_round_trip(&mut self, sample: Duration, tick: Duration) {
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

    pub fn on_delivered(&mut self, bytes: usize) {
        self.delivered[0].0 += bytes as f64;
    }

    /// Takes each packet's final outcome, in the order of sending.
    #[inline]
    pub fn on_settled(&mut self, sent_at: Duration, bytes: usize, is_lost: bool) {
        self.overflow.observe(sent_at, bytes, is_lost, self.load().map(|load| load as f32));
    }

    #[inline]
    pub fn spend(&mut self, bytes: f64) {
        self.tokens -= bytes;
    }

    /// Lets time pass, and returns the bytes that may be sent now. A link that does not answer gets a trickle.
    #[inline]
    pub fn refill(&mut self, now: Duration, dt: Duration, is_unanswered: bool) -> usize {
        let dt = dt.as_secs_f64();
        self.elapsed += dt;
        if self.elapsed >= INTERVAL * 0.99 {
            self.decide(now);
        }
        let rate = if is_unanswered { self.rate.min(8.0 * FLOOR) } else { self.rate };
        let burst = (rate * dt.clamp(INTERVAL, 1.0)).clamp(MAX_PACKET_BYTES as f64, MAX_AT_ONCE);
        // Headers are sent whatever the budget, so a tiny one could otherwise owe more for ever.
        self.tokens = (self.tokens + rate * dt).clamp(-2.0 * MAX_PACKET_BYTES as f64, burst);
        self.tokens as usize
    }

    /// The rate over that of the bottleneck, while one holds it down.
    fn load(&self) -> Option<f64> {
        (self.rate < self.ceiling && self.capacity > 0.0).then(|| self.rate / self.capacity)
    }

    fn decide(&mut self, now: Duration) {
        let elapsed = std::mem::take(&mut self.elapsed);
        self.delivered[0].1 = elapsed;
        let (bytes, seconds) = self.delivered.iter().fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        self.delivered.rotate_right(1);
        self.delivered[0] = (0.0, 0.0);

        let recent = self.recent[0].min(self.recent[1]);
        let has_news = recent.is_finite();
        // The more they scatter, the more it takes to find the floor.
        let recent = self.latest.into_iter().take(if self.jitter > 0.025 { 8 } else { 4 }).fold(recent, f64::min);
        self.recent = [f64::INFINITY, self.recent[0]];
        let queue = if has_news { (recent - self.base[0].min(self.base[1])).max(0.0) } else { 0.0 };
        self.intervals += 1;
        if self.intervals >= BASE_SPAN && self.base[0].is_finite() {
            (self.intervals, self.base) = (0, [f64::INFINITY, self.base[0]]);
        }

        let noticeable = (1.5 * self.jitter).max(0.02);
        self.drained = self.drained.min(queue);
        // Where a bottleneck is known to be, the first sign of a queue is enough.
        let is_probing = self.load().is_some_and(|load| (1.0..1.3).contains(&load));
        let is_queued =
            queue > TOLERATED_QUEUE.max(0.02 + 2.5 * self.jitter) || is_probing && queue > self.drained + noticeable;
        if is_queued
            || self.overflow.evidence()
                > if self.has_short_queue && self.load().is_some() { LIKELY_OVERFLOW } else { SURE_OVERFLOW }
        {
            self.has_short_queue = !is_queued || self.has_short_queue && self.overflow.evidence() > 0.0;
            self.overflow.restart(now);
            self.drained = queue;
            // Some loss is random, and those packets did pass the bottleneck.
            let measured = bytes / seconds / f64::from(1.0 - self.overflow.random_loss().min(0.15));
            // Half a second with a few more losses than usual is no narrower link, and growth from there would overshoot.
            self.capacity = if measured > self.capacity * 0.7 { measured.max(self.capacity * 0.99) } else { measured };
            let draining = measured * (1.0 - queue).clamp(0.6, 0.85);
            self.rate = draining.min(self.rate * 0.97).max(FLOOR.min(self.ceiling));
            self.watch_standing_queue(queue, elapsed, recent);
        } else {
            // Under heavy loss most intervals have no news, which is no sign that a queue has gone.
            let (seconds, longest) = self.standing;
            self.standing = if has_news || seconds == 0.0 { (0.0, 0.0) } else { (seconds + elapsed, longest) };
            self.rate = self
                .grown(queue > self.drained + noticeable || self.has_short_queue && self.overflow.is_suspected(now))
                .min(self.ceiling);
        }
    }

    /// Quick up to the last known capacity, gentle past it, and ever quicker once that has brought no queue.
    fn grown(&self, has_queue: bool) -> f64 {
        match self.rate / self.capacity {
            share if share < NEAR_CAPACITY => {
                (self.capacity * NEAR_CAPACITY).clamp(self.rate * GENTLE, self.rate * 1.1)
            }
            share if share < PAST_CAPACITY || has_queue => self.rate * GENTLE,
            share => self.rate * (1.03 + 2.0 * (share - PAST_CAPACITY)).min(2.0),
        }
    }

    /// Delay that sending less does not shrink is not our queue, but a longer route.
    fn watch_standing_queue(&mut self, queue: f64, elapsed: f64, round_trip: f64) {
        let (seconds, longest) = self.standing;
        self.standing = if queue < longest * 0.8 { (0.0, queue) } else { (seconds + elapsed, longest.max(queue)) };
        if self.standing.0 > 1.0 + 2.0 * round_trip {
            (self.base, self.standing, self.capacity) = ([round_trip; 2], (0.0, 0.0), 0.0);
        }
    }
}
