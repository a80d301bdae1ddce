//! The channels that wait for their opening, served by priority times time waited.
//!
//! Among equal priorities that is first come, first served, so there is a queue for each, and only their heads are
//! compared. A join of 50,000 actors then costs no more for each opening than a join of ten.

use std::collections::VecDeque;
use std::ops::Range;

use super::channel::{Channel, Stage};
use crate::protocol::ChannelId;

/// The tick that has just passed counts as time waited.
pub const TICK_MS: f32 = 32.0;
/// A priority of zero, or none that makes sense, counts as this, and so gets its turn in the end.
pub const LEAST_PRIORITY: f32 = 0.001;

#[derive(Debug, Default)]
pub struct WaitingLine {
    /// Runs of numbers, since a join is one long run. They may hold channels that have stopped waiting, which are
    /// skipped.
    queues: Vec<(f32, VecDeque<Range<u32>>)>,
}

impl WaitingLine {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    pub fn push(&mut self, ChannelId(number): ChannelId, priority: f32, channels: &[Channel]) {
        // Priorities within 3% share a queue, which bounds their number.
        let priority = f32::from_bits(priority.max(0.0).to_bits() & !0x3_ffff);
        let index = self.queues.iter().position(|(other, _)| *other == priority).unwrap_or_else(|| {
            self.queues.push((priority, VecDeque::new()));
            self.queues.len() - 1
        });
        let queue = &mut self.queues[index].1;
        if queue.len() > 2 * channels.len() + 64 {
            // A stalled connection opens nothing, while actors come and go.
            let mut seen = vec![false; channels.len()];
            for other in std::mem::take(queue).into_iter().flatten() {
                if channels[other as usize].stage == Stage::Waiting
                    && !std::mem::replace(&mut seen[other as usize], true)
                {
                    push_back(queue, other);
                }
            }
        }
        push_back(queue, number);
    }

    /// Takes the channel whose turn it is, given the milliseconds that each has waited.
    pub fn pop(&mut self, channels: &[Channel], waited: impl Fn(ChannelId) -> u32) -> Option<ChannelId> {
        self.queues.retain_mut(|(_, queue)| {
            while queue.front().is_some_and(|run| channels[run.start as usize].stage != Stage::Waiting) {
                pop_front(queue);
            }
            !queue.is_empty()
        });
        let score = |(priority, queue): &(f32, VecDeque<Range<u32>>)| {
            priority.max(LEAST_PRIORITY) * (waited(ChannelId(queue[0].start)) as f32 + TICK_MS)
        };
        let (best, _) = self.queues.iter().map(score).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let number = pop_front(&mut self.queues[best].1);
        if self.queues[best].1.is_empty() {
            self.queues.remove(best);
        }
        number.map(ChannelId)
    }
}

fn push_back(queue: &mut VecDeque<Range<u32>>, number: u32) {
    match queue.back_mut() {
        Some(run) if run.end == number => run.end += 1,
        _ => queue.push_back(number..number + 1),
    }
}

fn pop_front(queue: &mut VecDeque<Range<u32>>) -> Option<u32> {
    let number = queue.front_mut()?.next();
    queue.pop_front_if(|run| run.start == run.end);
    number
}
