//! The client's side of prediction: sends moves, replays them after a correction, and keeps updates off their state.

use std::any::Any;
use std::mem;
use std::time::Duration;

use super::spawns::Cause;
use super::spec::MOVES;
use super::step::{self, Step, Stepper, Whole};
use crate::context::Context;
use crate::motion::{ClientPrediction, MoveTime};
use crate::role::Role;
use crate::state::Snapshot;
use crate::state::builtin::Status;
use crate::world::SlotIndex;
use crate::world::Target;
use crate::world::{Audience, Slot, World};

/// How long the answers for an actor's spawns may follow the update that ends its prediction.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

impl World {
    /// Whether this client predicts a copy. Nobody does in a demo.
    pub(in crate::world) fn is_predicting(&self, index: SlotIndex) -> bool {
        let slot = &self.slots[index];
        slot.role == Role::AutonomousProxy
            && slot.class.defaults.motion.predictor.is_some()
            && !self.motion.clock.is_exact()
    }

    /// Forgets the server's clock and the moves that were made for it.
    pub(in crate::world) fn restart_motion(&mut self) {
        (self.motion.clock, self.motion.time_shift) = Default::default();
        self.motion.predictions.clear();
        self.motion.claims.clear();
    }

    pub(super) fn prediction(&mut self, index: SlotIndex) -> &mut ClientPrediction {
        self.motion.predictions.entry(index).or_insert_with(|| ClientPrediction::new(self.motion.moves_end))
    }

    fn prediction_of(&self, slot: &Slot) -> Option<&ClientPrediction> {
        self.motion.predictions.get(&self.slots.find(slot.id)?)
    }

    pub(crate) fn corrections(&self, slot: &Slot) -> u64 {
        self.prediction_of(slot).map_or(0, ClientPrediction::corrections)
    }

    /// The state that this client has predicted for a copy.
    pub(super) fn save_prediction(&self, index: SlotIndex) -> Option<Box<dyn Any>> {
        let slot = &self.slots[index];
        let predictor = slot.class.defaults.motion.predictor.filter(|_| self.is_predicting(index))?;
        Some((predictor.save)(slot.class, slot.actor.as_deref()?))
    }

    /// Follows an update, whose values are a round trip behind any that were predicted: those are put back. It may
    /// also have started or ended the prediction.
    pub(super) fn resume_prediction(
        &mut self,
        index: SlotIndex,
        state: Option<Box<dyn Any>>,
    ) -> Option<(Vec<usize>, Snapshot)> {
        let predictor = self.slots[index].class.defaults.motion.predictor?;
        if !self.is_predicting(index) {
            return self.stop_predicting(index);
        }
        let slot = &mut self.slots[index];
        slot.loans = slot.loans.wrapping_add(1);
        match state.zip(slot.actor.as_deref_mut()) {
            Some((state, actor)) => (predictor.restore)(slot.class, actor, state),
            None => {
                self.motion.predictions.insert(index, ClientPrediction::new(self.motion.moves_end));
                self.restart_claims(index);
            }
        }
        self.take_predicted_changes(index)
    }

    /// Gives a copy the server's values again, since what was predicted may never have happened.
    pub(in crate::world) fn stop_predicting(&mut self, index: SlotIndex) -> Option<(Vec<usize>, Snapshot)> {
        self.motion.predictions.get(&index)?;
        self.apply_movement(index);
        let (class, connection) = (self.slots[index].class, self.slots[index].connection);
        let audience = Audience { connection, ..Audience::default() };
        for (field, properties) in class.layout.fields.iter().enumerate() {
            // What is not sent here has no later value than the predicted one.
            let holds = |condition| self.condition_holds(&self.slots[index], condition, &audience, false);
            if class.fields[field].condition.is_none_or(holds) {
                properties.clone().for_each(|property| self.store(index, field, property));
            }
        }
        let changes = self.take_predicted_changes(index);
        self.motion.end_prediction(index, self.now.saturating_add(LAST_ANSWERS));
        changes
    }

    /// The notifying properties of a predicted copy that have changed since the last call, with the values that they had.
    /// They reach it by updates and by corrections, in either order, and are to notify once.
    pub(super) fn take_predicted_changes(&mut self, index: SlotIndex) -> Option<(Vec<usize>, Snapshot)> {
        let class = self.slots[index].class;
        class.fields.iter().find(|field| field.notify.is_some())?;
        let now = self.peek(&self.slots[index])?;
        let (old, now) = self.motion.predictions.get_mut(&index)?.replace_notified(now)?;
        let notifying = class.fields.iter().zip(&class.layout.fields).filter(|(field, _)| field.notify.is_some());
        let properties = notifying.flat_map(|(_, properties)| properties.clone());
        Some((properties.filter(|&property| !old.agrees_with(now, &class.layout.properties[property])).collect(), old))
    }

    /// The fields of a predicted copy, as the last [`take_predicted_changes`](Self::take_predicted_changes) found them.
    pub(in crate::world) fn predicted_state(&self, index: SlotIndex) -> Option<&Snapshot> {
        self.motion.predictions.get(&index)?.notified()
    }

    /// The status word of a copy that a client predicts, counting the teleports as they were drawn here.
    pub(in crate::world) fn predicted_status(&self, slot: &Slot) -> Option<u32> {
        let teleports = self.prediction_of(slot)?.jumps() % Status::TELEPORTS;
        Some(Status { teleports, ..slot.builtins().status }.to_word())
    }

    /// Puts a client's new moves among its calls, with recent ones in case those were lost. It is part of each flush.
    #[inline]
    pub(in crate::world) fn send_moves(&mut self) {
        if self.motion.predictions.is_empty() || !self.players.server().is_up {
            return;
        }
        let mut next = SlotIndex::default();
        while let Some((&index, _)) = self.motion.predictions.range(next..).next() {
            next = SlotIndex::from_usize(index.as_usize() + 1);
            if let Some(claim) = self.slots[index].class.defaults.motion.predictor.and_then(|by| by.claim) {
                claim(self, index);
            }
        }
        let (mut predictions, now) = (mem::take(&mut self.motion.predictions), self.now);
        let sharers = predictions.values().filter(|prediction| prediction.is_driven(now)).count();
        for (&index, prediction) in predictions.iter_mut().filter(|(_, prediction)| prediction.is_due(now)) {
            let class = self.slots[index].class;
            // Claims never stop coming, and each makes up for those before.
            let predictor = class.defaults.motion.predictor.filter(|by| by.claim.is_none() || prediction.has_unsent());
            if let Some(call) = predictor.and_then(|by| class.call_index(by.class, MOVES)) {
                _ = self.send_call(index, call, Target::Server, &|call| {
                    prediction.write_message(now, sharers, call.bits())
                });
                prediction.note_sent(now);
            }
        }
        self.motion.predictions = predictions;
    }

    fn notify_correction(&mut self, index: SlotIndex) {
        let Some((properties, old)) = self.take_predicted_changes(index) else { return };
        let layout = &self.slots[index].class.layout;
        let mut fields: Vec<_> =
            properties.into_iter().filter_map(|property| layout.properties[property].field).collect();
        fields.dedup();
        fields.into_iter().for_each(|field| self.notify(index, field, &old, None));
    }
}

/// Takes the server's state as it was at `after` on this client's timeline, and runs the later moves again.
pub(crate) fn receive_correction<S: Stepper>(
    actor: &mut S::Actor,
    cx: &mut Context<'_, S::Actor>,
    after: u64,
    is_teleport: bool,
    state: Whole<S::State>,
) {
    let (index, id, limits) = (cx.index(), cx.slot().id, cx.world().limits);
    if !cx.world().is_predicting(index) || !step::is_predicted_as::<S>(cx) {
        return;
    }
    let drawn = cx.world().pose_to_ease_from(index);
    let (digest_before, predicted, location) =
        (step::settle::<S>(actor, cx), step::save::<S>(actor, cx), cx.location());
    step::restore::<S>(actor, cx, state);
    let mut digest = step::settle::<S>(actor, cx);

    // The server goes on correcting until it hears moves that were made after its first correction.
    if cx.world_mut().prediction(index).acknowledge(MoveTime::new(after), digest) {
        step::restore::<S>(actor, cx, predicted);
    } else {
        for place in 0.. {
            let Some((pending, input)) = cx.world_mut().prediction(index).pending(place) else { break };
            let Ok((input, sights)) = step::read_input::<S>(input, &limits) else { continue };
            // The move has been sent, so it cannot get a ticket any more.
            let ticket = cx.world_mut().prediction(index).ticket_of(pending.end);
            let cause = ticket.map_or(Cause::unheard(), |ticket| Cause::guessing(index, Some(ticket)));
            let step = Step { view: Some(pending.view), is_replay: true, cause, ..Step::default() };
            digest = step::run::<S>(actor, cx, (&input, &sights), pending.seconds(), step).digest;
            cx.world_mut().prediction(index).note_replay(place, digest);
        }
        let error = (digest != digest_before).then(|| location.distance(cx.location()));
        let is_jump = cx.world_mut().prediction(index).finish_correction(error, is_teleport);
        cx.world_mut().ease_from(index, drawn.filter(|_| !is_jump));
        let notify =
            move |world: &mut World| world.slots.find(id).into_iter().for_each(|at| world.notify_correction(at));
        cx.world_mut().defer(notify);
    }
    step::note_movement(cx);
}
