//! Where a client draws its copies. Updates leave samples, and a pose is worked out only when it is asked for.

use super::fields::FieldTrack;
use super::interpolate::part_of_turn;
use super::track::{Pose, Track};
use super::{Smoothing, clock::Clock};
use crate::class::{Class, Flags};
use crate::math::Vector;
use crate::role::Role;
use crate::world::{Slot, World};

/// The seconds over which a jump in the drawn pose is spread.
const EASE: f64 = 0.15;
/// How long an actor goes on by its velocity after its next update was due.
const HORIZON: f64 = 0.25;
/// The seconds in which it then comes back, once later packets show that it had stopped.
const RETURN: f64 = 0.5;
/// The most that an update is taken to have come early by.
const EARLIEST: f64 = 0.1;
/// Attachments are followed this far up. A server could send a cycle.
const MOST_PARENTS: u32 = 32;

/// What is kept to draw one copy.
#[derive(Default)]
pub struct Drawing {
    /// When the server sent its last movement.
    moved_at: f64,
    smoothed: Option<Box<Smoothed>>,
}

#[derive(Default)]
struct Smoothed {
    /// The last pose that was applied. The copy's received values are ahead of it while an update is in hand.
    received: Pose,
    track: Track<Pose>,
    /// Whether the last sample had a velocity.
    was_moving: bool,
    teleports: u8,
    /// What was added to the pose at `eased_at` of the world's time, and fades from then on.
    offset: Pose,
    eased_at: f64,
    fields: Vec<FieldTrack>,
}

impl Drawing {
    pub fn fields(&self) -> &[FieldTrack] {
        self.smoothed.as_ref().map_or(&[], |smoothed| &smoothed.fields)
    }
}

/// By how much a class's updates are further apart than the default's.
pub fn update_period(class: &Class) -> f64 {
    (1.0 / f64::from(class.defaults.update_frequency()) - 0.01).clamp(0.0, 1.0)
}

/// The times that one update of one class is placed by.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// When it was sent.
    pub time: f64,
    /// The time that is being drawn.
    pub view: f64,
    /// The usual time between its updates.
    interval: f64,
}

impl Arrival {
    pub fn new(clock: &Clock, class: &Class) -> Self {
        let period = update_period(class);
        Self { time: clock.stamp, view: clock.arriving() - clock.delay() - period, interval: clock.interval() + period }
    }

    /// When a value that was last sent at `last` began to change. Nothing is sent while it rests, so a short gap is
    /// taken for loss and a long one for rest.
    pub fn change_began(&self, last: f64) -> f64 {
        let is_short = self.time - last < 3.5 * self.interval;
        self.view.max(if is_short { last } else { self.time - self.interval })
    }
}

impl World {
    /// Where an actor is drawn now.
    pub(in crate::world) fn drawn_pose(&self, slot: &Slot) -> Pose {
        self.slots.find(slot.id).map_or(Pose::of(slot), |index| self.eased_pose(index, MOST_PARENTS))
    }

    fn eased_pose(&self, index: u32, parents: u32) -> Pose {
        let mut pose = self.plain_pose(index, parents);
        if let Some(smoothed) = self.smoothed(index) {
            let left = (1.0 - (self.time() - smoothed.eased_at) / EASE) as f32;
            if left > 0.0 {
                pose.location += smoothed.offset.location * left;
                pose.rotation += part_of_turn(smoothed.offset.rotation, left);
            }
        }
        pose
    }

    fn smoothed(&self, index: u32) -> Option<&Smoothed> {
        self.motion.copies.get(index as usize)?.smoothed.as_deref()
    }

    fn plain_pose(&self, index: u32, parents: u32) -> Pose {
        let slot = &self.slots[index];
        let mut pose = match slot.role {
            Role::SimulatedProxy => self.simulated_pose(index),
            Role::Authority => Pose { location: slot.shown_location(), rotation: slot.rotation },
            _ => Pose::of(slot),
        };
        if let Some(parent) = self.slots.find(slot.extra().parent).filter(|_| parents > 0) {
            let parent = self.eased_pose(parent, parents - 1);
            pose.location = parent.location + parent.rotation.rotate(slot.extra().offset);
        }
        pose
    }

    fn simulated_pose(&self, index: u32) -> Pose {
        let (slot, clock) = (&self.slots[index], &self.motion.clock);
        let Some(copy) = self.motion.copies.get(index as usize) else { return Pose::of(slot) };
        let received = || self.received_movement(index).map(|(location, _, rotation)| Pose { location, rotation });
        let Some(Pose { location, rotation }) = copy.smoothed.as_ref().map(|kept| kept.received).or_else(received)
        else {
            return Pose::of(slot);
        };
        let is_sent_once = slot.flags.has(Flags::NET_TEMPORARY) || !slot.flags.has(Flags::REPLICATE_MOVEMENT);
        let track = copy.smoothed.as_ref().filter(|_| !is_sent_once).map(|smoothed| &smoothed.track);
        let smooth = track.and_then(|track| track.at(Arrival::new(clock, slot.class).view)).unwrap_or_else(|| {
            // An update that comes early is drawn a little behind.
            let mut ahead = (clock.arriving() - copy.moved_at).max(-EARLIEST);
            if !is_sent_once {
                let horizon = HORIZON + update_period(slot.class);
                let back = ((clock.confirmed() - copy.moved_at - horizon) / RETURN).clamp(0.0, 1.0);
                ahead = ahead.min(horizon) * (1.0 - back);
            }
            Pose { location: location + slot.velocity * ahead as f32, rotation }
        });
        // What the game has set here since the last update is drawn as it is.
        Pose {
            location: if slot.location == location { smooth.location } else { slot.location },
            rotation: if slot.rotation == rotation { smooth.rotation } else { slot.rotation },
        }
    }

    /// Where a copy is drawn, if a change to it is to be eased over.
    #[inline]
    pub(in crate::world) fn pose_to_ease_from(&self, index: u32) -> Option<Pose> {
        self.slots[index].class.defaults.motion.is_smoothed().then(|| self.eased_pose(index, MOST_PARENTS))
    }

    /// Has a copy go on from where it was drawn before a change; or with `None`, jump.
    pub(in crate::world) fn ease_from(&mut self, index: u32, before: Option<Pose>) {
        if self.smoothed(index).is_none() || before == Some(self.eased_pose(index, MOST_PARENTS)) {
            return;
        }
        let (after, now) = (self.plain_pose(index, MOST_PARENTS), self.time());
        let before = before.filter(|before| before.location.distance(after.location).is_finite()).unwrap_or(after);
        if let Some(smoothed) = &mut self.motion.copies[index as usize].smoothed {
            smoothed.offset =
                Pose { location: before.location - after.location, rotation: before.rotation - after.rotation };
            smoothed.eased_at = now;
        }
    }

    /// Makes room for a copy that is being opened, and forgets how it was drawn before.
    pub(in crate::world) fn start_drawing(&mut self, index: u32) {
        let Self { motion, .. } = self;
        if motion.copies.len() <= index as usize {
            motion.copies.resize_with(index as usize + 1, Drawing::default);
        }
        motion.copies[index as usize] = Drawing { moved_at: motion.clock.stamp, smoothed: None };
    }

    /// Notes that the update in hand has moved a copy.
    #[inline]
    pub(in crate::world) fn note_movement(&mut self, index: u32) {
        self.motion.copies[index as usize].moved_at = self.motion.clock.stamp;
    }

    /// Takes samples from an update that has been applied to a copy of a smoothed class, which was drawn at `before`.
    pub(in crate::world) fn smooth_update(&mut self, index: u32, before: Pose) {
        let role = self.slots[index].role;
        if role != Role::AutonomousProxy && self.motion.drivers.remove(&index).is_some() {
            // What was predicted may never have happened.
            self.apply_movement(index);
        }
        let Some((location, velocity, rotation)) = self.received_movement(index) else { return };
        let (slot, copy) = (&self.slots[index], &mut self.motion.copies[index as usize]);
        let (spec, arrival) = (&slot.class.defaults.motion, Arrival::new(&self.motion.clock, slot.class));
        let is_new = copy.smoothed.is_none();
        let smoothed = copy.smoothed.get_or_insert_default();
        smoothed.received = Pose { location, rotation };
        let has_jumped = std::mem::replace(&mut smoothed.teleports, slot.extra().teleports) != slot.extra().teleports;
        if has_jumped || role != Role::SimulatedProxy {
            smoothed.track.clear();
        }
        if spec.smoothing == Some(Smoothing::Interpolate) && role == Role::SimulatedProxy {
            smoothed.add(&arrival, smoothed.received, velocity, copy.moved_at == arrival.time);
        }
        if let Some(actor) = slot.actor.as_deref() {
            for (place, sampler) in spec.interpolated.iter().enumerate() {
                sampler.sample(slot.class, actor, &arrival, place, &mut smoothed.fields);
            }
        }
        let samples = smoothed.fields.iter().map(|field| field.heap_bytes).sum::<usize>() + smoothed.track.heap_bytes();
        self.replica.ledger.count_drawing(index, size_of::<Smoothed>() + samples);
        let eases = role == Role::SimulatedProxy && spec.smoothing.is_some();
        if eases || role != Role::AutonomousProxy || !self.motion.drivers.contains_key(&index) {
            let eases = (eases || role == Role::AutonomousProxy && spec.predictor.is_some()) && !is_new && !has_jumped;
            self.ease_from(index, eases.then_some(before));
        }
    }
}

impl Smoothed {
    fn add(&mut self, arrival: &Arrival, pose: Pose, velocity: Vector, has_moved: bool) {
        let since = match self.track.last() {
            None => arrival.time,
            Some(_) if !has_moved => return,
            Some(_) if self.was_moving => arrival.view,
            Some((_, rested)) if velocity != Vector::ZERO && rested.location != pose.location => {
                let took = f64::from(rested.location.distance(pose.location) / velocity.length());
                arrival.view.max(arrival.time - took.max(arrival.interval))
            }
            Some(&(last, _)) => arrival.change_began(last),
        };
        self.was_moving = velocity != Vector::ZERO;
        self.track.push(since, arrival.time, pose);
        self.track.trim(arrival.view);
    }
}
