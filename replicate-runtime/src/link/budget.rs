//! How many bytes may be sent: the only congestion control there is.
//!
//! Congestion shows as round trips that stand above the link's own, or, where the queue is too short for that, as
//! [losses that follow the load](super::overflow). Other loss is ignored, because a wireless link has it however little
//! is sent. On congestion the rate drops below what was lately delivered, and the queue drains.

use std::time::Duration;

use super::delay::QueueDelay;
use super::overflow::OverflowDetector;
use crate::transport::MAX_PACKET_BYTES;

/// Seconds between decisions.
const INTERVAL: f64 = 0.1;
/// Bytes a second that it never backs off below.
const FLOOR: f64 = 1000.0;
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
    /// Bytes acknowledged and seconds passed in the last few intervals, newest first.
    delivered: [(f64, f64); 5],
    /// The rate that got through when the link was last congested.
    capacity: f64,
    delay: QueueDelay,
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
            delivered: [(0.0, 0.0); 5],
            capacity: 0.0,
            delay: QueueDelay::default(),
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

    pub fn on_round_trip(&mut self, sample: Duration, tick: Duration) {
        self.delay.add(sample, tick);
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

        // Where a bottleneck is known to be, the first sign of congestion is enough.
        let (delay, load) = (self.delay.read(), self.load());
        let is_queued = delay.is_long || delay.has_grown && load.is_some_and(|load| (1.0..1.3).contains(&load));
        let enough = if self.has_short_queue && load.is_some() { LIKELY_OVERFLOW } else { SURE_OVERFLOW };
        if !is_queued && self.overflow.evidence() <= enough {
            self.delay.on_calm(delay, elapsed);
            let is_wary = delay.has_grown || self.has_short_queue && self.overflow.is_suspected(now);
            return self.rate = self.grown(is_wary).min(self.ceiling);
        }
        // On a slow link a single packet is a long delay, so a queue can show and overflow too.
        self.has_short_queue =
            !is_queued || self.overflow.evidence() > if self.has_short_queue { 0.0 } else { LIKELY_OVERFLOW };
        self.overflow.restart(now);
        // Some loss is random, and those packets did pass the bottleneck.
        let measured = bytes / seconds / f64::from(1.0 - self.overflow.random_loss().min(0.15));
        // Half a second with a few more losses than usual is no narrower link, and growth from there would overshoot.
        self.capacity = if measured > self.capacity * 0.7 { measured.max(self.capacity * 0.99) } else { measured };
        let draining = measured * (1.0 - delay.queue).clamp(0.6, 0.85);
        self.rate = draining.min(self.rate * 0.97).max(FLOOR.min(self.ceiling));
        if self.delay.on_congested(delay, elapsed) {
            self.capacity = 0.0;
        }
    }

    /// Quick up to the last known capacity, gentle past it, and ever quicker once that has brought no congestion.
    fn grown(&self, is_wary: bool) -> f64 {
        // Overflow takes longer to show than delay does.
        let fastest = if self.has_short_queue { 1.15 } else { 2.0 };
        match self.rate / self.capacity {
            share if share < NEAR_CAPACITY => {
                (self.capacity * NEAR_CAPACITY).clamp(self.rate * GENTLE, self.rate * 1.1)
            }
            share if share < PAST_CAPACITY || is_wary => self.rate * GENTLE,
            share => self.rate * (1.03 + 2.0 * (share - PAST_CAPACITY)).min(fastest),
        }
    }
}
