//! One direction of a simulated link: the packets on their way, and what happens to them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use super::link::Link;
use crate::transport::PeerId;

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
pub enum Payload {
    Packet(Vec<u8>),
    Farewell(Vec<u8>),
}

/// One direction of one link.
#[derive(Debug)]
pub struct Pipe {
    link: Link,
    /// The packets to drop before any other is carried.
    scripted_drops: usize,
    /// A copy of every packet sent, while they are being kept.
    captured: Option<Vec<Vec<u8>>>,
    bytes: u64,
    random: Random,
    is_in_burst: bool,
    busy_until: Duration,
    /// By time of arrival, then by order of sending.
    in_flight: BinaryHeap<Reverse<(Duration, u64, Payload)>>,
    sent: u64,
}

impl Pipe {
    /// Both directions of one peer's link, each with faults of its own.
    pub fn pair(link: Link, seed: u64, peer: PeerId) -> [Self; 2] {
        [0, 1].map(|direction| Self {
            link,
            scripted_drops: 0,
            captured: None,
            bytes: 0,
            random: Random(
                seed.wrapping_mul(0x2545_f491_4f6c_dd1d)
                    ^ (peer.0 << 1 | direction).wrapping_mul(0xd134_2543_de82_ef95),
            ),
            is_in_burst: false,
            busy_until: Duration::ZERO,
            in_flight: BinaryHeap::new(),
            sent: 0,
        })
    }

    pub fn set_link(&mut self, link: Link) {
        self.link = link;
    }

    pub fn drop_next(&mut self, count: usize) {
        self.scripted_drops = count;
    }

    /// The bytes that have been sent, lost ones included.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Takes the packets sent since the last call. The first call starts keeping them.
    pub fn take_captured(&mut self) -> Vec<Vec<u8>> {
        self.captured.replace(Vec::new()).unwrap_or_default()
    }

    /// How long a packet sent now would wait for the bandwidth.
    pub fn queue_delay(&self, now: Duration) -> Duration {
        self.busy_until.saturating_sub(now)
    }

    pub fn send(&mut self, packet: &[u8], now: Duration) {
        self.bytes += packet.len() as u64;
        self.captured.iter_mut().for_each(|captured| captured.push(packet.to_vec()));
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
            self.carry(Payload::Packet(packet.to_vec()), arrives_at);
        }
    }

    /// A real transport repeats a farewell, so it arrives unless the link is down.
    pub fn send_farewell(&mut self, farewell: &[u8], now: Duration) {
        if self.link.loss < 1.0 {
            self.carry(
                Payload::Farewell(farewell.to_vec()),
                self.busy_until.max(now) + self.link.latency + self.link.jitter,
            );
        }
    }

    pub fn carry(&mut self, payload: Payload, arrives_at: Duration) {
        self.sent += 1;
        self.in_flight.push(Reverse((arrives_at, self.sent, payload)));
    }

    pub fn receive(&mut self, now: Duration) -> Option<Payload> {
        self.in_flight.peek().filter(|Reverse((arrives_at, ..))| *arrives_at <= now)?;
        self.in_flight.pop().map(|Reverse((_, _, payload))| payload)
    }

    pub fn is_empty(&self) -> bool {
        self.in_flight.is_empty()
    }
}
