//! What a simulated link does to packets.

use std::time::Duration;

use replicate_core::__private::engine::MAX_TICK;

/// The faults of a simulated link. Each applies in both directions, independently.
///
/// ```
/// use replicate_runtime::sim::Link;
/// use std::time::Duration;
///
/// // Poor Wi-Fi: a round trip of 100 to 140 ms, on which one packet in twenty is lost.
/// let wifi = Link::perfect().latency(Duration::from_millis(50)).jitter(Duration::from_millis(20)).loss(0.05);
/// assert_ne!(wifi, Link::default());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Link {
    pub(super) loss: f64,
    pub(super) duplicate: f64,
    pub(super) latency: Duration,
    pub(super) jitter: Duration,
    pub(super) bandwidth: Option<u64>,
    pub(super) queue: Duration,
    /// The chance that a packet starts a burst, and the mean packets in one.
    pub(super) bursts: (f64, f64),
}

impl Default for Link {
    fn default() -> Self {
        Self::perfect()
    }
}

impl Link {
    /// A link that delivers everything, once, in order and at once.
    pub fn perfect() -> Self {
        let (zero, queue) = (Duration::ZERO, Duration::from_millis(250));
        Self { loss: 0.0, duplicate: 0.0, latency: zero, jitter: zero, bandwidth: None, queue, bursts: (0.0, 1.0) }
    }

    /// Loses this share of packets, from 0 to 1. At 1 the link is down.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Delivers this share of packets twice.
    pub fn duplicate(self, duplicate: f64) -> Self {
        Self { duplicate, ..self }
    }

    /// Delays every packet by this much, each way.
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency: latency.min(MAX_TICK), ..self }
    }

    /// Delays each packet by up to this much more, which reorders them.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter: jitter.min(MAX_TICK), ..self }
    }

    /// Carries only so many bytes a second. The rest wait in the [`queue`](Self::queue).
    pub fn bandwidth(self, bytes_per_second: u64) -> Self {
        Self { bandwidth: Some(bytes_per_second), ..self }
    }

    /// How long a packet may have to wait for the bandwidth before it is dropped: 250 ms.
    pub fn queue(self, queue: Duration) -> Self {
        Self { queue, ..self }
    }

    /// Also loses packets in bursts: each starts one with this chance, and they last `mean_length` packets on average.
    pub fn burst_loss(self, chance: f64, mean_length: f64) -> Self {
        Self { bursts: (chance, mean_length), ..self }
    }
}
