//! The game's movement step, and how it is run so that both sides get the same result.

use std::any::TypeId;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::class::Actor;
use crate::context::Context;
use crate::error::NotRun;
use crate::math::Rotator;
use crate::motion::{LONGEST_STEP, Movement, ViewTime};
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::wire::{BitBuf, BitReader, DecodeError, Decoder, Encoder, NetValue, Quantising, Unrounded, ValueLimits};
use crate::world::World;

/// A longer frame counts as this long.
const LONGEST_FRAME: f32 = 0.25;
/// A predicted location is rounded to this share of its class's precision, and a velocity has this many bits cut from
/// it. That is fine enough for the shortest step, and hides that two machines' `sin` can differ in the last bit.
const LOCATION_GRAIN: f64 = 1.0 / 4096.0;
const VELOCITY_GRAIN_BITS: u32 = 6;

/// An actor that its player moves at once, without waiting for the server. Its struct needs `#[actor(predicted)]`.
///
/// The game writes one [`step`](Self::step), and calls [`drive`](Self::drive) each frame. The client that owns the
/// actor, while its remote role is `AutonomousProxy`, runs the step at once and sends the input. The server runs the
/// same steps. If it gets another result, the client goes back to the server's state, runs its later steps again, and
/// eases the drawn pose over 150 ms. On the authority `drive` just runs the step, so the same code moves a host's own
/// pawn and a bot.
///
/// ```
/// use replicate_core::{Classes, World, prelude::*};
///
/// #[derive(NetValue, Default)]
/// struct Keys {
///     walk: Vector,
///     jump: bool,
/// }
///
/// #[derive(Actor, Default)]
/// #[actor(kind = pawn, predicted, smoothing = interpolate)]
/// struct Hero {
///     #[replicated]
///     jumps: u32,
///     held_jump: bool,
/// }
///
/// impl Predict for Hero {
///     type Input = Keys;
///     type State = (u32, bool);
///
///     fn step(&mut self, cx: &mut Context<Self>, keys: &Keys, dt: f32) {
///         // The input is the client's word, so the step limits it.
///         cx.set_velocity(keys.walk.normalize_or_zero() * 5.0);
///         cx.set_location(cx.location() + cx.velocity() * dt);
///
///         // An input says what is held. The state tells when that began.
///         if keys.jump && !self.held_jump {
///             self.jumps += 1;
///             if !cx.is_replaying() {
///                 cx.emit("hop");
///             }
///         }
///         self.held_jump = keys.jump;
///     }
///
///     fn save(&self) -> (u32, bool) {
///         (self.jumps, self.held_jump)
///     }
///
///     fn restore(&mut self, state: (u32, bool)) {
///         (self.jumps, self.held_jump) = state;
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Hero>())?;
/// let hero = world.spawn(Hero::default(), SpawnParams::default());
/// let keys = Keys { walk: Vector::new(1.0, 0.0, 0.0), jump: true };
/// world.update(hero, |hero, cx| hero.drive(cx, keys, 0.2))??;
/// assert_eq!((world.get(hero)?.jumps, world.info(hero)?.location().x), (1, 1.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # What the server allows
/// It runs each move once, in order, at the pace at which they were made. Moves that never arrive are skipped. It
/// corrects a client reliably and at most about ten times a second, and sends it no other movement.
///
/// | The client | The server |
/// |---|---|
/// | sends more time than passes | runs no more than has passed, plus 0.1% for drift, and drops the rest |
/// | falls behind, then catches up | lets it catch up half a second at most |
/// | goes silent, or sends under 75% of the time | steps for it with the default input, within a second |
/// | sends a NaN | steps with the default input, and reports a [`Problem`](crate::Problem) |
/// | sends over 100 kB or 390 messages a second for one actor | drops the excess, and reports it |
///
/// Moves do not count toward the connection's limits on calls.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is `predicted`, but has no movement step",
    label = "needs `impl Predict for {Self}`",
    note = "a class inherits its base's prediction without `predicted`"
)]
pub trait Predict: Actor {
    /// What the player is doing: the keys that are down, the aim. A step gets it rounded as it travels. The server
    /// steps with the default for a client that has gone silent.
    type Input: NetValue + Default;

    /// What `step` changes besides the location, rotation and velocity: stamina, a jump's timer. It may be `()`.
    /// It travels exactly, whatever its `precision`, so that the shortest step still counts.
    ///
    /// Its fields may be `#[replicated]` too. Others are sent them as usual, and the owner keeps what it has predicted
    /// until a correction says otherwise.
    type State: NetValue;

    /// Moves the actor by one input that lasts `dt` seconds, at most a twentieth.
    ///
    /// It runs on both sides, and again after a correction, so its result should depend on the input, the state and
    /// what does not move. Put effects under `!cx.is_replaying()`, and damage under `cx.has_authority()`. While the
    /// actor is attached its steps still run, and its location is left to its parent.
    fn step(&mut self, cx: &mut Context<'_, Self>, input: &Self::Input, dt: f32);

    /// The state as it is now.
    fn save(&self) -> Self::State;

    /// Takes a state that `save` gave, here or on the server.
    fn restore(&mut self, state: Self::State);

    /// Moves the actor by this frame's input, now. On a client it also sends the input. Call it once a frame for each
    /// actor that a player or bot at this machine controls, in any net mode.
    ///
    /// A long frame is split into several steps with the same input, and counts as a quarter of a second at most. On a
    /// client, frames of under a millisecond share a step while their input stays the same.
    ///
    /// If other code on a client has moved or turned the actor, the server will undo that, so it is reported as a
    /// [`Problem`](crate::Problem). Aim belongs in the input.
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
        let mut bits = mem::take(&mut cx.world_mut().motion.input_bits);
        let outcome = drive(self, cx, &input, if dt > 0.0 { dt.min(LONGEST_FRAME) } else { 0.0 }, &mut bits);
        cx.world_mut().motion.input_bits = bits;
        outcome.map_err(|cause| {
            let connection = cx.connection();
            cx.world_mut().problems.report(ProblemKind::CallRejected, (Self::__NAME, "drive"), connection, cause);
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
    let limits = cx.world().limits;
    write(input, &limits, bits).map_err(|error| error.to_string())?;
    let input = read_input::<T>(bits.reader(), &limits).map_err(|error| error.to_string())?;
    if cx.has_authority() {
        run_for(actor, cx, &input, dt);
        return Ok(());
    }
    if note_movement(cx) {
        let detail = "code outside `step` has set the location, rotation or velocity here; put that in the input";
        cx.world_mut().problems.report(ProblemKind::ProxyWrite, (T::__NAME, "drive"), None, detail);
    }
    let (index, view, now) = (cx.index(), cx.world().view_time(), cx.world().now);
    for made in cx.world_mut().prediction(index).split_frame(now, dt, view, bits.reader()) {
        let digest = run(actor, cx, &input, made.seconds(), Step { view: Some(view), ..Step::default() });
        cx.world_mut().prediction(index).record(made, digest, bits.reader());
        cx.world_mut().motion.moves_end = cx.world().motion.moves_end.max(made.end);
    }
    note_movement(cx);
    Ok(())
}

/// Keeps a predicted copy's movement. Returns whether it has changed since the last time.
pub(super) fn note_movement<T>(cx: &mut Context<'_, T>) -> bool {
    let now = Movement { pose: cx.slot().into(), velocity: cx.velocity() };
    let index = cx.index();
    cx.world_mut().prediction(index).replace_movement(now).is_some_and(|last| last != now)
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

impl World {
    pub(crate) fn is_replaying(&self) -> bool {
        self.motion.step.is_replay
    }

    pub(crate) fn step_view_time(&self) -> ViewTime {
        self.motion.step.view.unwrap_or_else(|| self.view_time())
    }
}

/// All that a step may change, exactly.
pub(crate) type Whole<S> = ([f32; 3], [f32; 3], [i32; 3], Unrounded<S>);

fn write(value: &impl NetValue, limits: &ValueLimits, bits: &mut BitBuf) -> Result<(), DecodeError> {
    let mut flaws = limits.flaws();
    bits.clear();
    value.__write(&Quantising::EXACT, &mut Encoder::new(bits, &mut flaws, limits.depth));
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
    if let Some(parent) = cx.world().slots.get(cx.slot().extra().parent).filter(|_| !cx.has_authority()) {
        cx.set_location(parent.location + parent.rotation.rotate(cx.attachment_offset()));
    }
    let outer = mem::replace(&mut cx.world_mut().motion.step, step);
    let outcome = catch_unwind(AssertUnwindSafe(|| actor.step(cx, input, dt)));
    cx.world_mut().motion.step = outer;
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
    settle(actor, cx)
}

/// Runs as many equal steps as a span of time needs.
pub(super) fn run_for<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, input: &T::Input, seconds: f32) {
    let count = (seconds / LONGEST_STEP).ceil();
    for _ in 0..count as u32 {
        run(actor, cx, input, seconds / count, Step::default());
    }
}

/// Rounds the movement, and returns the digest of all that a step may change.
pub(super) fn settle<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>) -> u32 {
    let grain = cx.slot().class.layout.movement.location_step() * LOCATION_GRAIN;
    // Adding zero turns a negative zero, whose bits differ, into the other.
    let round = |component: f32| ((f64::from(component) / grain).round() * grain) as f32 + 0.0;
    let shorten = |component: f32| {
        f32::from_bits(
            component.to_bits().wrapping_add(1 << (VELOCITY_GRAIN_BITS - 1)) & u32::MAX << VELOCITY_GRAIN_BITS,
        )
    };
    // An attached actor is where its parent puts it, and a client has that from the past.
    let is_free = cx.attached_to().is_none();
    let location = if is_free { cx.location().to_array().map(round) } else { [0.0; 3] };
    if is_free && cx.location() != location.into() {
        cx.set_location(location.into());
    }
    let velocity = cx.velocity().to_array().map(round).map(shorten);
    cx.set_velocity(velocity.into());

    let (mut bits, limits) = (mem::take(&mut cx.world_mut().motion.state_bits), cx.world().limits);
    // Both sides go on from the state as it would arrive in a correction, which a `range` may have clamped.
    let arrived = write(&Unrounded(actor.save()), &limits, &mut bits)
        .and_then(|()| NetValue::__read(&Quantising::EXACT, &mut Decoder::new(bits.reader(), &mut limits.guard())));
    match arrived {
        Ok(Unrounded(state)) => actor.restore(state),
        Err(error) => {
            let connection = cx.connection();
            cx.world_mut().problems.report(ProblemKind::Unsendable, (T::__NAME, "save"), connection, error);
        }
    }
    let Rotator { pitch, yaw, roll } = cx.rotation();
    let floats = location.into_iter().chain(velocity).map(f32::to_bits);
    floats.chain([pitch, yaw, roll].map(i32::cast_unsigned)).for_each(|word| bits.write(word.into(), 32));
    let digest = digest(bits.reader());
    cx.world_mut().motion.state_bits = bits;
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
    (cx.location().to_array(), cx.velocity().to_array(), [pitch, yaw, roll], Unrounded(actor.save()))
}

pub(super) fn restore<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, whole: Whole<T::State>) {
    let (location, velocity, [pitch, yaw, roll], Unrounded(state)) = whole;
    cx.set_location(location.into());
    cx.set_velocity(velocity.into());
    cx.set_rotation(Rotator::new(pitch, yaw, roll));
    actor.restore(state);
}
