//! What a simulated link does to packets.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use replicate_core::__private::engine::MAX_TICK;

/// The faults of a simulated link. Each applies in both directions, independently.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Link {
    loss: f64,
    duplicate: f64,
    latency: Duration,
    jitter: Duration,
    bandwidth: Option<u64>,
    queue: Duration,
    /// The chance that a packet starts a burst, and the mean packets in one.
    bursts: (f64, f64),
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

/// SplitMix64. A crate's generator could change between its versions, and with it every seeded run.
#[derive(Debug)]
struct Random(u64);

impl Random {
    /// From 0 up to 1.
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// What travels through a pipe.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Parcel {
    Packet(Vec<u8>),
    Farewell(Vec<u8>),
}

/// One direction of one link.
#[derive(Debug)]
pub(super) struct Pipe {
    pub link: Link,
    /// The packets to drop before any other is carried.
    pub scripted_drops: usize,
    /// A copy of every packet sent, while they are being kept.
    pub tap: Option<Vec<Vec<u8>>>,
    pub bytes: u64,
    random: Random,
    is_in_burst: bool,
    busy_until: Duration,
    /// By time of arrival, then by order of sending.
    in_flight: BinaryHeap<Reverse<(Duration, u64, Parcel)>>,
    sent: u64,
}

impl Pipe {
    pub fn new(link: Link, seed: u64) -> Self {
        Self {
            link,
            scripted_drops: 0,
            tap: None,
            bytes: 0,
            random: Random(seed),
            is_in_burst: false,
            busy_until: Duration::ZERO,
            in_flight: BinaryHeap::new(),
            sent: 0,
        }
    }

    /// How long a packet sent now would wait for the bandwidth.
    pub fn queue_delay(&self, now: Duration) -> Duration {
        self.busy_until.saturating_sub(now)
    }

    pub fn send(&mut self, packet: &[u8], now: Duration) {
        self.bytes += packet.len() as u64;
        self.tap.iter_mut().for_each(|tap| tap.push(packet.to_vec()));
        if self.scripted_drops > 0 {
            self.scripted_drops -= 1;
            return;
        }
        let (link, mut leaves_at) = (self.link, now);
        if let Some(bandwidth) = link.bandwidth {
            if bandwidth == 0 || self.queue_delay(now) > link.queue {
                return;
            }
            self.busy_until =
                self.busy_until.max(now) + Duration::from_secs_f64(packet.len() as f64 / bandwidth as f64);
            leaves_at = self.busy_until;
        }
        self.is_in_burst =
            self.random.next() < if self.is_in_burst { 1.0 - link.bursts.1.recip() } else { link.bursts.0 };
        if self.is_in_burst || self.random.next() < link.loss {
            return;
        }
        for _ in 0..1 + usize::from(self.random.next() < link.duplicate) {
            let arrives_at = leaves_at + link.latency + link.jitter.mul_f64(self.random.next());
            self.carry(Parcel::Packet(packet.to_vec()), arrives_at);
        }
    }

    /// A real transport repeats a farewell, so it arrives unless the link is down.
    pub fn send_farewell(&mut self, farewell: &[u8], now: Duration) {
        if self.link.loss < 1.0 {
            self.carry(
                Parcel::Farewell(farewell.to_vec()),
                self.busy_until.max(now) + self.link.latency + self.link.jitter,
            );
        }
    }

    pub fn carry(&mut self, parcel: Parcel, arrives_at: Duration) {
        self.sent += 1;
        self.in_flight.push(Reverse((arrives_at, self.sent, parcel)));
    }

    pub fn receive(&mut self, now: Duration) -> Option<Parcel> {
        self.in_flight.peek().filter(|Reverse((arrives_at, ..))| *arrives_at <= now)?;
        self.in_flight.pop().map(|Reverse((_, _, parcel))| parcel)
    }

    pub fn is_empty(&self) -> bool {
        self.in_flight.is_empty()
    }
}
