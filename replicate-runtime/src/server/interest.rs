//! When relevancy is judged, and what follows from each verdict.
//!
//! An actor is judged for everyone when it is spawned or its flags change, and everything is judged for a connection
//! when its viewers change. Only what depends on positions is judged again and again: see [`Watch`].

use std::collections::VecDeque;
use std::mem;

use replicate_core::__private::engine::{prefetch, sending};
use replicate_core::{ActorInfo, Vector};

use super::channels::Stage;
use super::connection::Seat;
use super::relevancy::Watch;
use super::replicator::Replicator;

/// Whose turn it is to be judged.
#[derive(Debug, Default)]
pub struct Rotation {
    actors: VecDeque<u32>,
    /// An index among the admitted connections.
    next_sweep: usize,
    to_judge: Vec<u32>,
}

impl Replicator {
    pub fn update_watch(&mut self, slot: u32) {
        let (actor, record) = (&sending::slots(&self.world)[slot], &mut self.records[slot]);
        record.watch = Watch::of(&self.world, actor, self.config.geometry.is_some());
        if record.watch == Watch::Rotation && !mem::replace(&mut record.is_in_rotation, true) {
            self.rotation.actors.push_back(slot);
        }
        for watcher in &record.watchers {
            if let Some(number) = watcher.channel() {
                let channels = &mut self.connections[watcher.seat].channels;
                channels.in_view.set(slot, record.watch == Watch::Grid && !channels[number].is_lingering());
            }
        }
    }

    /// Judges an actor for one connection, and starts, keeps or ends its channel. Returns whether it is relevant.
    #[inline]
    pub fn judge_pair(&mut self, seat: Seat, slot: u32) -> bool {
        let line = self.judge(seat).judge(&sending::slots(&self.world)[slot]).line;
        match (self.records[slot].watcher(seat).map(|watcher| watcher.channel()), line.is_relevant()) {
            (None, true) => self.line_up(seat, slot),
            (Some(Some(number)), true) => {
                let channels = &mut self.connections[seat].channels;
                channels[number].set_is_lingering(false);
                channels.in_view.set(slot, self.records[slot].watch == Watch::Grid);
            }
            (Some(Some(number)), false) => self.let_go(seat, number, line.is_secret()),
            (None, false) | (Some(None), _) => {}
        }
        line.is_relevant()
    }

    /// Gives an actor a channel that waits for its opening, unless the connection has all that it may.
    pub fn allocate_channel(&mut self, seat: Seat, slot: u32) -> Option<u32> {
        let (time, connection) = (self.time_of(seat) as u32, &mut self.connections[seat]);
        let number = connection.channels.allocate(slot, time, self.config.limits.channels);
        connection.is_full |= number.is_none();
        self.records[slot].set_watcher(seat, Some(number?));
        connection.channels.in_view.set(slot, self.records[slot].watch == Watch::Grid);
        number
    }

    fn line_up(&mut self, seat: Seat, slot: u32) {
        let Some(number) = self.allocate_channel(seat, slot) else { return };
        let (actor, connection) = (&sending::slots(&self.world)[slot], &mut self.connections[seat]);
        let is_own = connection.audience.owns(actor)
            || connection.audience.viewers.iter().any(|viewer| viewer.target == actor.id.typed());
        let priority = ActorInfo::new(&self.world, actor).net_priority();
        connection.channels.line_up(number, if is_own { priority.max(1.0) * 1e9 } else { priority });
    }

    fn let_go(&mut self, seat: Seat, number: u32, is_secret: bool) {
        let (connection, timeout) = (&mut self.connections[seat], self.config.relevancy_timeout);
        let channel = &mut connection.channels[number];
        if is_secret || channel.stage == Stage::Waiting || timeout.is_zero() {
            self.close(seat, number);
        } else if !channel.is_lingering() {
            channel.set_is_lingering(true);
            let slot = channel.actor;
            connection.channels.in_view.set(slot, false);
            let deadline = self.now.saturating_add(timeout);
            connection.deadlines.insert(number, deadline);
            connection.lingering.push_back((number, deadline));
        }
    }

    /// Closes the channels whose timeout is over, and retries the actors that there was no room for.
    #[inline]
    pub fn expire_lingering(&mut self, seat: Seat) {
        let now = self.now;
        while let Some((number, deadline)) =
            self.connections[seat].lingering.pop_front_if(|(_, deadline)| *deadline <= now)
        {
            let connection = &mut self.connections[seat];
            if connection.deadlines.get(&number) == Some(&deadline) {
                connection.deadlines.remove(&number);
                let channel = connection.channels[number];
                if channel.is_lingering()
                    && !self.judge_pair(seat, channel.actor)
                    && self.connections[seat].channels[number].is_lingering()
                {
                    self.close(seat, number);
                }
            }
        }
        let connection = &mut self.connections[seat];
        if connection.is_full && connection.channels.len() < self.config.limits.channels as usize {
            connection.is_full = false;
            self.judge_all_for(seat);
        }
    }

    pub fn judge_actor(&mut self, slot: u32) {
        for index in 0..self.connections.admitted.len() {
            self.judge_pair(self.connections.admitted[index], slot);
        }
    }

    /// Judges an actor for those that have it.
    pub fn judge_watchers(&mut self, slot: u32) {
        for index in (0..self.records[slot].watchers.len()).rev() {
            self.judge_pair(self.records[slot].watchers[index].seat, slot);
        }
    }

    pub fn judge_connection(&mut self, seat: Seat) {
        for slot in 0..sending::slots(&self.world).end() {
            if sending::slots(&self.world)[slot].is_alive() {
                self.judge_pair(seat, slot);
            }
        }
    }

    /// Judges this tick's share of all that depends on positions. Sweeps and single actors each get half of the cap.
    pub fn rotate(&mut self) {
        let connections = self.connections.admitted.len();
        if connections == 0 {
            return;
        }
        let ticks = (self.config.relevancy_interval.as_nanos() / self.dt.as_nanos().max(1)).clamp(1, 1 << 20) as usize;
        let most = self.config.relevancy_checks;
        let mut checks = 0;
        for _ in 0..connections.div_ceil(ticks) {
            self.rotation.next_sweep = (self.rotation.next_sweep + 1) % connections;
            checks += self.sweep(self.connections.admitted[self.rotation.next_sweep]);
            if checks >= if self.rotation.actors.is_empty() { most } else { most / 2 } {
                break;
            }
        }
        let affordable = (most.saturating_sub(checks).max(most / 2) / connections).max(1);
        for _ in 0..self.rotation.actors.len().div_ceil(ticks).min(affordable) {
            let Some(slot) = self.rotation.actors.pop_front() else { break };
            self.records[slot].is_in_rotation = self.records[slot].watch == Watch::Rotation;
            if self.records[slot].is_in_rotation {
                self.rotation.actors.push_back(slot);
                self.judge_actor(slot);
            }
        }
    }

    /// Judges the actors in the grid that have come into a connection's range or left it. Returns how many it tested.
    fn sweep(&mut self, seat: Seat) -> usize {
        if self.connections[seat].sees_all {
            return 0;
        }
        let mut to_judge = mem::take(&mut self.rotation.to_judge);
        let checks = self.find_crossings(seat, &mut to_judge);
        // The grid's order follows the moves of actors that this connection may not see, and must not show.
        to_judge.sort_unstable();
        to_judge.dedup();
        for &slot in &to_judge {
            prefetch(&sending::slots(&self.world)[slot]);
            prefetch(&self.records[slot]);
        }
        to_judge.iter().for_each(|&slot| prefetch(self.records[slot].watchers.as_slice()));
        for slot in to_judge.drain(..) {
            if self.records[slot].watch == Watch::Grid {
                self.judge_pair(seat, slot);
            }
        }
        self.rotation.to_judge = to_judge;
        checks
    }

    /// Lists the actors that are in range and not in view, or the reverse. With geometry, it lists all that are in range.
    fn find_crossings(&self, seat: Seat, found: &mut Vec<u32>) -> usize {
        let (connection, grid) = (&self.connections[seat], sending::grid(&self.world));
        let (viewers, in_view) = (&connection.audience.viewers, &connection.channels.in_view);
        let is_in_range = |at: Vector, range: f32| viewers.iter().any(|viewer| viewer.location.is_within(range, at));
        let has_geometry = self.config.geometry.is_some();
        let (mut checks, mut has_met_all) = (0, in_view.count == 0);
        for eye in viewers.iter().map(|viewer| viewer.location) {
            let mut met = 0;
            grid.near(eye, None, prefetch);
            grid.near(eye, None, |entries| {
                checks += entries.len();
                let mut met_here = 0;
                for entry in entries {
                    let is_near = eye.is_within(entry.cull_distance, entry.location);
                    let is_in_view = in_view.slots.contains(entry.slot);
                    met_here += usize::from(is_in_view);
                    if is_near != (is_in_view & !(has_geometry & is_near))
                        && (is_near || !is_in_range(entry.location, entry.cull_distance))
                    {
                        found.push(entry.slot);
                    }
                }
                met += met_here;
            });
            has_met_all |= met == in_view.count;
        }
        // Some have gone further than the cells around a viewer.
        if !has_met_all {
            in_view.slots.for_each(|slot| {
                let actor = &sending::slots(&self.world)[slot];
                if !is_in_range(actor.location, actor.cull_distance) {
                    found.push(slot);
                }
            });
        }
        checks
    }
}
