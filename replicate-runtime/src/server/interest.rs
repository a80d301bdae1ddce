//! When relevancy is judged, and what follows from each verdict.
//!
//! An actor is judged for everyone when it is spawned or its flags change, and everything is judged for a connection
//! when its viewers change. Only what depends on positions is judged again and again: see [`Watch`].

use std::collections::VecDeque;
use std::mem;

use replicate_core::__private::engine::sending;
use replicate_core::ActorInfo;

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
    /// By slot: what the sweep with this stamp knows of it. The stamp itself means open, and one more means seen.
    marks: Vec<u32>,
    stamp: u32,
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
                self.connections[watcher.seat].channels.in_grid.set(number, record.watch == Watch::Grid);
            }
        }
    }

    /// Judges an actor for one connection, and starts, keeps or ends its channel. Returns whether it is relevant.
    #[inline]
    pub fn judge_pair(&mut self, seat: Seat, slot: u32) -> bool {
        let line = self.judge(seat).judge(&sending::slots(&self.world)[slot]).line;
        match (self.records[slot].watcher(seat).map(|watcher| watcher.channel()), line.is_relevant()) {
            (None, true) => self.line_up(seat, slot),
            (Some(Some(number)), true) => self.connections[seat].channels[number].set_is_lingering(false),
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
        connection.channels.in_grid.set(number?, self.records[slot].watch == Watch::Grid);
        self.records[slot].set_watcher(seat, number);
        number
    }

    fn line_up(&mut self, seat: Seat, slot: u32) {
        let Some(number) = self.allocate_channel(seat, slot) else { return };
        let (actor, connection) = (&sending::slots(&self.world)[slot], &mut self.connections[seat]);
        let is_own = connection.audience.owns(actor)
            || connection.audience.viewers.iter().any(|viewer| viewer.target == actor.id.typed::<()>());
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
        let (connection, Rotation { marks, stamp, to_judge, .. }) = (&self.connections[seat], &mut self.rotation);
        if connection.sees_all {
            return 0;
        }
        if *stamp >= u32::MAX - 3 {
            marks.clear();
            *stamp = 0;
        }
        *stamp += 2;
        marks.resize(sending::slots(&self.world).end() as usize, 0);
        let (open, seen, channels) = (*stamp, *stamp + 1, &connection.channels);
        if self.config.geometry.is_none() {
            channels.in_grid.for_each(|number| {
                let channel = &channels[number];
                marks[channel.actor as usize] = if channel.is_lingering() { 0 } else { open };
            });
        }
        let mut checks = 0;
        for viewer in &connection.audience.viewers {
            sending::grid(&self.world).near(viewer.location, None, |entries| {
                checks += entries.len();
                for entry in
                    entries.iter().filter(|entry| viewer.location.is_within(entry.cull_distance, entry.location))
                {
                    let mark = mem::replace(&mut marks[entry.slot as usize], seen);
                    if mark < open && self.records[entry.slot].watch == Watch::Grid {
                        to_judge.push(entry.slot);
                    }
                }
            });
        }
        channels.in_grid.for_each(|number| {
            if marks[channels[number].actor as usize] != seen {
                to_judge.push(channels[number].actor);
            }
        });
        while let Some(slot) = self.rotation.to_judge.pop() {
            self.judge_pair(seat, slot);
        }
        checks
    }
}
