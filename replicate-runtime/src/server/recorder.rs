//! A server's demo: a connection that sees all, loses nothing and never answers.
//!
//! It keeps shadows of its own, so recording changes nothing about what clients are sent.

use std::mem;

use replicate_core::__private::engine::{
    Audience, Cadence, CaptureScratch, Flags, Outbox, OutgoingCall, Reads, Shadow, Target, Touch, recording, sending,
};
use replicate_core::{ProblemKind, World};

use super::Server;
use super::conditions::{Gate, GateSets, gates_of};
use super::records::Records;
use super::relevancy::Judge;
use super::replicator::Replicator;
use crate::demo::recording::Tape;
use crate::demo::scene::Figure;
use crate::demo::{Recording, Saving};
use crate::protocol::control::MapStamp;

impl Server {
    /// Records every actor that is not kept to its owner or by its class, from the end of this tick on. A recording
    /// that was under way is stopped, and returned.
    pub fn start_recording(&mut self, recording: Recording) -> Option<Saving> {
        let earlier = self.stop_recording();
        let Replicator { world, config, recorder, .. } = &mut self.replicator;
        *recorder = Some(Box::new(Recorder::new(Tape::start(recording, world, &config.version), world)));
        sending::set_recording(world, true);
        earlier
    }

    /// Ends the recording, if one was started. It does not block. Dropping the server ends it too, and waits up to two
    /// seconds for it to be written.
    pub fn stop_recording(&mut self) -> Option<Saving> {
        sending::set_recording(&mut self.replicator.world, false);
        self.replicator.recorder.take().map(|recorder| recorder.tape.stop())
    }

    /// Whether it is recording. This turns false by itself if writing fails, and
    /// [`stop_recording`](Self::stop_recording) then leads to the error.
    pub fn is_recording(&self) -> bool {
        self.replicator.recorder.as_ref().is_some_and(|recorder| recorder.tape.is_running)
    }
}

impl Replicator {
    /// Records a tick, before its calls are taken and its dead actors released.
    #[inline]
    pub fn record(&mut self, touched: &[(u32, Touch)]) {
        let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.tape.is_running) else { return };
        if recorder.epoch.is_some() {
            recorder.tape.advance(self.dt);
        }
        recorder.record(&mut self.world, &mut self.records, touched);
        recorder.tape.end_tick();
        sending::set_recording(&mut self.world, recorder.tape.is_running);
    }
}

/// Whether it falls to the recorder to report what is wrong with an actor's values: no look for clients will.
fn claim_flaws(records: &mut Records, slot: u32) -> bool {
    records[slot].tracked.is_none() && !mem::replace(&mut records[slot].has_reported_flaws, true)
}

/// What is kept for one of the world's slots.
#[derive(Debug, Default)]
struct Entry {
    /// While its actor is open in the demo.
    shadow: Option<Box<Shadow>>,
    cadence: Cadence,
    /// What has happened to it since the last look.
    touch: Touch,
    is_due: bool,
}

#[derive(Debug)]
pub struct Recorder {
    tape: Tape,
    audience: Audience,
    /// By class: the gate of each unit.
    unit_gates: Vec<Vec<Gate>>,
    sets: GateSets,
    entries: Vec<Entry>,
    due: Vec<u32>,
    /// Of the last map that was recorded.
    epoch: Option<u32>,
    scratch: CaptureScratch,
}

impl Recorder {
    fn new(tape: Tape, world: &World) -> Self {
        Self {
            tape,
            audience: Audience { is_recorder: true, ..Audience::default() },
            unit_gates: sending::classes(world).map(|(class, _)| gates_of(class)).collect(),
            sets: GateSets::default(),
            entries: Vec::new(),
            due: Vec::new(),
            epoch: None,
            scratch: CaptureScratch::default(),
        }
    }

    fn record(&mut self, world: &mut World, records: &mut Records, touched: &[(u32, Touch)]) {
        let slots = sending::slots(world).end();
        self.entries.resize_with(slots as usize, Entry::default);
        let outbox = mem::take(sending::outbox(world));
        let (before, after) = outbox.calls.split_at(outbox.before_travel);
        match self.epoch {
            None => (0..slots).for_each(|slot| self.note(slot, Touch::REJUDGE)),
            Some(_) => before.iter().for_each(|call| self.call(world, records, call, &outbox)),
        }
        touched.iter().for_each(|&(slot, touch)| self.note(slot, touch));
        let epoch = sending::map_epoch(world);
        if self.epoch.replace(epoch) != Some(epoch) {
            for &(slot, _) in touched.iter().filter(|&&(slot, _)| !sending::slots(world)[slot].is_alive()) {
                self.end(world, slot, false);
            }
            self.tape.scribe.map(&MapStamp::of(world.map(), epoch));
        }
        after.iter().for_each(|call| self.call(world, records, call, &outbox));
        *sending::outbox(world) = outbox;

        let mut due = mem::take(&mut self.due);
        // In order, each id is a small step from the last.
        due.sort_unstable();
        due.retain(|&slot| {
            self.entries[slot as usize].is_due = self.visit(world, records, slot);
            self.entries[slot as usize].is_due
        });
        self.due = due;
    }

    fn note(&mut self, slot: u32, touch: Touch) {
        let entry = &mut self.entries[slot as usize];
        entry.touch = entry.touch.and(touch);
        if !mem::replace(&mut entry.is_due, true) {
            self.due.push(slot);
        }
    }

    fn call(&mut self, world: &mut World, records: &mut Records, call: &OutgoingCall, outbox: &Outbox) {
        if !matches!(call.target, Target::Everyone | Target::Recorder) {
            return;
        }
        let is_open = self.entries[call.slot as usize].shadow.is_some();
        if !self.is_relevant(world, call.slot, is_open) {
            self.end(world, call.slot, false);
        } else if !is_open {
            self.open(world, records, call.slot);
            self.note(call.slot, Touch::default());
        }
        if call.target == Target::Recorder && !self.tape.scribe.is_open(call.id) {
            let function = &sending::class(world, call.class).calls[call.call];
            let (member, cause) = ((function.class, function.spec.name), "the demo does not have the actor");
            sending::problems(world).report(ProblemKind::CallDropped, member, None, cause);
        }
        self.tape.scribe.call(call.id, call.call, outbox.arguments.slice(call.arguments.clone()));
    }

    fn is_relevant(&self, world: &World, slot: u32, ignores_tear_off: bool) -> bool {
        let audience = &self.audience;
        let judge = Judge { world, geometry: None, audience, sees_all: true, is_saturated: false, ignores_tear_off };
        judge.judge(&sending::slots(world)[slot]).line.is_relevant()
    }

    /// Opens, updates or ends an actor. Returns whether it wants a visit in the next tick too.
    fn visit(&mut self, world: &mut World, records: &mut Records, slot: u32) -> bool {
        let (actor, entry) = (&sending::slots(world)[slot], &mut self.entries[slot as usize]);
        let is_torn_off = actor.flags.has(Flags::TORN_OFF) && actor.remote_role != replicate_core::Role::None;
        if is_torn_off || !actor.is_alive() {
            let is_torn_off = is_torn_off && self.is_relevant(world, slot, true);
            if is_torn_off {
                self.update(world, records, slot);
            }
            self.end(world, slot, is_torn_off);
            return false;
        }
        let is_polled = actor.class.has_verdict() || actor.class.reads == Reads::World;
        if entry.touch.has(Touch::REJUDGE.and(Touch::FORCED)) {
            entry.cadence.restart(sending::now(world));
        } else if !entry.cadence.take(sending::now(world), actor.update_frequency) {
            return true;
        }
        let is_open = entry.shadow.is_some();
        match self.is_relevant(world, slot, false) {
            true if is_open => self.update(world, records, slot),
            true => self.open(world, records, slot),
            false => self.end(world, slot, false),
        }
        self.entries[slot as usize].touch = Touch::default();
        is_polled
    }

    fn open(&mut self, world: &mut World, records: &mut Records, slot: u32) {
        let mut shadow = Box::new(sending::new_shadow(world, slot));
        sending::capture(world, slot, &mut shadow, &mut self.scratch, claim_flaws(records, slot));
        let actor = &sending::slots(world)[slot];
        let (gates, mut state) =
            (self.sets.judge(world, actor, &self.audience, true), recording::first_state(world, actor));
        for (unit, &gate) in actor.class.layout.units.iter().zip(&self.unit_gates[actor.class_id as usize]) {
            if self.sets.is_open(gates, gate) {
                state.copy_unit(&shadow.snapshot, unit);
            }
        }
        self.sets.release(gates);
        let is_temporary = actor.flags.has(Flags::NET_TEMPORARY);
        self.tape.scribe.open(actor.id, Figure { class: actor.class_id, is_temporary, is_owned: false, state });
        self.entries[slot as usize].shadow = Some(shadow);
    }

    fn update(&mut self, world: &mut World, records: &mut Records, slot: u32) {
        let Entry { shadow: Some(shadow), touch, .. } = &mut self.entries[slot as usize] else { return };
        if touch.has(Touch::WRITTEN) {
            sending::capture(world, slot, shadow, &mut self.scratch, claim_flaws(records, slot));
        }
        let actor = &sending::slots(world)[slot];
        // A temporary actor's updates are what its opening would be for someone who seeks to this moment.
        let gates = self.sets.judge(world, actor, &self.audience, actor.flags.has(Flags::NET_TEMPORARY));
        let unit_gates = &self.unit_gates[actor.class_id as usize];
        self.tape.scribe.update(actor.id, false, &shadow.snapshot, |unit| self.sets.is_open(gates, unit_gates[unit]));
        self.sets.release(gates);
    }

    fn end(&mut self, world: &World, slot: u32, is_torn_off: bool) {
        if self.entries[slot as usize].shadow.take().is_some() {
            self.tape.scribe.end(sending::slots(world)[slot].id, is_torn_off);
        }
    }
}
