//! Spreads the evaluation of all that depends on positions over the relevancy interval.

use std::mem;

use replicate_core::__private::engine::{Engine, prefetch};

use super::{ActorFlags, Interest};
use crate::server::flush::Flush;
use crate::server::ids::ConnectionIndex;
use crate::server::relevancy::Watch;

impl Interest {
    /// Does this tick's share. Sweeps and single actors each get half of the cap.
    pub(super) fn rotate(&mut self, flush: &mut Flush<'_>) {
        let (connections, max) = (flush.connections.admitted().len(), self.max_checks);
        if connections == 0 {
            return;
        }
        let ticks = (self.interval.as_nanos() / flush.clock.dt.as_nanos().max(1)).clamp(1, 1 << 20) as usize;
        let mut checks = 0;
        for _ in 0..connections.div_ceil(ticks) {
            self.last_swept = (self.last_swept + 1) % connections;
            checks += self.sweep(flush, flush.connections.admitted()[self.last_swept]);
            if checks >= if self.rotation.is_empty() { max } else { max / 2 } {
                break;
            }
        }
        let affordable = (max.saturating_sub(checks).max(max / 2) / connections).max(1);
        for _ in 0..self.rotation.len().div_ceil(ticks).min(affordable) {
            let Some(slot) = self.rotation.pop_front() else { break };
            let actor = &mut self.actors[slot.as_usize()];
            actor.flags.set(ActorFlags::IN_ROTATION, actor.watch == Watch::Rotation);
            if actor.watch == Watch::Rotation {
                self.rotation.push_back(slot);
                self.evaluate_for_all(flush, slot);
            }
        }
    }

    /// Evaluates the actors in the grid that have come into a connection's range or left it. Returns how many it tested.
    fn sweep(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex) -> usize {
        if flush.connections[index].sees_all() {
            return 0;
        }
        let (viewers, mut crossings) = (&flush.connections[index].audience().viewers, mem::take(&mut self.crossings));
        let in_view = &self.connections[index.as_usize()].in_view;
        let checks = in_view.find_crossings(flush.world, viewers, self.geometry.is_some(), &mut crossings);
        // The grid's order follows the moves of actors that this connection may not see, and must not show.
        crossings.sort_unstable();
        crossings.dedup();
        for &slot in &crossings {
            prefetch(&flush.world.slots()[slot]);
            self.prefetch(slot);
        }
        crossings.iter().for_each(|&slot| prefetch(&**self.subscribers(slot)));
        for slot in crossings.drain(..) {
            if self.actors[slot.as_usize()].watch == Watch::Grid {
                self.evaluate(flush, index, slot);
            }
        }
        self.crossings = crossings;
        checks
    }
}
