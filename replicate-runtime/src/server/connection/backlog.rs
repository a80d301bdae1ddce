//! What a saturated connection keeps from one flush to the next: what each channel weighs, and how long it has waited.
//!
//! Both are logarithms, so a rank is their sum, and the processor works out a whole row's at once.

use std::mem;

use replicate_core::__private::engine::prefetch;

use super::waiting::TICK_MS;
use crate::protocol::{ChannelId, Row};
use crate::server::ids::Timestamp;
use crate::transport::PeerId;

/// Priorities and distances are looked at again after so many milliseconds.
const LIFE: u32 = 256;

/// How much a channel wants to be served, in [`steps`].
pub type Rank = u8;

/// About eight times a positive number's logarithm, plus a constant, which a float's leading bits give.
#[inline]
pub fn steps(number: f32) -> i32 {
    (number.to_bits() >> 20) as i32
}

#[derive(Clone, Debug)]
struct RowBacklog {
    weighed: u64,
    /// Those that have been passed over for want of budget, or whose update was lost.
    waiting: u64,
    weights: [Rank; Row::WIDTH],
    waiting_since: [Timestamp; Row::WIDTH],
}

/// It takes no memory until its connection is first saturated.
#[derive(Debug, Default)]
pub struct Backlog {
    rows: Vec<RowBacklog>,
    period: u32,
    mean_distance: Option<f32>,
    /// The lowest rank that was last served.
    bar: Rank,
}

impl Backlog {
    /// Forgets the weights if they are old. Connections take turns at that.
    #[inline]
    pub(super) fn expire(&mut self, now: Timestamp, PeerId(peer): PeerId) {
        let period = now.0.wrapping_add((peer as u32).wrapping_mul(97)) / LIFE;
        if mem::replace(&mut self.period, period) != period {
            self.rows.iter_mut().for_each(|row| row.weighed = 0);
            self.mean_distance = None;
        }
    }

    /// Those of a row that have no weight, which the caller is to [`weigh`](Self::weigh).
    #[inline]
    pub fn take_unweighed(&mut self, row: Row) -> Row {
        if self.rows.len() <= row.index as usize {
            let (weights, waiting_since) = ([0; Row::WIDTH], [Timestamp(0); Row::WIDTH]);
            self.rows.resize(row.index as usize + 1, RowBacklog { weighed: 0, waiting: 0, weights, waiting_since });
        }
        let weighed = &mut self.rows[row.index as usize].weighed;
        row.with(row.mask & !mem::replace(weighed, *weighed | row.mask))
    }

    /// What distances count against: the first mean that it is given after it has forgotten its weights.
    pub fn scale(&mut self, mean_distance: Option<f32>) -> f32 {
        self.mean_distance = self.mean_distance.or(mean_distance);
        self.mean_distance.unwrap_or(0.0)
    }

    #[inline]
    pub fn weigh(&mut self, id: ChannelId, weight: Rank) {
        self.rows[id.row().index as usize].weights[id.place()] = weight;
    }

    /// The ranks in a row that has been weighed.
    #[inline]
    pub fn ranks(&self, row: Row, now: Timestamp) -> [Rank; Row::WIDTH] {
        let RowBacklog { waiting, weights, waiting_since, .. } = &self.rows[row.index as usize];
        let mut ranks = *weights;
        if waiting & row.mask != 0 {
            let (mut waits, mut is_waiting) = ([0; Row::WIDTH], [0; Row::WIDTH]);
            for (wait, &since) in waits.iter_mut().zip(waiting_since) {
                *wait = (steps(now.since(since) as i32 as f32 + TICK_MS) - steps(TICK_MS)) as Rank;
            }
            // The product copies eight bits to eight bytes, each of which keeps its own.
            for (bytes, bits) in is_waiting.as_chunks_mut().0.iter_mut().zip(waiting.to_le_bytes()) {
                *bytes = ((u64::from(bits) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201).to_le_bytes();
            }
            for ((rank, wait), is_waiting) in ranks.iter_mut().zip(waits).zip(is_waiting) {
                *rank = rank.saturating_add(if is_waiting == 0 { 0 } else { wait });
            }
        }
        ranks
    }

    /// Has those of a row that are not waiting yet count as waiting from this time on.
    #[inline]
    pub(super) fn start_waiting(&mut self, row: Row, since: Timestamp) {
        if let Some(RowBacklog { waiting, waiting_since, .. }) = self.rows.get_mut(row.index as usize) {
            row.with(row.mask & !*waiting).places().for_each(|place| waiting_since[place] = since);
            *waiting |= row.mask;
        }
    }

    #[inline]
    pub(super) fn stop_waiting(&mut self, row: Row) {
        if let Some(backlog) = self.rows.get_mut(row.index as usize) {
            backlog.waiting &= !row.mask;
        }
    }

    #[inline]
    pub(super) fn is_blank(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.rows.iter().take(16).for_each(prefetch);
    }

    pub fn bar(&self) -> Rank {
        self.bar
    }

    pub fn set_bar(&mut self, bar: Rank) {
        self.bar = bar;
    }
}
