//! A deadline for some of a connection's channels.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

/// Timers that all run for the same time, so that they end in the order in which they began.
#[derive(Debug, Default)]
pub struct Timers {
    /// Soonest first. One counts only if `deadlines` agrees.
    queue: VecDeque<(u32, Duration)>,
    deadlines: FxHashMap<u32, Duration>,
}

impl Timers {
    /// Starts a channel's timer, unless it is running.
    pub fn start(&mut self, channel: u32, deadline: Duration) {
        self.deadlines.entry(channel).or_insert_with(|| {
            self.queue.push_back((channel, deadline));
            deadline
        });
    }

    pub fn cancel(&mut self, channel: u32) {
        self.deadlines.remove(&channel);
    }

    pub fn deadline(&self, channel: u32) -> Option<Duration> {
        self.deadlines.get(&channel).copied()
    }

    /// Takes a channel whose time is up.
    #[inline]
    pub fn pop_expired(&mut self, now: Duration) -> Option<u32> {
        while let Some((channel, deadline)) = self.queue.pop_front_if(|(_, deadline)| *deadline <= now) {
            if self.deadline(channel) == Some(deadline) {
                self.cancel(channel);
                return Some(channel);
            }
        }
        None
    }
}
