//! What follows from a verdict: a channel starts, lingers, pauses, resumes or ends.

use std::time::Duration;

use replicate_core::__private::engine::{DirtyFlags, Engine, Flags, SlotIndex};

use super::subscribers::Subscriber;
use super::{ActorFlags, Interest};
use crate::server::conditions::{CONCEALED, ConditionSet};
use crate::server::connection::Stage;
use crate::server::encode::Subject;
use crate::server::flush::Flush;
use crate::server::ids::{ConnectionIndex, Timestamp};
use crate::server::relevancy::{Access, Evaluator, Watch, is_hidden_fixture};

/// How long a copy is updated after it has gone out of sight, so that passing a pillar does not make it blink.
const SIGHT_GRACE: Duration = Duration::from_millis(500);
/// Whatever the interval, sight is tested this often for an actor that has news.
const SIGHT_CHECK_MS: u32 = 250;
/// With no test for longer than this, sight may have been lost long ago, and there is no grace.
const SIGHT_STALE_MS: u32 = 400;

impl Interest {
    pub fn evaluate_for_all(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        for place in 0..flush.connections.admitted().len() {
            self.evaluate(flush, flush.connections.admitted()[place], slot);
        }
    }

    /// Evaluates an actor for one connection, and acts on the verdict.
    pub fn evaluate(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        let (evaluator, actor) = (self.evaluator(flush.world, &flush.connections[index]), &flush.world.slots()[slot]);
        let verdict = evaluator.evaluate(actor);
        match (self.subscribers(slot).find(index), verdict.line.is_relevant()) {
            (None, true) => self.line_up(flush, index, slot),
            (None, false) => {
                if is_hidden_fixture(flush.world, actor) && evaluator.access(actor, verdict) == Access::HiddenInView {
                    self.line_up(flush, index, slot);
                    self.pause(flush, index, slot, true);
                }
            }
            (Some(subscriber), _) if subscriber.channel().is_none() => {}
            (Some(subscriber), true) => {
                let is_in_view = self.actors[slot.as_usize()].watch == Watch::Grid;
                self.connections[index.as_usize()].reset(slot, is_in_view);
                self.resume(flush, subscriber, slot);
            }
            (Some(subscriber), false) => self.restrict(flush, subscriber, slot, evaluator.access(actor, verdict)),
        }
    }

    /// Evaluates an actor that has waited for its opening, unless nothing can have changed unnoticed.
    pub fn confirm_waiting(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        if self.actors[slot.as_usize()].watch != Watch::Never {
            self.evaluate(flush, index, slot);
        }
    }

    fn line_up(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        let Some(id) = self.subscribe(flush, index, slot) else { return };
        let (actor, connection) = (&flush.world.slots()[slot], &mut flush.connections[index]);
        let audience = connection.audience();
        let is_own = audience.owns(actor) || audience.viewers.iter().any(|viewer| viewer.target == actor.id.typed());
        let priority = flush.world.slots().net_priority(actor);
        connection.channels_mut().line_up(id, if is_own { priority.max(1.0) * 1e9 } else { priority });
    }

    fn restrict(&mut self, flush: &mut Flush<'_>, subscriber: Subscriber, slot: SlotIndex, access: Access) {
        let (index, now) = (subscriber.connection(), flush.clock.now);
        let timers = &mut self.connections[index.as_usize()];
        if access == Access::HiddenInView {
            timers.reset(slot, false);
            return self.pause(flush, index, slot, true);
        }
        let is_waiting = |id| flush.connections[index].channels()[id].stage == Stage::Waiting;
        if access == Access::Refused || self.timeout.is_zero() || subscriber.channel().is_some_and(is_waiting) {
            return self.close(flush, subscriber, slot);
        }
        timers.in_view.set(slot, false);
        timers.closing.start(slot, now.saturating_add(self.timeout));
        match access {
            _ if subscriber.is_paused() => {}
            Access::Hidden => self.pause(flush, index, slot, true),
            Access::OutOfSight => timers.pausing.start(slot, now.saturating_add(SIGHT_GRACE)),
            _ => timers.pausing.cancel(slot),
        }
    }

    /// Sends nothing more on a channel, except that its copy is hidden if `conceals`.
    pub fn pause(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex, conceals: bool) {
        self.actors[slot.as_usize()].subscribers.set_paused(index, true);
        self.follow_restless(flush, index, slot);
        let channels = flush.connections[index].channels_mut();
        if let Some(id) =
            self.subscriber(index, slot).and_then(Subscriber::channel).filter(|&id| channels[id].is_opened())
        {
            let paused = ConditionSet::paused(conceals || flush.conditions.holds(channels[id].conditions, CONCEALED));
            channels.set_conditions(
                id,
                paused,
                Subject::new(flush.world.slots(), flush.tracker, flush.conditions, slot),
            );
        }
    }

    /// A copy that stood still would be a ghost. But the map's own actors stay, as they do once their channels close.
    fn pause_out_of_sight(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        self.pause(flush, index, slot, !flush.world.slots()[slot].flags.has(Flags::KEPT));
    }

    /// Lets a paused channel catch up. That waits for a diff, since the shadow may hold what was secret.
    #[inline]
    pub fn resume(&mut self, flush: &mut Flush<'_>, subscriber: Subscriber, slot: SlotIndex) {
        if subscriber.is_paused() {
            self.actors[slot.as_usize()].subscribers.set_paused(subscriber.connection(), false);
            self.follow_restless(flush, subscriber.connection(), slot);
            flush.tracker.mark(slot, DirtyFlags::FORCED);
        }
    }

    /// Pauses and closes the channels whose time is up, unless their actors have come back unnoticed.
    #[inline]
    pub(super) fn expire_timers(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex) {
        while let Some(slot) = self.connections[index.as_usize()].pausing.pop_expired(flush.clock.now) {
            match self.access(flush, index, slot) {
                Access::OutOfSight => self.pause_out_of_sight(flush, index, slot),
                _ => self.evaluate(flush, index, slot),
            }
        }
        while let Some(slot) = self.connections[index.as_usize()].closing.pop_expired(flush.clock.now) {
            match (self.access(flush, index, slot), self.subscriber(index, slot)) {
                (Access::Relevant | Access::HiddenInView, _) | (_, None) => self.evaluate(flush, index, slot),
                (_, Some(subscriber)) => self.close(flush, subscriber, slot),
            }
        }
    }

    /// What a connection may be sent of an actor, which may be ending in this tick.
    fn access(&self, flush: &Flush<'_>, index: ConnectionIndex, slot: SlotIndex) -> Access {
        let evaluator = Evaluator { ignores_tear_off: true, ..self.evaluator(flush.world, &flush.connections[index]) };
        let actor = &flush.world.slots()[slot];
        evaluator.access(actor, evaluator.evaluate(actor))
    }

    /// The milliseconds since an actor was tested for its subscribers' sight, or zero if sight plays no part.
    #[inline]
    fn sight_untested_for(&self, slot: SlotIndex, now: Duration) -> u32 {
        let actor = &self.actors[slot.as_usize()];
        let is_by_sight = self.geometry.is_some() && actor.watch != Watch::Never;
        if is_by_sight { Timestamp::from(now).since(actor.confirmed_at) } else { 0 }
    }

    /// Evaluates an actor for those that have it, if that may be out of date, before news of it goes out.
    #[inline]
    pub fn confirm_subscribers(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        let untested_for = self.sight_untested_for(slot, flush.clock.now);
        if self.is_volatile(slot) || untested_for >= SIGHT_CHECK_MS {
            self.evaluate_opened(flush, slot, untested_for > SIGHT_STALE_MS);
        }
    }

    fn evaluate_opened(&mut self, flush: &mut Flush<'_>, slot: SlotIndex, has_no_grace: bool) {
        let actor = &flush.world.slots()[slot];
        if !actor.is_alive() || actor.flags.has(Flags::TORN_OFF) {
            return;
        }
        self.actors[slot.as_usize()].confirmed_at = flush.clock.now.into();
        self.for_each_subscriber(slot, |interest, subscriber| {
            let index = subscriber.connection();
            if subscriber.channel().is_some_and(|id| flush.connections[index].channels()[id].is_opened()) {
                interest.evaluate(flush, index, slot);
                if has_no_grace && interest.connections[index.as_usize()].pausing.deadline(slot).is_some() {
                    interest.pause_out_of_sight(flush, index, slot);
                }
            }
        });
    }

    /// Whether a subscriber may be told of an actor now, ahead of this tick's verdicts.
    #[inline]
    pub fn may_hear(&self, flush: &Flush<'_>, subscriber: Subscriber, slot: SlotIndex) -> bool {
        let (index, has_no_grace) =
            (subscriber.connection(), self.sight_untested_for(slot, flush.clock.now) > SIGHT_STALE_MS);
        let is_in_doubt = self.actors[slot.as_usize()].flags.intersects(ActorFlags::STALE | ActorFlags::VOLATILE);
        if !(is_in_doubt || has_no_grace || flush.connections[index].has_new_viewers()) {
            return !subscriber.is_paused();
        }
        match self.access(flush, index, slot) {
            Access::Relevant => true,
            Access::Distant => !subscriber.is_paused(),
            Access::OutOfSight => !subscriber.is_paused() && !has_no_grace,
            Access::Hidden | Access::HiddenInView | Access::Refused => false,
        }
    }
}
