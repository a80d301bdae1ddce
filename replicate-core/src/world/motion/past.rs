//! Lag compensation: where actors were when a client drew them.

use super::Smoothing;
use super::clock::MOST_DELAY;
use super::drawing::update_period;
use super::track::{Pose, Track};
use crate::context::Context;
use crate::error::AccessError;
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::role::{ConnectionId, NetMode, Role};
use crate::wire::{DecodeError, Decoder, Encoder, NetValue, Quantising, Shape, Shapes};
use crate::world::{Slot, World};

/// How much older than its round trips explain a claim may be, for jitter and the wait for a tick on each side.
const SLACK: f64 = 0.1;

/// The moment of the game that a machine was drawing. A client sends it with a shot, for [`Context::rewind`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewTime {
    /// The server's milliseconds, at which extrapolated actors were drawn.
    pub(super) millis: u64,
    /// The milliseconds before that, at which interpolated ones were.
    pub(super) delay: u8,
}

impl NetValue for ViewTime {
    fn __shape(_: &Quantising, shapes: &mut Shapes) -> Shape {
        let fields = [("millis", u64::__shape as fn(&_, &mut _) -> _), ("delay", u8::__shape)];
        Shape::Struct(
            "ViewTime".into(),
            fields.map(|(name, shape)| (name.into(), shape(&Quantising::EXACT, shapes))).into(),
        )
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        (self.millis, self.delay).__write(&Quantising::EXACT, out);
    }

    fn __read(_: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        NetValue::__read(&Quantising::EXACT, input).map(|(millis, delay)| Self { millis, delay })
    }
}

/// Where one actor has been since its last teleport.
#[derive(Debug, Default)]
pub struct Past {
    track: Track<Pose>,
    teleports: u8,
}

/// The actors of a world, where one player saw them. It moves nothing: the game tests its shot against these places.
#[derive(Clone, Copy, Debug)]
pub struct Rewound<'w> {
    world: &'w World,
    /// Unless the player is at this machine.
    claim: Option<Claim>,
}

#[derive(Clone, Copy, Debug)]
struct Claim {
    connection: ConnectionId,
    time: f64,
    delay: f64,
}

impl Rewound<'_> {
    /// Where the player saw an actor. One whose class has no `lag_compensation` is where it is now.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve.
    pub fn location(&self, handle: ActorRef<impl ?Sized>) -> Result<Vector, AccessError> {
        self.pose(ActorId::of(handle)).map(|pose| pose.location)
    }

    /// Where the player saw an actor face.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve.
    pub fn rotation(&self, handle: ActorRef<impl ?Sized>) -> Result<Rotator, AccessError> {
        self.pose(ActorId::of(handle)).map(|pose| pose.rotation)
    }

    /// Every actor that is a `T` and was seen at most `radius` from `centre`. Each `T` is tested in turn. The iterator
    /// borrows nothing.
    pub fn within<T: ?Sized + 'static>(
        &self,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<T>> + use<T> {
        let is_near = |&actor: &ActorRef<T>| self.location(actor).is_ok_and(|seen| centre.is_within(radius, seen));
        self.world.actors().filter(is_near).collect::<Vec<_>>().into_iter()
    }

    fn pose(&self, id: ActorId) -> Result<Pose, AccessError> {
        let world = self.world;
        let index = world.slots.find(id).ok_or(AccessError::Gone)?;
        let slot = &world.slots[index];
        let Some(claim) = self.claim else { return Ok(world.drawn_pose(slot)) };
        // An attached actor is drawn with what carries it.
        let carrier = world.slots.parents(slot).last().unwrap_or(slot);
        let past = world.motion.pasts.get(&index).filter(|past| past.teleports == slot.extra().teleports);
        let seen = past
            .zip(slot.class.defaults.motion.lag_compensation)
            .and_then(|(past, limit)| past.track.at(claim.time_of(carrier)?.max(world.time() - f64::from(limit))));
        Ok(seen.unwrap_or(Pose::of(slot)))
    }
}

impl Claim {
    /// The time at which the client drew an actor, unless it predicts that one.
    fn time_of(&self, slot: &Slot) -> Option<f64> {
        if super::predicting_connection(slot) == Some(self.connection) {
            return None;
        }
        let is_simulated =
            slot.remote_role.for_client(slot.connection == Some(self.connection)) == Role::SimulatedProxy;
        let is_delayed = is_simulated && slot.class.defaults.motion.smoothing == Some(Smoothing::Interpolate);
        Some(if is_delayed { self.time - self.delay - update_period(slot.class) } else { self.time })
    }
}

impl World {
    /// The moment that this machine is drawing.
    pub fn view_time(&self) -> ViewTime {
        let clock = &self.motion.clock;
        let (time, delay) =
            if self.net_mode == NetMode::Client { (clock.arriving(), clock.delay()) } else { (self.time(), 0.0) };
        ViewTime { millis: (time * 1e3).round() as u64, delay: (delay * 1e3).round() as u8 }
    }

    pub(super) fn remember_pose(&mut self, index: u32, limit: f32) {
        let (slot, now) = (&self.slots[index], self.time());
        let pose = Pose { location: slot.shown_location(), rotation: slot.rotation };
        let past = self.motion.pasts.entry(index).or_default();
        if std::mem::replace(&mut past.teleports, slot.extra().teleports) != slot.extra().teleports {
            past.track.clear();
        }
        if past.track.last().is_none_or(|(_, last)| *last != pose) {
            past.track.push(self.motion.flushed_at, now, pose);
            past.track.trim(now - f64::from(limit));
        }
    }
}

impl<T: ?Sized> Context<'_, T> {
    /// The moment that this machine is drawing. In a [`step`](crate::Predict::step) it is the moment that the player
    /// saw when giving that input, on the server too.
    pub fn view_time(&self) -> ViewTime {
        self.world.motion.step.view.unwrap_or_else(|| self.world.view_time())
    }

    /// The world as this actor's player saw it at `view`.
    ///
    /// A server believes its client only so far: `view` is moved to no later than now, and to no earlier than that
    /// connection's round trip can explain. For a player at this machine, actors are where they are drawn now.
    pub fn rewind(&self, view: ViewTime) -> Rewound<'_> {
        let world = &*self.world;
        let claim = self.slot().connection.filter(|_| world.net_mode != NetMode::Client).map(|connection| {
            let round_trip =
                world.motion.timings.get(&connection).map_or(0.0, |timing| timing.round_trip.as_secs_f64());
            // The second round trip is for a call that had to be sent again.
            let oldest = world.time() - world.motion.step.waited - 2.0 * round_trip - SLACK;
            let time = (view.millis as f64 / 1e3).min(world.time()).max(oldest);
            Claim { connection, time, delay: (f64::from(view.delay) / 1e3).min(MOST_DELAY) }
        });
        Rewound { world, claim }
    }
}
