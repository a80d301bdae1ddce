//! Tells a bottleneck that drops what it cannot carry from a link that loses packets however little is sent.
//!
//! A full queue loses the packets that follow hard on delivered ones. Random loss takes those no more often than any
//! others, and bursts and outages take them less often. And once a bottleneck is known, it loses what is sent above its
//! rate. The evidence of each is summed as a log-likelihood ratio that never falls below zero: a CUSUM test.

use std::mem;
use std::time::Duration;

/// Seconds over which a delivered packet is taken to stay in a queue.
const QUEUE_TIME: f32 = 0.03;
/// The share of its weight that a packet loses with each later one.
const FADE: f32 = 1.0 / 64.0;

/// Packets and losses, both fading.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    packets: f32,
    lost: f32,
}

impl Tally {
    /// Its loss, leaning toward `prior` while it has few packets.
    fn loss(self, prior: f32) -> f32 {
        (self.lost + 2.0 * prior) / (self.packets + 2.0)
    }

    /// Lets a packet pass that may be one of its own. The floor keeps clear of subnormal numbers, which are slow.
    fn add(&mut self, is_own: bool, is_lost: bool) {
        self.packets = (self.packets * (1.0 - FADE)).max(1e-6) + f32::from(is_own);
        self.lost = (self.lost * (1.0 - FADE)).max(1e-12) + f32::from(is_own && is_lost);
    }
}

/// Adds a packet to the evidence that its chance of loss was `suspected` and not `innocent`.
fn weigh(evidence: &mut f32, is_lost: bool, suspected: f32, innocent: f32) {
    let ratio = if is_lost { suspected / innocent } else { (1.0 - suspected) / (1.0 - innocent) };
    // It fades a little, so that what was gathered long ago does not stand for ever.
    *evidence = (*evidence + ratio.ln() - 0.005).max(0.0);
}

#[derive(Debug, Default)]
pub struct OverflowDetector {
    loss: f32,
    /// The bytes lately delivered, fading with time; and the most of them that a packet has lately got through behind.
    backlog: f32,
    passable: f32,
    last_sent: Duration,
    last_lost: Duration,
    last_was_lost: bool,
    /// The packets sent behind more than that, the others, and those sent within a known bottleneck's rate.
    crowded: Tally,
    clear: Tally,
    within_rate: Tally,
    /// The evidence that crowding loses packets, and that exceeding that rate does.
    of_crowding: f32,
    of_excess: f32,
    /// Packets from before this say nothing about the present rate.
    since: Duration,
}

impl OverflowDetector {
    /// The share of recent packets that was lost, for any cause.
    pub fn loss(&self) -> f32 {
        self.loss
    }

    /// The share that is lost with no queue in the way.
    pub fn random_loss(&self) -> f32 {
        self.clear.loss(0.0).min(self.within_rate.loss(self.loss))
    }

    /// Chance alone reaches `n` about once in e to the `n` packets.
    pub fn evidence(&self) -> f32 {
        self.of_crowding.max(self.of_excess)
    }

    /// Whether there is some evidence, and more may be coming.
    pub fn is_suspected(&self, now: Duration) -> bool {
        self.evidence() > 1.0 && now.saturating_sub(self.last_lost) < Duration::from_millis(700)
    }

    /// Notes that the rate has been lowered.
    pub fn restart(&mut self, now: Duration) {
        (self.of_crowding, self.of_excess, self.since) = (0.0, 0.0, now);
    }

    /// Takes each packet's outcome, in the order of sending. `load` is the rate over that of a known bottleneck.
    #[inline]
    pub fn observe(&mut self, sent_at: Duration, bytes: usize, is_lost: bool, load: Option<f32>) {
        // Most links lose nothing, and pay for none of this.
        if !is_lost && self.loss < 1e-4 && load.is_none() {
            return *self = Self::default();
        }
        self.loss = (self.loss + (f32::from(is_lost) - self.loss) * FADE).max(1e-6);
        let pause = sent_at.saturating_sub(mem::replace(&mut self.last_sent, sent_at));
        self.backlog /= 1.0 + pause.as_secs_f32() / QUEUE_TIME;
        let is_crowded = self.backlog > self.passable + (self.passable * 0.15).min(300.0);
        if is_lost {
            self.last_lost = sent_at;
        } else {
            self.passable = self.backlog.max(self.passable * 0.95);
            self.backlog += bytes as f32;
        }
        // The rest of a burst would look like a queue that stays full, so it counts only where most is lost.
        let is_in_burst = mem::replace(&mut self.last_was_lost, is_lost) && is_crowded && self.loss < 0.5;
        if sent_at < self.since {
            return;
        }
        if !is_in_burst {
            let all = (self.clear.lost + self.crowded.lost + 0.5) / (self.clear.packets + self.crowded.packets + 1.0);
            let own = if is_crowded { self.crowded.loss(all).max(all) } else { self.clear.loss(all).min(all) };
            weigh(&mut self.of_crowding, is_lost, own, all);
            self.crowded.add(is_crowded, is_lost);
            self.clear.add(!is_crowded, is_lost);
        }
        match load {
            Some(load @ 1.0..) => {
                let usual = self.within_rate.loss(0.05).clamp(0.02, 0.9);
                weigh(&mut self.of_excess, is_lost, 1.0 - (1.0 - usual) / load.clamp(1.15, 2.0), usual);
            }
            Some(_) => self.within_rate.add(true, is_lost),
            None => self.of_excess = 0.0,
        }
    }
}
