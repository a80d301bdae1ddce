//! The server's side: runs clients' moves, corrects them, and remembers where actors were.

use std::any::TypeId;
use std::time::Duration;

use super::spec::{CORRECTION, MOVES};
use super::step::{self, Step, Stepped, Stepper};
use crate::arguments::{Arguments, Value};
use crate::class::Actor;
use crate::context::Context;
use crate::math::Vector;
use crate::motion::{MoveTime, Pose, ServerMoveQueue, ServerTime};
use crate::problem::ProblemKind;
use crate::role::{ConnectionId, Role};
use crate::state::builtin::Status;
use crate::wire::{DecodeError, Quantising};
use crate::world::SlotIndex;
use crate::world::Target;
use crate::world::{DirtyFlags, Slot, World};

/// What a server knows of one client's timing.
#[derive(Debug, Default)]
pub struct Timing {
    pub round_trip: Duration,
    /// The end of the latest move that it has sent for any actor.
    pub moves_end: MoveTime,
}

impl World {
    /// Runs before the actors' ticks, once the world's time has advanced.
    pub(in crate::world) fn tick_motion(&mut self, dt: Duration) {
        self.motion.clock.advance(dt.as_secs_f64());
        self.give_up_guesses();
        let mut next = SlotIndex::default();
        while let Some((&index, queue)) = self.motion.queues.range(next..).next() {
            next = SlotIndex::from_usize(index.as_usize() + 1);
            let (class, connection) = (self.slots[index].class, Some(queue.connection()));
            let Some(predictor) = class.defaults.motion.predictor else { continue };
            if self.isolate((class.name, "step"), connection, |world| (predictor.run_moves)(world, index, dt)).is_none()
            {
                self.remove_queue(index);
            }
        }
    }

    pub(crate) fn teleport(&mut self, index: SlotIndex, location: Vector) {
        if self.check_vector(index, "teleport", location).is_err() {
            return;
        }
        let (distance, is_replay) = (self.slots[index].location.distance(location), self.is_replaying());
        self.leave_base(index);
        self.set_location(index, location);
        if self.slots[index].role == Role::Authority {
            self.count_teleport(index);
        } else if let Some(prediction) = self.motion.predictions.get_mut(&index) {
            prediction.note_teleport(distance, is_replay);
        }
        if !is_replay {
            self.ease_from(index, None);
        }
    }

    /// Tells everyone that an actor has jumped, with all that it carries.
    fn count_teleport(&mut self, index: SlotIndex) {
        let mut carried = vec![index];
        while let Some(index) = carried.pop() {
            let extra = self.slots[index].extra.get_mut();
            // Once a tick, or the count could wrap round to what clients have.
            if self.motion.teleported.insert(index) {
                extra.teleports = (extra.teleports + 1) % Status::TELEPORTS;
            }
            (extra.lead, extra.lead_on_base) = (Vector::ZERO, Vector::ZERO);
            carried.extend(extra.carried());
            self.motion.queues.entry(index).and_modify(ServerMoveQueue::note_teleport);
            self.mark_dirty(index, DirtyFlags::FORCED);
        }
    }

    /// Takes in what a server's game has done since its last flush.
    #[inline]
    pub(in crate::world) fn flush_motion(&mut self, dirty: &[(SlotIndex, DirtyFlags)]) {
        self.motion.teleported.clear();
        if !self.motion.is_needed {
            return;
        }
        let now = ServerTime(self.elapsed());
        let since = std::mem::replace(&mut self.motion.flushed_at, now);
        for &(index, flags) in dirty {
            let spec = &self.slots[index].class.defaults.motion;
            if !self.slots[index].is_alive() {
                continue;
            }
            if spec.predictor.is_some() && flags.contains(DirtyFlags::RELEVANCY) {
                self.assign_queue(index);
            }
            if let Some(seconds) = spec.lag_compensation {
                let slot = &self.slots[index];
                let pose = Pose { location: slot.shown_location(), rotation: slot.rotation };
                self.motion.histories.entry(index).or_default().record(
                    pose,
                    slot.extra().teleports,
                    (since, now),
                    seconds,
                );
            }
        }
        if self.motion.timings.len() > self.players.count() {
            self.motion.timings.retain(|&connection, _| self.players.contains(connection));
        }
    }

    /// Tells a server's world a client's round trip, against which it checks what that client claims to have seen.
    #[inline]
    pub(in crate::world) fn set_round_trip(&mut self, connection: ConnectionId, round_trip: impl FnOnce() -> Duration) {
        if self.motion.is_needed {
            self.motion.timings.entry(connection).or_default().round_trip = round_trip();
        }
    }

    /// Gives an actor a queue, or takes it away, after its owner or role may have changed.
    fn assign_queue(&mut self, index: SlotIndex) {
        let slot = &self.slots[index];
        match slot.predicting_connection().filter(|_| self.is_replicated(slot)) {
            None => self.remove_queue(index),
            Some(connection) if self.queue(index).is_none() => {
                // Repeats of moves from an earlier time in control may still be on their way.
                let start = self.motion.timings.get(&connection).map(|timing| timing.moves_end).unwrap_or_default();
                self.motion.queues.insert(index, ServerMoveQueue::new(connection, start));
                self.restart_claims(index);
            }
            Some(_) => {}
        }
    }

    fn remove_queue(&mut self, index: SlotIndex) {
        if self.motion.queues.remove(&index).is_some() {
            self.set_lead(index, Vector::ZERO);
        }
    }

    fn set_lead(&mut self, index: SlotIndex, lead: Vector) {
        let on_base = self.base_of(&self.slots[index]).map_or(Vector::ZERO, |base| base.rotation.unrotate(lead));
        let extra = self.slots[index].extra.get_mut();
        (extra.lead, extra.lead_on_base) = (lead, on_base);
    }

    /// An actor's queue, unless the game has just taken the actor from that client.
    fn queue(&mut self, index: SlotIndex) -> Option<&mut ServerMoveQueue> {
        let connection = self.slots[index].predicting_connection();
        self.motion.queues.get_mut(&index).filter(|queue| Some(queue.connection()) == connection)
    }
}

/// Whether a call from an actor's owner holds its moves. Those have a rate of their own, for each actor.
#[inline]
pub fn is_moves(slot: &Slot, call: usize) -> bool {
    let moves = |by: super::spec::Predictor| slot.class.call_index(by.class, MOVES);
    slot.predicting_connection().is_some() && slot.class.defaults.motion.predictor.and_then(moves) == Some(call)
}

pub(crate) fn receive_moves<S: Stepper>(
    _: &mut S::Actor,
    cx: &mut Context<'_, S::Actor>,
    arguments: &mut Arguments<'_>,
) -> Result<(), DecodeError> {
    let (index, now, is_ours) = (cx.index(), ServerTime(cx.world().elapsed()), step::is_predicted_as::<S>(cx));
    let Some(queue) = cx.world_mut().queue(index).filter(|_| is_ours) else { return Ok(()) };
    let connection = queue.connection();
    if let Some(end) = queue.receive(arguments.bits(), now) {
        let timing = cx.world_mut().motion.timings.entry(connection).or_default();
        timing.moves_end = timing.moves_end.max(end);
    } else {
        let detail = "an actor's moves were over their rate";
        cx.world_mut().problems.report(ProblemKind::CallOverRate, (S::Actor::__NAME, MOVES), Some(connection), detail);
    }
    arguments.finish()
}

/// One tick of one actor. Each step is a call of its own, so that what it defers has happened before the next.
pub(crate) fn run_moves<S: Stepper>(world: &mut World, index: SlotIndex, dt: Duration) {
    let (limits, now) = (world.limits, ServerTime(world.elapsed()));
    let Some(digest) = step::lend::<S, _>(world, index, step::settle::<S>) else { return };
    let Some(queue) = world.queue(index) else { return };
    let connection = queue.connection();
    queue.note_state(digest);
    queue.begin_tick(dt.as_secs_f64());

    while let Some((due, arrived_at, input)) = world.queue(index).and_then(ServerMoveQueue::next_due) {
        let (input, sights) = step::read_input::<S>(input, &limits).unwrap_or_else(|error| {
            world.problems.report(ProblemKind::CallRejected, (S::Actor::__NAME, MOVES), Some(connection), error);
            Default::default()
        });
        S::check(world, index, &input);
        let ticket = world.queue(index).and_then(|queue| queue.take_ticket(true));
        let cause = ticket.map(|ticket| world.confirming(connection, ticket)).unwrap_or_default();
        let step = Step { view: Some(due.view), waited: now - arrived_at, is_replay: false, cause };
        let run = |actor: &mut S::Actor, cx: &mut Context<'_, S::Actor>| {
            let (from, base) = (cx.location(), cx.base());
            let Stepped { digest, stride, .. } = step::run::<S>(actor, cx, (&input, &sights), due.seconds(), step);
            let gap = (cx.base() != base).then(|| cx.location() - from - stride);
            if let Some(queue) = cx.world_mut().queue(index) {
                queue.note_step(&due, digest, stride);
                gap.into_iter().for_each(|gap| queue.note_change_of_base(gap, now));
            }
        };
        step::lend::<S, _>(world, index, run);
    }
    if let Some(idle) = world.queue(index).map(ServerMoveQueue::end_tick) {
        step::lend::<S, _>(world, index, |actor, cx| finish_tick::<S>(actor, cx, idle));
    }
    while let Some(ticket) = world.queue(index).and_then(|queue| queue.take_ticket(false)) {
        world.refuse_spawns(connection, ticket);
    }
}

/// Steps for a silent client, and corrects one that is wrong.
fn finish_tick<S: Stepper>(actor: &mut S::Actor, cx: &mut Context<'_, S::Actor>, idle: f64) {
    step::run_for::<S>(actor, cx, &S::Input::default(), idle as f32);
    let (index, digest, now) = (cx.index(), step::settle::<S>(actor, cx), ServerTime(cx.world().elapsed()));
    let Some(queue) = cx.world_mut().queue(index) else { return };
    queue.note_state(digest);
    let (connection, correction) = (queue.connection(), queue.take_correction(now, idle > 0.0));
    let lead = queue.lead(now);
    cx.world_mut().set_lead(index, lead);
    if let Some((after, is_teleport)) = correction
        && let Some(call) = cx.slot().class.call_index(TypeId::of::<S::Actor>(), CORRECTION)
        && cx.world().players.link(connection).is_up
        && !cx.world().is_away(connection)
    {
        let state = step::save::<S>(actor, cx);
        _ = cx.world_mut().send_call(index, call, Target::Client(connection), &|arguments| {
            arguments.write(Value::PACKED, Quantising::EXACT, &after.units());
            arguments.write(Value::PACKED, Quantising::EXACT, &is_teleport);
            arguments.write(Value::PACKED, Quantising::EXACT, &state);
        });
    }
}
