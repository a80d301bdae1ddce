//! A deadline for some of a connection's actors.

use std::collections::VecDeque;
use std::time::Duration;

use replicate_core::__private::engine::SlotIndex;
use rustc_hash::FxHashMap;

/// Timers that all run for the same time, so that they end in the order in which they began.
#[derive(Debug, Default)]
pub struct Timers {
    /// Soonest first. One counts only if `deadlines` agrees.
    queue: VecDeque<(SlotIndex, Duration)>,
    deadlines: FxHashMap<SlotIndex, Duration>,
}

impl Timers {
    /// Starts an actor's timer, unless it is running.
    pub fn start(&mut self, slot: SlotIndex, deadline: Duration) {
        self.deadlines.entry(slot).or_insert_with(|| {
            self.queue.push_back((slot, deadline));
            deadline
        });
    }

    #[inline]
    pub fn cancel(&mut self, slot: SlotIndex) {
        if !self.deadlines.is_empty() {
            self.deadlines.remove(&slot);
        }
    }

    pub fn deadline(&self, slot: SlotIndex) -> Option<Duration> {
        self.deadlines.get(&slot).copied()
    }

    /// Takes an actor whose time is up.
    #[inline]
    pub fn pop_expired(&mut self, now: Duration) -> Option<SlotIndex> {
        while let Some((slot, deadline)) = self.queue.pop_front_if(|(_, deadline)| *deadline <= now) {
            if self.deadline(slot) == Some(deadline) {
                self.cancel(slot);
                return Some(slot);
            }
        }
        None
    }
}
