//! Orders a saturated connection's updates: by priority, by time waited, and by where each actor is from the viewer.
//!
//! Distances count against their mean, so the game's unit does not matter. Their weight is bounded and a wait's is not, so no
//! actor starves.

use std::hint::select_unpredictable;

use replicate_core::__private::engine::{ActorId, Audience, Flags, Slot, Slots};
use replicate_core::{ConnectionId, Rotator, Vector};

use super::shared::Shared;
use crate::protocol::{ChannelId, Row};
use crate::server::connection::{Backlog, Channel, Connection, LEAST_PRIORITY, Rank, steps};

/// In [`steps`], the furthest weigh half as much as one at the mean distance, and the nearest four times as much.
const FAR: i32 = -8;
const NEAR: i32 = 16;
/// An actor within 30° of where the view target faces counts as half as far away.
const IN_FRONT: f32 = 0.866;
/// Weights stop at a priority of some ten thousand, so that a wait can always add to them.
const HEAVIEST: i32 = 192;

/// What ranking reads of an actor, for one connection after another.
#[derive(Clone, Copy, Debug, Default)]
struct Standing {
    /// The flush that it is from.
    flush: u64,
    /// The steps by which its priority is above the least.
    priority: i32,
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
            priority: steps(slots.net_priority(actor).max(LEAST_PRIORITY)) - steps(LEAST_PRIORITY),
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
    unweighed: Vec<Row>,
    /// The channels that are being weighed and have a place, each with the steps of its priority and of its distance.
    placed: Vec<(ChannelId, i32, i32)>,
    /// By place among the rows that were ranked.
    ranks: Vec<[Rank; Row::WIDTH]>,
}

impl Ranking {
    pub fn reset(&mut self) {
        self.flush += 1;
    }

    /// Ranks some of a connection's channels. Returns the lowest rank that it was last served.
    pub fn rank(
        &mut self,
        shared: &Shared<'_>,
        connection: &mut Connection,
        rows: impl Iterator<Item = Row> + Clone,
    ) -> Rank {
        let now = connection.channels().now();
        let (backlog, channels, audience) = connection.backlog();
        self.unweighed.extend(rows.clone().map(|row| backlog.take_unweighed(row)).filter(|row| row.mask != 0));
        if !self.unweighed.is_empty() {
            self.weigh(shared, backlog, channels, audience);
        }
        self.ranks.clear();
        self.ranks.extend(rows.map(|row| backlog.ranks(row, now)));
        backlog.bar()
    }

    fn weigh(&mut self, shared: &Shared<'_>, backlog: &mut Backlog, channels: &[Channel], audience: &Audience) {
        let slots = shared.slots;
        self.eyes.clear();
        self.eyes.extend(audience.viewers.iter().map(|viewer| {
            let facing = slots.get(ActorId::of(viewer.target)).map(Slot::rotation).filter(|&it| it != Rotator::ZERO);
            Eye {
                location: viewer.location,
                forward: facing.map_or(Vector::ZERO, |facing| facing.rotate(shared.forward)),
            }
        }));
        self.standings.resize(slots.indices().len(), Standing::default());
        let mut sum = 0.0;
        for id in self.unweighed.drain(..).flat_map(Row::channels) {
            let slot = channels[id.index()].actor;
            let standing = &mut self.standings[slot.as_usize()];
            if standing.flush != self.flush {
                *standing = Standing::of(&slots[slot], slots, self.flush);
            }
            if standing.owner == audience.connection {
                backlog.weigh(id, weight(standing.priority, NEAR));
            } else if standing.is_placed
                && let Some(least) = self.eyes.iter().map(|eye| eye.distance_to(standing.location)).reduce(f32::min)
            {
                self.placed.push((id, standing.priority, steps(least)));
                sum += least;
            } else {
                backlog.weigh(id, weight(standing.priority, 0));
            }
        }
        let mean = steps(backlog.scale((!self.placed.is_empty()).then(|| sum / self.placed.len() as f32)));
        self.placed.drain(..).for_each(|(id, priority, distance)| backlog.weigh(id, weight(priority, mean - distance)));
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

#[inline]
fn weight(priority: i32, nearness: i32) -> Rank {
    (priority + nearness.clamp(FAR, NEAR) - FAR).min(HEAVIEST) as Rank
}
