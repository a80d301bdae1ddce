//! What a saturated connection keeps from one ranking of its channels to the next.

use replicate_core::__private::engine::prefetch;

use crate::protocol::{ChannelId, Row};
use crate::server::ids::Timestamp;
use crate::transport::PeerId;

/// Priorities and distances are looked at again after so many milliseconds.
const LIFE: u32 = 256;

/// The logarithm of how much a channel wants to be served.
pub type Rank = u8;

#[derive(Debug, Default)]
pub struct Weights {
    /// By row: the channels that have been weighed, and each one's rank before any wait.
    rows: Vec<(u64, [Rank; Row::WIDTH])>,
    period: u32,
    mean_distance: Option<f32>,
    /// The lowest rank that was last served.
    bar: Rank,
}

impl Weights {
    /// Connections take turns to start afresh.
    #[inline]
    pub(super) fn expire(&mut self, now: Timestamp, PeerId(peer): PeerId) {
        let period = now.0.wrapping_add((peer as u32).wrapping_mul(97)) / LIFE;
        if std::mem::replace(&mut self.period, period) != period {
            self.rows.iter_mut().for_each(|(weighed, _)| *weighed = 0);
            self.mean_distance = None;
        }
    }

    /// Those of a row that have no weight, which the caller is to [`set`](Self::set).
    #[inline]
    pub fn take_unweighed(&mut self, row: Row) -> Row {
        if self.rows.len() <= row.index as usize {
            self.rows.resize(row.index as usize + 1, (0, [0; Row::WIDTH]));
        }
        let weighed = &mut self.rows[row.index as usize].0;
        row.with(row.mask & !std::mem::replace(weighed, *weighed | row.mask))
    }

    /// What distances count against: the first mean that it is given after it has started afresh.
    pub fn scale(&mut self, mean_distance: Option<f32>) -> f32 {
        self.mean_distance = self.mean_distance.or(mean_distance);
        self.mean_distance.unwrap_or(0.0)
    }

    #[inline]
    pub fn set(&mut self, id: ChannelId, rank: Rank) {
        self.rows[id.row().index as usize].1[id.place()] = rank;
    }

    #[inline]
    pub fn of(&self, row: Row) -> [Rank; Row::WIDTH] {
        self.rows[row.index as usize].1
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
