//! A server's demo: a connection that sees all, loses nothing and never answers.
//!
//! It has a tracker of its own, so recording changes nothing about what clients are sent.

use replicate_core::__private::engine::{
    Audience, BitBuf, ChangeTracker, Closing, DirtyFlags, Engine, Flags, OutgoingCall, Reads, SlotIndex, Target,
    Tracking, Turn,
};
use replicate_core::{EndReason, World};

use super::conditions::Occasion;
use super::flush::{Activity, Flush, Outcome};
use super::lifecycle::is_torn_off;
use super::relevancy::{Evaluator, Inherited};
use crate::demo::recording::ActiveRecording;
use crate::demo::{Recording, Saving};
use crate::protocol::control::MapStamp;

#[derive(Debug)]
pub struct Recorder {
    recording: ActiveRecording,
    audience: Audience,
    inherited: Inherited,
    /// It tracks the actors that are open in the demo.
    tracker: ChangeTracker,
    /// Of the last map that was recorded.
    epoch: Option<u32>,
}

impl Recorder {
    pub fn new(recording: Recording, world: &World, version: &str) -> Self {
        Self {
            inherited: Inherited::default(),
            recording: ActiveRecording::start(recording, world, version),
            audience: Audience { is_recorder: true, ..Audience::default() },
            tracker: world.new_tracker(Tracking::Demo),
            epoch: None,
        }
    }

    /// Whether the writer still takes what is recorded.
    pub fn is_running(&self) -> bool {
        self.recording.is_running()
    }

    pub fn stop(self) -> Saving {
        self.recording.stop()
    }

    /// Records one tick.
    pub fn record(&mut self, flush: &mut Flush<'_>, Activity { dirty, outbox }: &Activity) {
        let (world, (before, after)) = (flush.world, outbox.calls.split_at(outbox.before_travel));
        self.tracker.set_time(world.now(), world.now());
        self.inherited.forget();
        dirty.iter().for_each(|&(slot, dirty)| self.mark(slot, dirty));
        if self.epoch.is_none() {
            self.recording.records().set_origin(world.now());
            self.recording.records().start_clock(world.server_time());
            world.slots().indices().for_each(|slot| self.mark(slot, DirtyFlags::RELEVANCY));
        } else {
            self.recording.advance(flush.clock.dt);
            before.iter().for_each(|call| self.call(flush, call, &outbox.arguments));
        }
        if self.epoch.replace(world.map_epoch()) != Some(world.map_epoch()) {
            let dead = dirty.iter().filter(|&&(slot, _)| !world.slots()[slot].is_alive());
            dead.for_each(|&(slot, _)| self.end(world, slot, false));
            self.recording.records().map(&MapStamp::of(world.map(), world.map_epoch()));
        }
        let has_group = dirty.iter().any(|(_, flags)| flags.contains(DirtyFlags::GROUPED));
        if has_group {
            self.recording.records().group(true);
        }
        after.iter().for_each(|call| self.call(flush, call, &outbox.arguments));
        // In order, each id is a small step from the last.
        self.tracker.sort_queue();
        for _ in 0..self.tracker.queue().len() {
            self.tracker.dequeue().into_iter().for_each(|slot| self.visit(flush, slot));
        }
        if has_group {
            self.recording.records().group(false);
        }
        flush.tracker.adopt_flaws(&mut self.tracker);
        self.recording.end_tick();
    }

    fn mark(&mut self, slot: SlotIndex, mut dirty: DirtyFlags) {
        dirty.set(DirtyFlags::FORCED, dirty.intersects(DirtyFlags::FORCED | DirtyFlags::RELEVANCY));
        self.tracker.mark(slot, dirty);
        self.tracker.enqueue(slot);
    }

    fn call(&mut self, flush: &mut Flush<'_>, call: &OutgoingCall, arguments: &BitBuf) {
        if !matches!(call.target, Target::Everyone | Target::Recorder) {
            return;
        }
        let is_open = self.tracker.get(call.slot).is_some();
        if !self.is_relevant(flush.world, call.slot, is_open) {
            self.end(flush.world, call.slot, false);
            if call.target == Target::Recorder {
                let (function, cause) =
                    (&flush.world.class(call.class).calls[call.call], "the demo does not have the actor");
                flush.outcomes.push(Outcome::CallDropped {
                    function: (function.class, function.spec.name),
                    connection: None,
                    cause,
                });
            }
        } else if !is_open {
            self.open(flush, call.slot);
            self.tracker.enqueue(call.slot);
        }
        self.recording.records().call(call.id, call.call, arguments.slice(call.arguments.clone()));
    }

    fn is_relevant(&self, world: &World, slot: SlotIndex, ignores_tear_off: bool) -> bool {
        let (audience, inherited) = (&self.audience, &self.inherited);
        let evaluator = Evaluator {
            world,
            geometry: None,
            audience,
            inherited,
            sees_all: true,
            is_saturated: false,
            ignores_tear_off,
        };
        evaluator.evaluate(&world.slots()[slot]).line.is_relevant()
    }

    /// Opens, updates or ends an actor.
    fn visit(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        let (world, actor) = (flush.world, &flush.world.slots()[slot]);
        if is_torn_off(actor) && self.is_relevant(world, slot, true) {
            self.update(flush, slot);
            return self.end(world, slot, true);
        }
        if is_torn_off(actor) || !actor.is_alive() {
            return self.end(world, slot, false);
        }
        let is_polled = actor.class.has_verdict() || actor.class.reads == Reads::World;
        if matches!(self.tracker.take_turn(slot, actor, is_polled), Turn::Due | Turn::Forced) {
            match self.is_relevant(world, slot, false) {
                true if self.tracker.get(slot).is_some() => self.update(flush, slot),
                true => self.open(flush, slot),
                false => self.end(world, slot, false),
            }
        }
    }

    fn open(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        let (world, actor) = (flush.world, &flush.world.slots()[slot]);
        self.tracker.start(slot, actor, world.default_state(actor.class_id));
        let Some(tracked) = self.tracker.get(slot) else { return };
        let (set, mut state) =
            (flush.conditions.evaluate(world, actor, &self.audience, Occasion::Opening), world.first_state(actor));
        for (property, &condition) in actor.class.layout.properties.iter().zip(flush.conditions.of_properties(actor)) {
            if flush.conditions.holds(set, condition) {
                state.copy_property(&tracked.shadow().snapshot, property);
            }
        }
        self.recording.records().open(actor, false, state);
    }

    fn update(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        let actor = &flush.world.slots()[slot];
        self.tracker.diff(slot, actor);
        let Some(tracked) = self.tracker.get(slot) else { return };
        // A temporary actor's updates are what its opening would be for someone who seeks to this moment.
        let occasion = if actor.flags.has(Flags::NET_TEMPORARY) { Occasion::Opening } else { Occasion::Update };
        let set = flush.conditions.evaluate(flush.world, actor, &self.audience, occasion);
        let is_allowed = |property: usize| flush.conditions.holds(set, flush.conditions.of_properties(actor)[property]);
        self.recording.records().update(actor, false, &tracked.shadow().snapshot, is_allowed);
    }

    fn end(&mut self, world: &World, slot: SlotIndex, is_torn_off: bool) {
        if self.tracker.get(slot).is_some() {
            self.tracker.stop(slot);
            let actor = &world.slots()[slot];
            let gone = Closing::Gone(actor.end_reason.unwrap_or(EndReason::OutOfSight));
            self.recording.records().end(actor.id, if is_torn_off { Closing::TornOff } else { gone });
        }
    }
}
