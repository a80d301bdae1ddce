//! Where actors are drawn, and what an update does to that.

use std::any::Any;

use super::spec::{Smoothing, update_period};
use crate::class::Flags;
use crate::error::AccessError;
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::Rotator;
use crate::motion::{Arrival, Drawing, Interpolate, Movement, Pose, Stance};
use crate::role::Role;
use crate::state::Snapshot;
use crate::world::{Slot, World};
use crate::world::{SlotIndex, address_of};

/// Attachments are followed this far up. A server could send a cycle.
const MAX_PARENTS: u32 = 32;

impl From<&Slot> for Pose {
    fn from(slot: &Slot) -> Self {
        Self { location: slot.location, rotation: slot.rotation }
    }
}

/// A copy of a smoothed class, as it was before an update.
pub(in crate::world) struct BeforeUpdate {
    drawn: Pose,
    was_hidden: bool,
    /// Its [`State`](crate::Predict::State), if it is predicted here.
    predicted: Option<Box<dyn Any>>,
}

impl World {
    /// The value to draw for one of an actor's fields: `world.drawn(door, |door| &door.angle)`.
    ///
    /// For a `#[replicated(interpolate)]` field of a proxy, that is between two updates, at the moment at which
    /// interpolated actors are drawn. Otherwise, and after a local write, it is the field's own value.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn drawn<T: ?Sized + 'static, F: Interpolate>(
        &self,
        handle: ActorRef<T>,
        field: impl FnOnce(&T) -> &F,
    ) -> Result<F, AccessError> {
        let value = field(self.get(handle)?);
        let index = self.slots.find(ActorId::of(handle)).ok_or(AccessError::Gone)?;
        Ok(self.drawn_field(index, value, self.slots[index].actor.as_deref().map_or(0, address_of)))
    }

    /// `origin` is the address that the actor has, as the field goes by.
    pub(crate) fn drawn_field<F: Interpolate>(&self, index: SlotIndex, value: &F, origin: usize) -> F {
        let slot = &self.slots[index];
        let drawing = self.motion.drawings.get(index.as_usize()).filter(|_| slot.role != Role::Authority);
        let view = self.motion.clock.view(update_period(slot.class));
        drawing.and_then(|drawing| drawing.fields()?.at((value, origin), view)).unwrap_or_else(|| value.clone())
    }

    /// Where an actor is drawn now.
    pub(crate) fn drawn_pose(&self, slot: &Slot) -> Pose {
        self.slots.find(slot.id).map_or(slot.into(), |index| self.drawn_pose_at(index))
    }

    #[inline]
    pub(in crate::world) fn drawn_pose_at(&self, index: SlotIndex) -> Pose {
        self.eased_pose(index, MAX_PARENTS)
    }

    fn eased_pose(&self, index: SlotIndex, parents: u32) -> Pose {
        let pose = self.plain_pose(index, parents);
        self.motion.drawings.get(index.as_usize()).map_or(pose, |drawing| drawing.eased(pose, self.now))
    }

    fn plain_pose(&self, index: SlotIndex, parents: u32) -> Pose {
        let slot = &self.slots[index];
        let mut pose = match slot.role {
            _ if slot.flags.has(Flags::SIMULATED) => slot.into(),
            Role::SimulatedProxy => self.simulated_pose(index, parents).unwrap_or(slot.into()),
            Role::Authority => Pose { location: slot.shown_location(), rotation: slot.rotation },
            Role::AutonomousProxy if let Some(base) = self.drawn_base(slot.extra().footing.base, parents) => {
                let footing = slot.extra().footing;
                let turn =
                    if self.is_predicting(index) { base.rotation.yaw.wrapping_sub(footing.yaw) as i16 } else { 0 };
                Pose {
                    location: base.location + base.rotation.rotate(footing.offset),
                    rotation: slot.rotation + Rotator::new(0, turn.into(), 0),
                }
            }
            _ => slot.into(),
        };
        if slot.id.prediction().is_some() {
            pose.location += self.drawn_lead(index);
        }
        if let Some(parent) = self.slots.find(slot.extra().parent).filter(|_| parents > 0) {
            let parent = self.eased_pose(parent, parents - 1);
            pose.location = parent.location + parent.rotation.rotate(slot.extra().offset);
        }
        pose
    }

    #[inline]
    fn drawn_base(&self, base: ActorId, parents: u32) -> Option<Pose> {
        let base = (base != ActorId::NONE && parents > 0).then(|| self.slots.find(base))??;
        // Each of two samples asks for its base, so a chain of them has to be short.
        Some(self.eased_pose(base, parents / 2))
    }

    fn simulated_pose(&self, index: SlotIndex, parents: u32) -> Option<Pose> {
        let (slot, drawing) = (&self.slots[index], self.motion.drawings.get(index.as_usize())?);
        let received = || self.received_movement(index).map(|(location, _, rotation)| Pose { location, rotation });
        let last = drawing.sampled().or_else(received)?;
        let is_sent_once = slot.flags.has(Flags::NET_TEMPORARY) || !slot.flags.has(Flags::REPLICATE_MOVEMENT);
        let period = (!is_sent_once).then(|| update_period(slot.class));
        let place = |&Stance { pose, footing }: &Stance| match self.drawn_base(footing.base, parents) {
            Some(base) => Pose { location: base.location + base.rotation.rotate(footing.offset), ..pose },
            None => pose,
        };
        let pose = place(&Stance { pose: last, footing: slot.extra().footing });
        let smooth = drawing.simulate(&self.motion.clock, Movement { pose, velocity: slot.velocity }, period, place);
        // What the game has set here since the last update is drawn as it is.
        Some(Pose {
            location: if slot.location == last.location { smooth.location } else { slot.location },
            rotation: if slot.rotation == last.rotation { smooth.rotation } else { slot.rotation },
        })
    }

    /// Where a copy is drawn, if a change to it is to be eased over.
    #[inline]
    pub(in crate::world) fn pose_to_ease_from(&self, index: SlotIndex) -> Option<Pose> {
        self.slots[index].class.defaults.motion.is_smoothed().then(|| self.eased_pose(index, MAX_PARENTS))
    }

    /// Has a copy go on from where it was drawn before a change; or with `None`, jump.
    pub(in crate::world) fn ease_from(&mut self, index: SlotIndex, before: Option<Pose>) {
        if index.as_usize() < self.motion.drawings.len() && before != Some(self.eased_pose(index, MAX_PARENTS)) {
            let after = self.plain_pose(index, MAX_PARENTS);
            self.motion.drawings[index.as_usize()].ease(before.unwrap_or(after), after, self.now);
        }
    }

    /// Makes room for a copy that is being opened, and forgets how it was drawn before.
    pub(in crate::world) fn start_drawing(&mut self, index: SlotIndex) {
        let drawings = &mut self.motion.drawings;
        if drawings.len() <= index.as_usize() {
            drawings.resize_with(index.as_usize() + 1, Drawing::default);
        }
        drawings[index.as_usize()] = Drawing::new(self.motion.clock.stamp());
    }

    /// Notes that the update in hand has moved a copy.
    #[inline]
    pub(in crate::world) fn note_movement(&mut self, index: SlotIndex) {
        self.motion.drawings[index.as_usize()].note_movement(self.motion.clock.stamp());
    }

    /// What [`after_update`](Self::after_update) needs, unless the copy's class has no use for that.
    #[inline]
    pub(in crate::world) fn before_update(&mut self, index: SlotIndex) -> Option<BeforeUpdate> {
        let drawn = self.pose_to_ease_from(index)?;
        let predicted = self.save_prediction(index);
        if predicted.is_some() {
            self.sample_fields(index, None);
        }
        Some(BeforeUpdate { drawn, was_hidden: self.slots[index].flags.has(Flags::HIDDEN), predicted })
    }

    /// Takes samples from an update that has been applied. For a predicted copy, returns what is to notify in place
    /// of the update's own properties: see [`take_predicted_changes`](Self::take_predicted_changes).
    pub(in crate::world) fn after_update(
        &mut self,
        index: SlotIndex,
        before: BeforeUpdate,
    ) -> Option<(Vec<usize>, Snapshot)> {
        let was_predicted = before.predicted.is_some();
        let changes = self.resume_prediction(index, before.predicted);
        let (location, velocity, rotation) = self.received_movement(index)?;
        let (slot, drawing) = (&self.slots[index], &mut self.motion.drawings[index.as_usize()]);
        let (spec, is_simulated) = (&slot.class.defaults.motion, slot.role == Role::SimulatedProxy);
        let is_new = drawing.sampled().is_none();
        // Nothing is sent of a hidden actor, so it may be anywhere by now.
        let is_revealed = before.was_hidden && !slot.flags.has(Flags::HIDDEN) && !was_predicted && !is_new;
        if is_revealed {
            drawing.forget_samples();
        }
        let arrival = self.motion.clock.arrival(update_period(slot.class));
        let movement = Movement { pose: Pose { location, rotation }, velocity };
        let interpolates = is_simulated && spec.smoothing == Some(Smoothing::Interpolate);
        let has_jumped =
            drawing.sample(&arrival, (movement, slot.extra().footing), slot.extra().teleports, interpolates)
                || is_revealed;
        let eases = is_simulated && spec.smoothing.is_some() || self.is_predicting(index);
        self.sample_fields(index, Some(&arrival));
        self.copies.count_drawing(index, self.motion.drawings[index.as_usize()].heap_bytes());

        if !(was_predicted && self.is_predicting(index)) {
            self.ease_from(index, (eases && !is_new && !has_jumped).then_some(before.drawn));
            // Its new owner is told where it has gone by the first correction.
            if let Some(prediction) = self.motion.predictions.get_mut(&index).filter(|_| has_jumped) {
                prediction.note_teleport(0.0, false);
            }
        }
        changes
    }

    fn sample_fields(&mut self, index: SlotIndex, arrival: Option<&Arrival>) {
        let slot = &self.slots[index];
        let Some(actor) = slot.actor.as_deref() else { return };
        let (interpolated, drawing) =
            (&slot.class.defaults.motion.interpolated, &mut self.motion.drawings[index.as_usize()]);
        if !interpolated.is_empty() {
            let mut samples = drawing.fields_mut().samples(address_of(actor), arrival);
            interpolated.iter().for_each(|sample| (sample.run)(slot.class.part(actor, sample.part), &mut samples));
        }
    }
}
