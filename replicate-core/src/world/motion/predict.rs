//! The game's movement step, and how it is run so that both sides get the same result.

use std::any::TypeId;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::moves::{LONGEST, SECOND};
use super::past::ViewTime;
use super::{driver, follower};
use crate::actor::Actor;
use crate::context::Context;
use crate::error::NotRun;
use crate::math::{Rotator, Vector};
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::wire::{BitBuf, BitReader, DecodeError, Decoder, Encoder, Flaws, NetValue, Quantising, ValueLimits};
use crate::world::World;

/// The names of the two calls that a predicted class gains. No method can have them.
pub(crate) const MOVES: &str = "(moves)";
pub(crate) const CORRECTION: &str = "(correction)";

/// A longer frame counts as this long.
const LONGEST_FRAME: f32 = 0.25;
/// Predicted locations and velocities are rounded to this share of the class's `location_precision`: fine enough for
/// steps of a millisecond, and coarse enough to hide that two machines' `sin` can differ in the last bit.
const GRAIN: f64 = 1.0 / 256.0;

/// An actor that its player moves at once, without waiting for the server. Its struct needs `#[actor(predicted)]`.
///
/// The game writes one [`step`](Self::step), and calls [`drive`](Self::drive) each frame. The server runs the same
/// steps. If it gets another result, the client goes back to the server's state and runs its later steps again.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is `predicted`, but has no movement step",
    label = "needs `impl Predict for {Self}`",
    note = "a class inherits its base's prediction without `predicted`"
)]
pub trait Predict: Actor {
    /// What the player is doing: the keys that are down, the aim. The server steps with the default for a client that
    /// has gone silent.
    type Input: NetValue + Default;

    /// What `step` changes besides the location, rotation and velocity: stamina, a jump's timer. It may be `()`.
    type State: NetValue;

    /// Moves the actor by one input that lasts `dt` seconds, at most a twentieth.
    ///
    /// It runs on both sides, and again after a correction, so its result should depend on the input, the state and
    /// what does not move. Put effects under `!cx.is_replaying()`, and damage under `cx.has_authority()`.
    fn step(&mut self, cx: &mut Context<'_, Self>, input: &Self::Input, dt: f32);

    /// The state as it is now.
    fn save(&self) -> Self::State;

    /// Takes a state that `save` gave, here or on the server.
    fn restore(&mut self, state: Self::State);

    /// Moves the actor by this frame's input, now. On a client it also sends the input. Call it once a frame for each
    /// actor that a player or bot at this machine controls, in any net mode.
    ///
    /// A long frame is split into several steps with the same input, and counts as a quarter of a second at most.
    ///
    /// # Errors
    /// [`Absorbed`](NotRun::Absorbed) unless this is the authority or the autonomous proxy.
    /// [`Rejected`](NotRun::Rejected), with a [`Problem`](crate::Problem), if the input cannot be sent or the class is
    /// not `predicted`.
    #[track_caller]
    fn drive(&mut self, cx: &mut Context<'_, Self>, input: Self::Input, dt: f32) -> Result<(), NotRun> {
        cx.debug_check_is_for(self);
        if cx.role() < Role::AutonomousProxy {
            return Err(NotRun::Absorbed);
        }
        let mut bits = std::mem::take(&mut cx.world.motion.scratch);
        let outcome = drive(self, cx, &input, if dt > 0.0 { dt.min(LONGEST_FRAME) } else { 0.0 }, &mut bits);
        cx.world.motion.scratch = bits;
        outcome.map_err(|cause| {
            cx.world.problems.report(ProblemKind::CallRejected, (Self::__NAME, "drive"), cx.connection(), cause);
            NotRun::Rejected
        })
    }
}

fn drive<T: Predict>(
    actor: &mut T,
    cx: &mut Context<'_, T>,
    input: &T::Input,
    dt: f32,
    bits: &mut BitBuf,
) -> Result<(), String> {
    if !is_predicted_as::<T>(cx) {
        return Err("the class is not `#[actor(predicted)]`, or one that extends it has a step of its own".into());
    }
    bits.clear();
    let limits = cx.world.limits;
    write(input, &limits, bits).map_err(|error| error.to_string())?;
    let input = read_input::<T>(bits.reader(), &limits).map_err(|error| error.to_string())?;
    if cx.has_authority() {
        run_for(actor, cx, &input, dt);
    } else {
        driver::drive(actor, cx, (&input, bits.reader()), dt);
    }
    Ok(())
}

/// A class's prediction, with its types erased.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Predictor {
    pub(super) class: TypeId,
    pub(super) follow: fn(&mut World, u32, Duration),
}

impl Predictor {
    pub fn of<T: Predict>() -> Self {
        Self { class: TypeId::of::<T>(), follow: follower::follow::<T> }
    }
}

/// Whether `T`'s is the step that this actor's class uses.
pub(super) fn is_predicted_as<T: Predict>(cx: &Context<'_, T>) -> bool {
    cx.slot().class.defaults.motion.predictor.is_some_and(|predictor| predictor.class == TypeId::of::<T>())
}

/// About the step that is running.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub view: Option<ViewTime>,
    /// The seconds for which its input has waited on the server.
    pub waited: f64,
    pub is_replay: bool,
}

/// All that a step may change, with the location, velocity and rotation unrounded.
pub(crate) type Whole<S> = ([f32; 3], [f32; 3], [i32; 3], S);

fn write(value: &impl NetValue, limits: &ValueLimits, bits: &mut BitBuf) -> Result<(), DecodeError> {
    let mut flaws = Flaws::default();
    value.__write(&Quantising::EXACT, &mut Encoder { bits, flaws: &mut flaws, depth: limits.depth });
    flaws.error.or(flaws.not_finite.then_some(DecodeError::NotFinite)).map_or(Ok(()), Err)
}

/// Reads an input as the server would, wherever this is.
pub(super) fn read_input<T: Predict>(bits: BitReader<'_>, limits: &ValueLimits) -> Result<T::Input, DecodeError> {
    let mut guard = limits.client_guard(limits.server_call_bytes);
    let mut decoder = Decoder::new(bits, &mut guard);
    let input = NetValue::__read(&Quantising::EXACT, &mut decoder)?;
    decoder.check().map(|()| input)
}

/// Runs one step, and returns the digest of the state after it.
pub(super) fn run<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, input: &T::Input, dt: f32, step: Step) -> u32 {
    if let Some(parent) = cx.world.slots.get(cx.slot().extra().parent).filter(|_| !cx.has_authority()) {
        cx.set_location(parent.location + parent.rotation.rotate(cx.attachment_offset()));
    }
    let outer = std::mem::replace(&mut cx.world.motion.step, step);
    let outcome = catch_unwind(AssertUnwindSafe(|| actor.step(cx, input, dt)));
    cx.world.motion.step = outer;
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
    settle(actor, cx)
}

/// Runs as many equal steps as a span of time needs.
pub(super) fn run_for<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, input: &T::Input, seconds: f32) {
    let count = (seconds * (SECOND / LONGEST) as f32).ceil();
    for _ in 0..count as u32 {
        run(actor, cx, input, seconds / count, Step::default());
    }
}

/// Rounds the state to what can be sent, and returns its digest.
pub(super) fn settle<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>) -> u32 {
    let grain = cx.slot().class.defaults.location_precision * GRAIN;
    // Adding zero turns a negative zero, whose bits differ, into the other.
    let round = |vector: Vector| {
        Vector::from(vector.to_array().map(|component| ((f64::from(component) / grain).round() * grain) as f32 + 0.0))
    };
    if round(cx.location()) != cx.location() && cx.attached_to().is_none() {
        cx.set_location(round(cx.location()));
    }
    cx.set_velocity(round(cx.velocity()));

    let (mut bits, limits) = (std::mem::take(&mut cx.world.motion.rounding), cx.world.limits);
    bits.clear();
    let rounded = write(&actor.save(), &limits, &mut bits)
        .and_then(|()| NetValue::__read(&Quantising::EXACT, &mut Decoder::new(bits.reader(), &mut limits.guard())));
    match rounded {
        Ok(state) => actor.restore(state),
        Err(error) => cx.world.problems.report(ProblemKind::Unsendable, (T::__NAME, "save"), cx.connection(), error),
    }
    // An attached actor is where its parent puts it, and a client has that from the past.
    let location = if cx.attached_to().is_none() { round(cx.location()) } else { Vector::ZERO };
    let Rotator { pitch, yaw, roll } = cx.rotation();
    let floats = [location, cx.velocity()].into_iter().flat_map(Vector::to_array).map(f32::to_bits);
    floats.chain([pitch, yaw, roll].map(i32::cast_unsigned)).for_each(|word| bits.write(word.into(), 32));
    let digest = digest(bits.reader());
    cx.world.motion.rounding = bits;
    digest
}

/// The same on every platform. It only has to notice honest differences.
fn digest(mut bits: BitReader<'_>) -> u32 {
    let mut hash = bits.remaining() as u64;
    while bits.remaining() > 0 {
        hash = (hash ^ bits.read(bits.remaining().min(32) as u32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash ^= hash >> 32;
    }
    hash as u32
}

pub(super) fn save<T: Predict>(actor: &T, cx: &Context<'_, T>) -> Whole<T::State> {
    let Rotator { pitch, yaw, roll } = cx.rotation();
    (cx.location().to_array(), cx.velocity().to_array(), [pitch, yaw, roll], actor.save())
}

pub(super) fn restore<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, whole: Whole<T::State>) {
    let (location, velocity, [pitch, yaw, roll], state) = whole;
    cx.set_location(location.into());
    cx.set_velocity(velocity.into());
    cx.set_rotation(Rotator::new(pitch, yaw, roll));
    actor.restore(state);
}

impl<T: ?Sized> Context<'_, T> {
    /// Whether this is a [`step`](Predict::step) that has run here before, and is run again after a correction.
    pub fn is_replaying(&self) -> bool {
        self.world.motion.step.is_replay
    }

    /// As [`set_location`](Self::set_location), but every machine draws the actor there at once, with nothing in
    /// between, and [`rewind`](Self::rewind) goes back no further.
    pub fn teleport(&mut self, location: Vector) {
        self.set_location(location);
        if self.has_authority() {
            let extra = self.world.slots[self.index].extra_mut();
            extra.teleports = (extra.teleports + 1) % crate::state::builtin::Status::TELEPORTS;
            extra.lead = Vector::ZERO;
            self.force_net_update();
        }
        if !self.is_replaying() {
            self.world.ease_from(self.index, None);
        }
    }
}
