//! Where a client draws one copy. Updates leave samples, and a pose is worked out only when it is asked for.

use std::mem;
use std::time::Duration;

use super::clock::{Arrival, Clock};
use super::field_tracks::FieldTracks;
use super::interpolate::part_of_turn;
use super::pose::{Footing, Movement, Pose, Stance};
use super::time::ServerTime;
use super::track::Track;
use crate::math::Vector;

/// The seconds over which a jump in the drawn pose is spread.
const EASE: f32 = 0.15;
/// How long an actor goes on by its velocity after its next update was due.
const HORIZON: f64 = 0.25;
/// The seconds in which it then comes back, once later packets show that it had stopped.
const RETURN: f64 = 0.5;
/// The most that an update is taken to have come early by.
const EARLIEST: f64 = 0.1;

/// What is kept to draw one copy.
#[derive(Default)]
pub struct Drawing {
    /// When the server sent its last movement.
    moved_at: ServerTime,
    /// Only for a class that asks for smoothing or prediction.
    smoothed: Option<Box<Smoothed>>,
}

#[derive(Default)]
struct Smoothed {
    /// The last movement that was applied. The copy's received values are ahead of it while an update is in hand.
    received: Movement,
    track: Track<Stance>,
    teleports: u8,
    teleported_at: ServerTime,
    /// What was added to the pose at `eased_at` of the world's time, and fades from then on.
    offset: Pose,
    eased_at: Duration,
    fields: FieldTracks,
}

impl Drawing {
    pub fn new(moved_at: ServerTime) -> Self {
        Self { moved_at, smoothed: None }
    }

    #[inline]
    pub fn note_movement(&mut self, time: ServerTime) {
        self.moved_at = time;
    }

    pub fn forget_samples(&mut self) {
        self.smoothed = None;
    }

    /// The pose of the last [`sample`](Self::sample).
    pub fn sampled(&self) -> Option<Pose> {
        self.smoothed.as_ref().map(|smoothed| smoothed.received.pose)
    }

    pub fn fields(&self) -> Option<&FieldTracks> {
        self.smoothed.as_ref().map(|smoothed| &smoothed.fields)
    }

    pub fn fields_mut(&mut self) -> &mut FieldTracks {
        &mut self.smoothed.get_or_insert_default().fields
    }

    pub fn heap_bytes(&self) -> usize {
        let bytes = |kept: &Smoothed| size_of::<Smoothed>() + kept.fields.heap_bytes() + kept.track.heap_bytes();
        self.smoothed.as_deref().map_or(0, bytes)
    }

    /// Takes in an update that has been applied. Returns whether it has teleported the copy.
    pub fn sample(
        &mut self,
        arrival: &Arrival,
        (movement, footing): (Movement, Footing),
        teleports: u8,
        interpolates: bool,
    ) -> bool {
        let is_new = self.smoothed.is_none();
        let smoothed = self.smoothed.get_or_insert_default();
        let has_teleported = mem::replace(&mut smoothed.teleports, teleports) != teleports && !is_new;
        if has_teleported {
            smoothed.teleported_at = arrival.time;
        }
        if has_teleported || !interpolates {
            smoothed.track.clear();
        }
        let was_moving = mem::replace(&mut smoothed.received, movement).velocity != Vector::ZERO;
        let Movement { pose, velocity } = movement;
        let since = match smoothed.track.last() {
            _ if !interpolates => return has_teleported,
            None => arrival.time,
            Some((_, last)) if self.moved_at != arrival.time && last.footing == footing => return has_teleported,
            Some(_) if was_moving => arrival.view,
            Some((_, Stance { pose: rested, .. })) if velocity != Vector::ZERO && rested.location != pose.location => {
                let took = f64::from(rested.location.distance(pose.location) / velocity.length());
                arrival.view.max(arrival.time - took.max(arrival.interval))
            }
            Some(&(last, _)) => arrival.change_began(last),
        };
        smoothed.track.push(since, arrival.time, Stance { pose, footing });
        smoothed.track.trim(arrival.view);
        has_teleported
    }

    /// Has a copy be drawn coming up to its last sample at its own speed, whatever samples came before.
    pub fn lead_in(&mut self, arrival: &Arrival) {
        if let Some(smoothed) = &mut self.smoothed {
            let (Movement { pose, velocity }, since) = (smoothed.received, arrival.view - EARLIEST);
            let pose = Pose { location: pose.location - velocity * (arrival.time - since) as f32, ..pose };
            smoothed.track.lead_in(since, Stance { pose, footing: Footing::NONE });
        }
    }

    /// Where a simulated copy is now, given its last movement. `period` is its class's, unless it is sent only once.
    pub fn simulate(
        &self,
        clock: &Clock,
        last: Movement,
        period: Option<f64>,
        place: impl Fn(&Stance) -> Pose,
    ) -> Pose {
        let smoothed = self.smoothed.as_deref();
        if let Some(pose) =
            smoothed.zip(period).and_then(|(smoothed, period)| smoothed.track.mapped_at(clock.view(period), &place))
        {
            return pose;
        }
        // An update that comes early is drawn a little behind, though never short of where a teleport has put it.
        let earliest = smoothed.map_or(-EARLIEST, |kept| (kept.teleported_at - self.moved_at).clamp(-EARLIEST, 0.0));
        let mut ahead = (clock.arriving() - self.moved_at).max(earliest);
        if let Some(horizon) = period.map(|period| HORIZON + period) {
            let back = ((clock.confirmed() - self.moved_at - horizon) / RETURN).clamp(0.0, 1.0);
            ahead = ahead.min(horizon) * (1.0 - back);
        }
        Pose { location: last.pose.location + last.velocity * ahead as f32, ..last.pose }
    }

    /// Has the copy be drawn at `before` now, and then ease over to its pose, which is `after`.
    pub fn ease(&mut self, before: Pose, after: Pose, now: Duration) {
        if let Some(smoothed) = &mut self.smoothed {
            let offset =
                Pose { location: before.location - after.location, rotation: before.rotation - after.rotation };
            smoothed.offset = if offset.location.length().is_finite() { offset } else { Pose::default() };
            smoothed.eased_at = now;
        }
    }

    /// A pose, with what is left of the last [`ease`](Self::ease).
    pub fn eased(&self, mut pose: Pose, now: Duration) -> Pose {
        if let Some(smoothed) = &self.smoothed {
            let left = 1.0 - now.saturating_sub(smoothed.eased_at).as_secs_f32() / EASE;
            if left > 0.0 {
                pose.location += smoothed.offset.location * left;
                pose.rotation += part_of_turn(smoothed.offset.rotation, left);
            }
        }
        pose
    }
}
