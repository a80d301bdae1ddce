//! A server's replication state, and the order in which a flush works through it.
//!
//! The steps live in their own files: [`dispatch`](super::dispatch), [`interest`](super::interest),
//! [`looks`](super::looks), [`openings`](super::openings) and [`schedule`](super::schedule).

use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{CaptureScratch, Flags, Touch, motion, sending};
use replicate_core::World;
use rustc_hash::FxHashSet;

use super::conditions::{Gate, GateSets, gates_of};
use super::config::ServerConfig;
use super::connection::{Connections, Seat};
use super::encoder::{Encoder, Subject};
use super::interest::Rotation;
use super::recorder::Recorder;
use super::records::Records;
use super::relevancy::Judge;
use super::schedule::Picks;
use crate::link::PacketScratch;
use crate::protocol::control::MapStamp;
use crate::protocol::message::Composer;
use crate::traffic::Meter;

pub struct Replicator {
    pub world: World,
    pub config: ServerConfig,
    pub connections: Connections,
    pub now: Duration,
    pub dt: Duration,
    /// The milliseconds of this flush. No two flushes have the same.
    pub time: u64,
    pub map: MapStamp,
    pub records: Records,
    /// By class: the gate of each unit.
    pub unit_gates: Vec<Vec<Gate>>,
    pub sets: GateSets,
    pub encoder: Encoder,
    pub rotation: Rotation,
    /// The actors that wait for a look.
    pub due: Vec<u32>,
    /// The temporary actors that some connection has been sent.
    pub spent: FxHashSet<u32>,
    /// The channels that calls have opened in this flush, as seats and actors.
    pub opened_for_calls: Vec<(Seat, u32)>,
    pub composer: Composer,
    pub capture: CaptureScratch,
    pub picks: Picks,
    pub packets: PacketScratch,
    pub meter: Meter,
    pub recorder: Option<Box<Recorder>>,
    touched: Vec<(u32, Touch)>,
    /// The connections for which everything is to be judged again.
    new_viewers: Vec<Seat>,
}

impl Replicator {
    pub fn new(world: World, config: ServerConfig) -> Self {
        Self {
            unit_gates: sending::classes(&world).map(|(class, _)| gates_of(class)).collect(),
            map: MapStamp::of(world.map(), sending::map_epoch(&world)),
            world,
            config,
            connections: Connections::default(),
            now: Duration::ZERO,
            dt: Duration::ZERO,
            time: 0,
            records: Records::default(),
            sets: GateSets::default(),
            encoder: Encoder::default(),
            rotation: Rotation::default(),
            due: Vec::new(),
            spent: FxHashSet::default(),
            opened_for_calls: Vec::new(),
            composer: Composer::default(),
            capture: CaptureScratch::default(),
            picks: Picks::default(),
            packets: PacketScratch::default(),
            meter: Meter::default(),
            recorder: None,
            touched: Vec::new(),
            new_viewers: Vec::new(),
        }
    }

    /// A connection's own milliseconds in this flush.
    #[inline]
    pub fn time_of(&self, seat: Seat) -> u64 {
        self.time - self.connections[seat].origin
    }

    #[inline]
    pub fn judge(&self, seat: Seat) -> Judge<'_> {
        let connection = &self.connections[seat];
        Judge {
            world: &self.world,
            geometry: self.config.geometry.as_deref(),
            audience: &connection.audience,
            sees_all: connection.sees_all,
            is_saturated: connection.is_saturated,
            ignores_tear_off: false,
        }
    }

    /// Has everything judged for a connection in the next flush.
    pub fn judge_all_for(&mut self, seat: Seat) {
        self.new_viewers.push(seat);
    }

    #[inline]
    pub fn has_new_viewers(&self, seat: Seat) -> bool {
        self.new_viewers.contains(&seat)
    }

    /// The map that is loaded now.
    pub fn current_map(&mut self) -> &MapStamp {
        if self.map.epoch != sending::map_epoch(&self.world) {
            self.map = MapStamp::of(self.world.map(), sending::map_epoch(&self.world));
        }
        &self.map
    }

    /// Takes in what the game did in this tick, and queues its calls: they go ahead of all else.
    pub fn begin_flush(&mut self) {
        let _span = tracing::debug_span!("queue_calls").entered();
        self.time = (self.now.as_millis() as u64).max(self.time + 1);
        let slots = sending::slots(&self.world).end();
        self.records.grow_to(slots);
        self.encoder.grow_to(slots);
        let mut touched = mem::take(&mut self.touched);
        sending::take_touched(&mut self.world, &mut touched);
        motion::flush(&mut self.world, &touched);
        touched.iter().for_each(|&(slot, touch)| self.records[slot].has_reported_flaws &= !touch.has(Touch::WRITTEN));
        self.record(&touched);
        touched.retain(|&(slot, touch)| self.note(slot, touch));
        self.touched = touched;
        for index in 0..self.connections.admitted.len() {
            let seat = self.connections.admitted[index];
            if sending::refresh_viewers(&self.world, &mut self.connections[seat].audience) {
                self.new_viewers.push(seat);
            }
        }

        let mut outbox = mem::take(sending::outbox(&mut self.world));
        let (before, after) = outbox.calls.split_at(mem::take(&mut outbox.before_travel));
        before.iter().for_each(|call| self.dispatch(call, &outbox.arguments));
        self.announce_travel();
        after.iter().for_each(|call| self.dispatch(call, &outbox.arguments));
        outbox.calls.clear();
        outbox.arguments.clear();
        *sending::outbox(&mut self.world) = outbox;
        self.settle_opened_for_calls();
    }

    /// Records what has happened to an actor. Returns whether that may change who has it.
    #[inline]
    fn note(&mut self, slot: u32, touch: Touch) -> bool {
        let record = &mut self.records[slot];
        record.is_written |= touch.has(Touch::WRITTEN);
        record.is_forced |= touch.has(Touch::FORCED) && record.tracked.is_some();
        record.is_new = touch.has(Touch::SPAWNED);
        if record.tracked.is_some() && !mem::replace(&mut record.awaits_look, true) {
            self.due.push(slot);
        }
        if touch.has(Touch::REJUDGE) {
            record.awaits_verdict = true;
            self.update_watch(slot);
            return true;
        }
        sending::slots(&self.world)[slot].class.has_verdict()
    }

    /// Closes the channels of every actor that has died or been torn off in this tick.
    pub fn close_ended(&mut self) {
        for index in 0..self.touched.len() {
            let (slot, _) = self.touched[index];
            let actor = &sending::slots(&self.world)[slot];
            if actor.flags.has(Flags::TORN_OFF) && actor.remote_role != replicate_core::Role::None {
                self.tear_off(slot);
            } else if !actor.is_alive() {
                self.close_everywhere(slot);
            }
        }
    }

    /// Finds out who should have what, and what has changed.
    pub fn find_work(&mut self) {
        let judging = tracing::debug_span!("judge_relevancy").entered();
        self.close_ended();
        for index in 0..self.touched.len() {
            let (slot, touch) = self.touched[index];
            (self.records[slot].is_new, self.records[slot].awaits_verdict) = (false, false);
            if !sending::slots(&self.world)[slot].is_alive() {
                self.records[slot].reset();
                self.spent.remove(&slot);
                sending::release(&mut self.world, slot);
            } else if touch.has(Touch::REJUDGE) {
                self.judge_actor(slot);
                self.look_if_gates_moved(slot);
            } else {
                self.judge_watchers(slot);
            }
        }
        self.touched.clear();
        self.new_viewers.sort_unstable();
        self.new_viewers.dedup();
        while let Some(seat) = self.new_viewers.pop() {
            if self.connections.admitted.binary_search(&seat).is_ok() {
                self.judge_connection(seat);
            }
        }
        self.rotate();
        drop(judging);
        let _span = tracing::debug_span!("find_changes").entered();
        self.look_at_due();
    }
}

/// An actor that is tracked, ready to encode. It takes fields one by one, so that the encoder can be borrowed too.
#[inline]
pub fn subject<'a>(
    world: &'a World,
    records: &'a Records,
    unit_gates: &'a [Vec<Gate>],
    sets: &'a GateSets,
    slot: u32,
) -> Subject<'a> {
    let actor = &sending::slots(world)[slot];
    Subject {
        class: actor.class,
        unit_gates: &unit_gates[actor.class_id as usize],
        tracked: records[slot].tracked.as_deref().expect("an actor is tracked while it has an opened channel"),
        is_kept: actor.flags.has(Flags::KEPT),
        sets,
    }
}
