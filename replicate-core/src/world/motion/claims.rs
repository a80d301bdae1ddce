//! Movement that a client decides. It is prediction whose input says where the actor is.
//!
//! Each claim names an epoch, which the server changes whenever it moves the actor itself or refuses a claim. Claims that
//! were on their way then do nothing, and a correction tells the client of the new epoch along with the actor's place.

use std::mem;

use super::step::{self, LONGEST_FRAME, Stepper};
use crate::class::Actor;
use crate::context::Context;
use crate::error::Reject;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::motion::{Claim, Movement, Pose};
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::world::{SlotIndex, World};

/// The seconds of travel that a client may save up. Its claims come in bunches, and some never come.
const MAX_SAVED: f64 = 1.0;
/// Frames that are shorter than this many seconds share a claim.
const INTERVAL: f64 = 0.025;
/// An actor that goes exactly at its limit must not be refused for rounding.
const SLACK: f32 = 1.01;

/// A game's own check of a `client_moved` actor's claims, after that of their speed. A subclass's replaces its base's.
///
/// ```
/// use replicate_core::prelude::*;
///
/// #[derive(Actor, Default)]
/// #[actor(kind = pawn, client_moved = 8.0, smoothing = interpolate)]
/// struct Diver;
///
/// impl ValidateClaim for Diver {
///     fn validate_claim(&self, _: &Context<Self>, claim: &Claim) -> Result<(), Reject> {
///         if claim.location.z > 0.0 { Err(Reject::new("divers cannot fly")) } else { Ok(()) }
///     }
/// }
/// ```
pub trait ValidateClaim: Actor {
    /// Runs on the server, while the actor is still where it was.
    ///
    /// # Errors
    /// To refuse the claim. That is reported as a [`Problem`](crate::Problem), and the client is put back.
    fn validate_claim(&self, cx: &Context<'_, Self>, claim: &Claim) -> Result<(), Reject>;
}

pub(crate) fn validate<T: ValidateClaim>(world: &mut World, index: SlotIndex, claim: &Claim) -> Result<(), Reject> {
    step::lend::<Claimed<T>, _>(world, index, |actor, cx| actor.validate_claim(cx, claim)).unwrap_or(Ok(()))
}

/// What either side keeps for one actor.
#[derive(Debug, Default)]
pub(super) struct Claims {
    /// Zero on a client that has not been told, and never on the server.
    epoch: u16,
    /// The world's time at the last claim.
    claimed_at: f64,
    /// On a client, whether the actor had a parent in the last frame.
    is_attached: bool,
    /// On the server, the distance that has been saved up.
    allowance: f64,
    /// On the server, the movement as the last step left it.
    settled: Option<Movement>,
}

impl Claims {
    fn overrule(&mut self) {
        self.epoch = self.epoch.checked_add(1).unwrap_or(1);
    }

    /// Returns whether the distance is within the limit.
    fn spend(&mut self, distance: f32, speed: f32, now: f64) -> bool {
        let (speed, elapsed) = (f64::from(speed), now - mem::replace(&mut self.claimed_at, now));
        self.allowance = (self.allowance + speed * elapsed).min(speed * MAX_SAVED);
        let is_within = f64::from(distance) <= self.allowance;
        self.allowance -= if is_within { distance.into() } else { 0.0 };
        is_within
    }
}

impl World {
    fn claims(&mut self, index: SlotIndex) -> &mut Claims {
        self.motion.claims.entry(index).or_default()
    }

    /// Notes that an actor has been given to a client, which must then be told where it is.
    pub(super) fn restart_claims(&mut self, index: SlotIndex) {
        if self.slots[index].class.defaults.motion.predictor.is_some_and(|predictor| predictor.claim.is_some()) {
            let (is_server, now) = (self.slots[index].role == Role::Authority, self.elapsed());
            let claims = self.claims(index);
            if is_server { claims.overrule() } else { *claims = Claims { claimed_at: now, ..Claims::default() } }
        }
    }

    fn judge(&mut self, index: SlotIndex, claim: &Claim) -> Result<(), Reject> {
        let (slot, now) = (&self.slots[index], self.elapsed());
        let spec = &slot.class.defaults.motion;
        let (limit, distance) = (spec.speed_limit * SLACK, slot.location.distance(claim.location));
        if claim.velocity.length() > limit || !self.claims(index).spend(distance, limit, now) {
            return Err(Reject::new(format!("it went faster than `client_moved = {}` allows", spec.speed_limit)));
        }
        spec.validator.map_or(Ok(()), |validate| validate(self, index, claim))
    }
}

/// The step of a `client_moved` class.
#[derive(Debug)]
pub struct Claimed<T>(T);

/// The epoch, the location unless the client has it attached, the velocity and the rotation. The server steps with `None`
/// for a silent client.
type Input = Option<(u16, Option<[f32; 3]>, [f32; 3], [i32; 3])>;

/// The claim in an input, unless it is of another epoch.
fn current(world: &mut World, index: SlotIndex, input: &Input) -> Option<Claim> {
    let (_, location, velocity, [pitch, yaw, roll]) = input.filter(|input| input.0 == world.claims(index).epoch)?;
    let slot = &world.slots[index];
    let location = location.filter(|_| slot.extra().parent == ActorId::NONE).map_or(slot.location, Vector::from);
    Some(Claim { location, rotation: Rotator::new(pitch, yaw, roll), velocity: velocity.into() })
}

impl<T: Actor> Claimed<T> {
    /// Makes a client's move of where its game has put the actor by the end of a frame.
    fn claim(world: &mut World, index: SlotIndex) {
        let (now, is_attached) = (world.elapsed(), world.slots[index].extra().parent != ActorId::NONE);
        let claims = world.claims(index);
        // The news of a parent and the correction for it come in either order, so it asks to be told again.
        if mem::replace(&mut claims.is_attached, is_attached) != is_attached {
            claims.epoch = 0;
        }
        if now - claims.claimed_at < INTERVAL {
            return;
        }
        let (epoch, dt) = (claims.epoch, (now - mem::replace(&mut claims.claimed_at, now)) as f32);
        let mut bits = mem::take(&mut world.motion.input_bits);
        let outcome = step::lend::<Self, _>(world, index, |actor, cx| {
            let (location, velocity, rotation, ..) = step::save::<Self>(actor, cx);
            let location = (!is_attached).then_some(location);
            step::drive::<Self>(
                actor,
                cx,
                &Some((epoch, location, velocity, rotation)),
                dt.min(LONGEST_FRAME),
                &mut bits,
            )
        });
        world.motion.input_bits = bits;
        if let Some(Err(cause)) = outcome {
            world.problems.report(ProblemKind::CallRejected, (T::__NAME, "client_moved"), None, cause);
        }
    }
}

impl<T: Actor> Stepper for Claimed<T> {
    type Actor = T;
    type Input = Input;
    type State = u16;
    const CLAIM: Option<fn(&mut World, SlotIndex)> = Some(Self::claim);

    fn step(_: &mut T, cx: &mut Context<'_, T>, input: &Input, _: f32) {
        let index = cx.index();
        if let Some(claim) = current(cx.world_mut(), index, input) {
            cx.set_location(claim.location);
            cx.set_rotation(claim.rotation);
            cx.set_velocity(claim.velocity);
        } else if input.is_none() {
            cx.set_velocity(Vector::ZERO);
        }
        cx.world_mut().claims(index).settled = None;
    }

    fn save(_: &T, cx: &Context<'_, T>) -> u16 {
        cx.world().motion.claims.get(&cx.index()).map_or(0, |claims| claims.epoch)
    }

    fn restore(_: &mut T, cx: &mut Context<'_, T>, epoch: u16) {
        let index = cx.index();
        cx.world_mut().claims(index).epoch = epoch;
    }

    fn check(world: &mut World, index: SlotIndex, input: &Input) {
        let Some(Err(reject)) = current(world, index, input).map(|claim| world.judge(index, &claim)) else { return };
        world.claims(index).overrule();
        let (class, connection) = (world.slots[index].class.name, world.slots[index].connection);
        if let Some(connection) = connection.filter(|_| reject.kicks()) {
            world.players.kick(connection, reject.to_string());
        }
        world.problems.report(ProblemKind::CallRejected, (class, "client_moved"), connection, reject);
    }

    fn note_settled(cx: &mut Context<'_, T>) {
        if cx.has_authority() {
            // Being carried by a parent overrules nothing.
            let location = if cx.attached_to().is_none() { cx.location() } else { cx.attachment_offset() };
            let (index, now) =
                (cx.index(), Movement { pose: Pose { location, rotation: cx.rotation() }, velocity: cx.velocity() });
            let claims = cx.world_mut().claims(index);
            if claims.settled.replace(now).is_some_and(|last| last != now) {
                claims.overrule();
            }
        }
    }
}
