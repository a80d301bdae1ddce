//! When relevancy is judged, and what follows from each verdict.
//!
//! An actor is judged for everyone when it is spawned or its flags change, and everything is judged for a connection
//! when its viewers change. Only what depends on positions is judged again and again: see [`Watch`].

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{Flags, prefetch, sending};
use replicate_core::{ActorInfo, Vector};

use super::channels::Stage;
use super::conditions::{CONCEALED, Gates};
use super::connection::Seat;
use super::records::Watcher;
use super::relevancy::{Access, Judge, Watch, is_hidden_fixture, is_volatile};
use super::replicator::Replicator;

/// How long a copy is updated after it has gone out of sight, so that passing a pillar does not make it blink.
const SIGHT_GRACE: Duration = Duration::from_millis(500);
/// Whatever the interval, sight is tested this often for an actor that has news, in milliseconds.
const SIGHT_CHECK_MS: u64 = 250;
/// With no test for longer than this, sight may have been lost long ago, and there is no grace.
const SIGHT_STALE_MS: u64 = 400;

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
        record.is_volatile = record.watch == Watch::Rotation && is_volatile(&self.world, actor);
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

    /// Judges an actor for one connection, and starts, keeps, pauses or ends its channel.
    #[inline]
    pub fn judge_pair(&mut self, seat: Seat, slot: u32) {
        let (judge, actor) = (self.judge(seat), &sending::slots(&self.world)[slot]);
        let verdict = judge.judge(actor);
        match (self.records[slot].watcher(seat).map(|watcher| watcher.channel()), verdict.line.is_relevant()) {
            (None, true) => self.line_up(seat, slot),
            (None, false)
                if is_hidden_fixture(&self.world, actor) && judge.access(actor, verdict) == Access::HiddenInView =>
            {
                self.line_up(seat, slot);
                self.records[slot].set_paused(seat, true);
            }
            (Some(Some(number)), true) => {
                let channels = &mut self.connections[seat].channels;
                channels.stop_lingering(number);
                channels.in_view.set(slot, self.records[slot].watch == Watch::Grid);
                self.resume(seat, slot);
            }
            (Some(Some(number)), false) => self.let_go(seat, number, judge.access(actor, verdict)),
            (None, false) | (Some(None), _) => {}
        }
    }

    /// Lets a paused channel catch up. That waits for a look, since the shadow may hold what was secret.
    #[inline]
    pub fn resume(&mut self, seat: Seat, slot: u32) {
        if self.records[slot].set_paused(seat, false) {
            self.records[slot].is_forced = true;
            self.schedule_look(slot);
        }
    }

    /// Sends nothing more on a channel, except that its copy is hidden if `conceals`.
    pub fn pause(&mut self, seat: Seat, number: u32, conceals: bool) {
        let channel = self.connections[seat].channels[number];
        self.records[channel.actor].set_paused(seat, true);
        if channel.is_opened() {
            let gates = Gates::paused(conceals || self.sets.is_open(channel.gates, CONCEALED));
            self.set_gates(seat, number, gates, true);
        }
    }

    /// A copy that stood still would be a ghost. But the map's own actors stay, as they do once their channels close.
    fn pause_out_of_sight(&mut self, seat: Seat, number: u32) {
        let actor = &sending::slots(&self.world)[self.connections[seat].channels[number].actor];
        self.pause(seat, number, !actor.flags.has(Flags::KEPT));
    }

    /// The milliseconds since an actor was tested for its watchers' sight, or zero if sight plays no part.
    #[inline]
    fn sight_unchecked_for(&self, slot: u32) -> u64 {
        let record = &self.records[slot];
        let is_by_sight = self.config.geometry.is_some() && record.watch != Watch::Never;
        record.tracked.as_ref().filter(|_| is_by_sight).map_or(0, |tracked| self.time - tracked.checked_at)
    }

    /// Judges an actor for those that have it, if that may be out of date, before news of it goes out.
    #[inline]
    pub fn confirm_watchers(&mut self, slot: u32) {
        let unchecked_for = self.sight_unchecked_for(slot);
        if self.records[slot].is_volatile || unchecked_for >= SIGHT_CHECK_MS {
            self.judge_opened(slot, unchecked_for > SIGHT_STALE_MS);
        }
    }

    fn judge_opened(&mut self, slot: u32, is_stale: bool) {
        let actor = &sending::slots(&self.world)[slot];
        if !actor.is_alive() || actor.flags.has(Flags::TORN_OFF) {
            return;
        }
        self.records[slot].tracked.iter_mut().for_each(|tracked| tracked.checked_at = self.time);
        for index in (0..self.records[slot].watchers.len()).rev() {
            let watcher = self.records[slot].watchers[index];
            let Some(number) = watcher.channel() else { continue };
            if self.connections[watcher.seat].channels[number].is_opened() {
                self.judge_pair(watcher.seat, slot);
                if is_stale && self.connections[watcher.seat].channels.pausing.deadline(number).is_some() {
                    self.pause_out_of_sight(watcher.seat, number);
                }
            }
        }
    }

    /// What a connection may be sent of an actor that may be ending in this tick.
    pub fn last_access(&self, seat: Seat, slot: u32) -> Access {
        let (judge, actor) = (Judge { ignores_tear_off: true, ..self.judge(seat) }, &sending::slots(&self.world)[slot]);
        judge.access(actor, judge.judge(actor))
    }

    /// Whether a watcher may be told of an actor now, ahead of this tick's verdicts.
    #[inline]
    pub fn may_hear(&self, watcher: Watcher, slot: u32) -> bool {
        let (record, is_stale) = (&self.records[slot], self.sight_unchecked_for(slot) > SIGHT_STALE_MS);
        if !(record.awaits_verdict || record.is_volatile || is_stale || self.has_new_viewers(watcher.seat)) {
            return !watcher.is_paused();
        }
        match self.last_access(watcher.seat, slot) {
            Access::Relevant => true,
            Access::Distant => !watcher.is_paused(),
            Access::OutOfSight => !watcher.is_paused() && !is_stale,
            Access::Hidden | Access::HiddenInView | Access::Refused => false,
        }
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

    fn let_go(&mut self, seat: Seat, number: u32, access: Access) {
        let (channels, timeout) = (&mut self.connections[seat].channels, self.config.relevancy_timeout);
        let (slot, stage) = (channels[number].actor, channels[number].stage);
        channels.in_view.set(slot, false);
        if access == Access::HiddenInView {
            channels.stop_lingering(number);
            return self.pause(seat, number, true);
        }
        if access == Access::Refused || stage == Stage::Waiting || timeout.is_zero() {
            return self.close(seat, number);
        }
        channels[number].set_is_lingering(true);
        channels.closing.start(number, self.now.saturating_add(timeout));
        match access {
            _ if self.records[slot].watcher(seat).is_some_and(Watcher::is_paused) => {}
            Access::Hidden => self.pause(seat, number, true),
            Access::OutOfSight => channels.pausing.start(number, self.now.saturating_add(SIGHT_GRACE)),
            _ => channels.pausing.cancel(number),
        }
    }

    /// Pauses and closes the channels whose time is up, and retries the actors that there was no room for.
    #[inline]
    pub fn expire_lingering(&mut self, seat: Seat) {
        while let Some(number) = self.connections[seat].channels.pausing.pop_expired(self.now) {
            let slot = self.connections[seat].channels[number].actor;
            if self.last_access(seat, slot) == Access::OutOfSight {
                self.pause_out_of_sight(seat, number);
            } else {
                self.judge_pair(seat, slot);
            }
        }
        while let Some(number) = self.connections[seat].channels.closing.pop_expired(self.now) {
            let slot = self.connections[seat].channels[number].actor;
            match self.last_access(seat, slot) {
                Access::Relevant | Access::HiddenInView => self.judge_pair(seat, slot),
                _ => self.close(seat, number),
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
