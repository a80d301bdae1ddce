//! Orders a saturated connection's updates: by priority, by time waited, and by where each actor is from the viewer.
//!
//! Distances count against their mean, so the game's unit does not matter. Their weight is bounded and a wait's is not, so no
//! actor starves.

use std::hint::select_unpredictable;

use replicate_core::__private::engine::{ActorId, Audience, Flags, Slot, Slots};
use replicate_core::{ConnectionId, Rotator, Vector};

use crate::protocol::{ChannelId, Row};
use crate::server::connection::{Channels, Connection, Rank, urgency};

/// What the furthest and the nearest weigh, where one at the mean distance weighs 1.
const FAR: f32 = 0.5;
const NEAR: f32 = 4.0;
/// An actor within 30° of where the view target faces counts as half as far away.
const IN_FRONT: f32 = 0.866;
/// Weights stop at a priority of some ten thousand, so that a wait can always add to them.
const HEAVIEST: Rank = 192;

/// What ranking reads of an actor, for one connection after another.
#[derive(Clone, Copy, Debug, Default)]
struct Standing {
    /// The flush that it is from.
    flush: u64,
    priority: f32,
    location: Vector,
    /// Whether its location means anything to a client.
    is_placed: bool,
    owner: Option<ConnectionId>,
}

impl Standing {
    #[inline(never)]
    fn of(actor: &Slot, slots: &Slots, flush: u64) -> Self {
        let is_everywhere = actor.flags.has(Flags::ALWAYS_RELEVANT) && !actor.class.defaults.kind.is_pawn();
        let is_placed = actor.flags.has(Flags::REPLICATE_MOVEMENT) && !actor.flags.has(Flags::HIDDEN) && !is_everywhere;
        Self {
            flush,
            priority: slots.net_priority(actor),
            location: actor.location,
            is_placed,
            owner: actor.connection,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Eye {
    location: Vector,
    /// Zero for a view target that has never been turned.
    forward: Vector,
}

impl Eye {
    #[inline]
    fn distance_to(&self, location: Vector) -> f32 {
        let way = location - self.location;
        let distance = way.length_squared().sqrt();
        select_unpredictable(way.dot(self.forward) > IN_FRONT * distance, 0.5, 1.0) * distance
    }
}

#[derive(Debug, Default)]
pub struct Ranking {
    flush: u64,
    /// By slot.
    standings: Vec<Standing>,
    eyes: Vec<Eye>,
    /// Each channel that is being weighed, with its priority, and a distance that is negative if it has none.
    measured: Vec<(ChannelId, f32, f32)>,
    /// By place among the rows that were ranked.
    ranks: Vec<[Rank; Row::WIDTH]>,
}

impl Ranking {
    pub fn reset(&mut self) {
        self.flush += 1;
    }

    /// Ranks some of a connection's channels.
    pub fn rank(&mut self, slots: &Slots, connection: &mut Connection, rows: impl Iterator<Item = Row> + Clone) {
        let (weights, channels, audience) = connection.weights();
        for row in rows.clone() {
            self.measured.extend(weights.take_unweighed(row).channels().map(|id| (id, 0.0, 0.0)));
        }
        if !self.measured.is_empty() {
            let mean = weights.scale(self.measure(slots, channels, audience)) + f32::MIN_POSITIVE;
            for (id, priority, distance) in self.measured.drain(..) {
                let nearness =
                    if distance < 0.0 { 1.0 } else { NEAR.min(mean / (distance + f32::MIN_POSITIVE)).max(FAR) };
                weights.set(id, steps(urgency(priority * nearness, 0) / urgency(0.0, 0)).min(HEAVIEST));
            }
        }
        self.ranks.clear();
        for row in rows {
            let ranks = self.ranks.push_mut(weights.of(row));
            for (id, waited) in channels.waits(row) {
                let rank = &mut ranks[id.place()];
                *rank = rank.saturating_add(steps(urgency(1.0 / urgency(1.0, 0), waited)));
            }
        }
    }

    /// Returns the mean distance.
    fn measure(&mut self, slots: &Slots, channels: &Channels, audience: &Audience) -> Option<f32> {
        self.eyes.clear();
        self.eyes.extend(audience.viewers.iter().map(|viewer| {
            let facing = slots.get(ActorId::of(viewer.target)).map(Slot::rotation).filter(|&it| it != Rotator::ZERO);
            Eye { location: viewer.location, forward: facing.map_or(Vector::ZERO, Rotator::forward) }
        }));
        self.standings.resize(slots.indices().len(), Standing::default());
        let (mut sum, mut count) = (0.0, 0u32);
        for (id, priority, distance) in &mut self.measured {
            let slot = channels[*id].actor;
            let standing = &mut self.standings[slot.as_usize()];
            if standing.flush != self.flush {
                *standing = Standing::of(&slots[slot], slots, self.flush);
            }
            (*priority, *distance) = (standing.priority, -1.0);
            if standing.owner == audience.connection {
                *distance = 0.0;
            } else if standing.is_placed
                && let Some(least) = self.eyes.iter().map(|eye| eye.distance_to(standing.location)).reduce(f32::min)
            {
                (*distance, sum, count) = (least, sum + least, count + 1);
            }
        }
        (count > 0).then(|| sum / count as f32)
    }

    /// Those of the `place`th row whose rank is `bar` or more.
    #[inline]
    pub fn reaching(&self, place: usize, bar: Rank) -> u64 {
        let mut reaches = [0; Row::WIDTH];
        reaches.iter_mut().zip(&self.ranks[place]).for_each(|(reaches, &rank)| *reaches = u8::from(rank >= bar));
        // The product gathers the lowest bits of eight bytes in its top byte.
        let gathered = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        reaches.as_chunks().0.iter().rfold(0, |mask, bytes| mask << 8 | gathered(bytes))
    }

    /// A rank below `bar`, with none between them.
    #[inline]
    pub fn next_below(&self, bar: Rank) -> Rank {
        // Those below wrap round to the top, which leaves a plain maximum for the processor to do in bulk.
        let top = self.ranks.as_flattened().iter().fold(0, |top: Rank, rank| top.max(rank.wrapping_sub(bar)));
        Some(top.wrapping_add(bar)).filter(|&next| next < bar).unwrap_or(0)
    }
}

/// About eight times the logarithm of a ratio, which a float's leading bits give.
#[inline]
fn steps(ratio: f32) -> Rank {
    (ratio.to_bits().saturating_sub(1f32.to_bits() - (1 << 19)) >> 20).min(Rank::MAX.into()) as Rank
}
