//! How a step is run, so that both sides get the same result.

use std::any::TypeId;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::platforms::{Sight, read_sights};
use super::spawns::{Cause, because};
use crate::class::Actor;
use crate::context::Context;
use crate::id::{ActorId, ActorRef};
use crate::math::{Rotator, Vector};
use crate::motion::{Footing, LONGEST_STEP, Movement, ViewTime};
use crate::problem::ProblemKind;
use crate::reply::Ticket;
use crate::wire::{BitBuf, BitReader, DecodeError, Decoder, Encoder, NetValue, Quantising, Unrounded, ValueLimits};
use crate::world::{SlotIndex, World};

/// A longer frame counts as this long.
pub(super) const LONGEST_FRAME: f32 = 0.25;
/// A predicted location is rounded to this share of its class's precision, and a velocity has this many bits cut from
/// it. That is fine enough for the shortest step, and hides that two machines' `sin` can differ in the last bit.
const LOCATION_GRAIN: f64 = 1.0 / 4096.0;
const VELOCITY_GRAIN_BITS: u32 = 6;

/// What prediction runs for a class: the game's own step, or the one that follows a client's claims.
pub trait Stepper {
    type Actor: Actor;
    type Input: NetValue + Default;
    type State: NetValue;
    /// What makes a client's move, if its game moves the actor outside the step.
    const CLAIM: Option<fn(&mut World, SlotIndex)> = None;

    fn step(actor: &mut Self::Actor, cx: &mut Context<'_, Self::Actor>, input: &Self::Input, dt: f32);
    fn save(actor: &Self::Actor, cx: &Context<'_, Self::Actor>) -> Self::State;
    fn restore(actor: &mut Self::Actor, cx: &mut Context<'_, Self::Actor>, state: Self::State);

    /// Runs on the server before a client's input does.
    fn check(_: &mut World, _: SlotIndex, _: &Self::Input) {}
    /// Runs whenever the movement has been rounded, before the state is digested.
    fn note_settled(_: &mut Context<'_, Self::Actor>) {}
}

pub(super) fn drive<S: Stepper>(
    actor: &mut S::Actor,
    cx: &mut Context<'_, S::Actor>,
    input: &S::Input,
    dt: f32,
    bits: &mut BitBuf,
) -> Result<(), String> {
    if !is_predicted_as::<S>(cx) {
        return Err("the class is not `#[actor(predicted)]`, or one that extends it has a step of its own".into());
    }
    let limits = cx.world().limits;
    write(input, &limits, bits).map_err(|error| error.to_string())?;
    if !cx.has_authority() && S::CLAIM.is_none() {
        cx.world().write_sights(cx.index(), bits);
    }
    let (input, sights) = read_input::<S>(bits.reader(), &limits).map_err(|error| error.to_string())?;
    if cx.has_authority() {
        run_for::<S>(actor, cx, &input, dt);
        return Ok(());
    }
    if note_movement(cx) && S::CLAIM.is_none() {
        let detail = "code outside `step` has set the location, rotation or velocity here; put that in the input";
        cx.world_mut().problems.report(ProblemKind::ProxyWrite, (S::Actor::__NAME, "drive"), None, detail);
    }
    let (index, view, now) = (cx.index(), cx.world().view_time(), cx.world().now);
    for made in cx.world_mut().prediction(index).split_frame(now, dt, view, bits.reader()) {
        let has_room = cx.world_mut().prediction(index).has_room_for_spawns();
        let cause = if has_room { Cause::guessing(index, None) } else { Cause::unheard() };
        let Stepped { digest, ticket, .. } =
            run::<S>(actor, cx, (&input, &sights), made.seconds(), Step { view: Some(view), cause, ..Step::default() });
        let prediction = cx.world_mut().prediction(index);
        prediction.record(made, digest, bits.reader());
        ticket.into_iter().for_each(|ticket| prediction.note_spawns(made.end, ticket));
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

/// Whether this is the step that this actor's class uses.
pub(super) fn is_predicted_as<S: Stepper>(cx: &Context<'_, S::Actor>) -> bool {
    let predictor = cx.slot().class.defaults.motion.predictor;
    predictor.is_some_and(|predictor| {
        predictor.class == TypeId::of::<S::Actor>() && predictor.claim.is_some() == S::CLAIM.is_some()
    })
}

/// About the step that is running.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub view: Option<ViewTime>,
    /// The seconds for which its input has waited on the server.
    pub waited: f64,
    pub is_replay: bool,
    pub cause: Cause,
}

/// What a step has come to.
pub(super) struct Stepped {
    /// That of the state after it.
    pub digest: u32,
    /// How far the actor has gone by itself.
    pub stride: Vector,
    /// What its predicted spawns are under.
    pub ticket: Option<Ticket>,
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
pub(crate) type Whole<S> = ([f32; 3], [f32; 3], [i32; 3], Option<(ActorRef, [f32; 3], i32)>, Unrounded<S>);

fn write(value: &impl NetValue, limits: &ValueLimits, bits: &mut BitBuf) -> Result<(), DecodeError> {
    let mut flaws = limits.flaws();
    bits.clear();
    value.__write(&Quantising::EXACT, &mut Encoder::new(bits, &mut flaws, limits.depth));
    flaws.error.or(flaws.not_finite.then_some(DecodeError::NotFinite)).map_or(Ok(()), Err)
}

/// Reads an input and its platforms as the server would, wherever this is.
pub(super) fn read_input<S: Stepper>(
    bits: BitReader<'_>,
    limits: &ValueLimits,
) -> Result<(S::Input, Vec<Sight>), DecodeError> {
    let mut guard = limits.client_guard(limits.server_call_bytes);
    let mut decoder = Decoder::new(bits, &mut guard);
    let input = NetValue::__read(&Quantising::EXACT, &mut decoder)?;
    decoder.check().map(|()| (input, read_sights(*decoder.bits())))
}

/// Runs one step, with the platforms where its player saw them.
pub(super) fn run<S: Stepper>(
    actor: &mut S::Actor,
    cx: &mut Context<'_, S::Actor>,
    (input, sights): (&S::Input, &[Sight]),
    dt: f32,
    step: Step,
) -> Stepped {
    if let Some(parent) = cx.world().slots.get(cx.slot().extra().parent).filter(|_| !cx.has_authority()) {
        cx.set_location(parent.location + parent.rotation.rotate(cx.attachment_offset()));
    }
    let (index, is_server, world) = (cx.index(), cx.has_authority(), cx.world_mut());
    let outer = mem::replace(&mut world.motion.step, step);
    let mut sights = match step.view {
        Some(view) if is_server && S::CLAIM.is_none() && !world.motion.platforms.is_empty() => {
            world.check_sights(index, view, sights)
        }
        _ if is_server => Vec::new(),
        _ => sights.to_vec(),
    };
    world.swap_sights(&mut sights);
    ride(world, index);
    let from = cx.location();
    let outcome = catch_unwind(AssertUnwindSafe(|| because(cx, step.cause, |cx| S::step(actor, cx, input, dt))));
    let (stride, world) = (cx.location() - from, cx.world_mut());
    world.swap_sights(&mut sights);
    world.motion.step = outer;
    let ticket = outcome.unwrap_or_else(|panic| resume_unwind(panic));
    let digest = settle::<S>(actor, cx);
    if is_server {
        ride(cx.world_mut(), index);
    }
    Stepped { digest, stride, ticket }
}

/// Puts an actor where its base is now.
fn ride(world: &mut World, index: SlotIndex) {
    if let Some(location) = world.follow_base(index) {
        world.set_location(index, location);
    }
}

/// Runs as many equal steps as a span of time needs.
pub(super) fn run_for<S: Stepper>(
    actor: &mut S::Actor,
    cx: &mut Context<'_, S::Actor>,
    input: &S::Input,
    seconds: f32,
) {
    let count = (seconds / LONGEST_STEP).ceil();
    for _ in 0..count as u32 {
        run::<S>(actor, cx, (input, &[]), seconds / count, Step::default());
    }
}

/// Rounds the movement, and returns the digest of all that a step may change.
pub(super) fn settle<S: Stepper>(actor: &mut S::Actor, cx: &mut Context<'_, S::Actor>) -> u32 {
    let grain = cx.slot().class.layout.movement.location_step() * LOCATION_GRAIN;
    // Adding zero turns a negative zero, whose bits differ, into the other.
    let round = |component: f32| ((f64::from(component) / grain).round() * grain) as f32 + 0.0;
    let shorten = |component: f32| {
        f32::from_bits(
            component.to_bits().wrapping_add(1 << (VELOCITY_GRAIN_BITS - 1)) & u32::MAX << VELOCITY_GRAIN_BITS,
        )
    };
    // A client has a parent or a base from the past, so only the place on it counts.
    let (index, footing) = (cx.index(), cx.world().base_of(cx.slot()).map(|_| cx.slot().extra().footing));
    let location = match footing {
        _ if cx.attached_to().is_some() => [0.0; 3],
        Some(footing) => footing.offset.to_array().map(round),
        None => cx.location().to_array().map(round),
    };
    if footing.is_some() {
        cx.world_mut().slots[index].extra.get_mut().footing.offset = location.into();
    } else if cx.attached_to().is_none() && cx.location() != location.into() {
        cx.set_location(location.into());
    }
    let velocity = cx.velocity().to_array().map(round).map(shorten);
    cx.set_velocity(velocity.into());
    S::note_settled(cx);

    let (mut bits, limits) = (mem::take(&mut cx.world_mut().motion.state_bits), cx.world().limits);
    // Both sides go on from the state as it would arrive in a correction, which a `range` may have clamped.
    let arrived = write(&Unrounded(S::save(actor, cx)), &limits, &mut bits)
        .and_then(|()| NetValue::__read(&Quantising::EXACT, &mut Decoder::new(bits.reader(), &mut limits.guard())));
    match arrived {
        Ok(Unrounded(state)) => S::restore(actor, cx, state),
        Err(error) => {
            let connection = cx.connection();
            cx.world_mut().problems.report(ProblemKind::Unsendable, (S::Actor::__NAME, "save"), connection, error);
        }
    }
    let Rotator { pitch, mut yaw, roll } = cx.rotation();
    if let Some(footing) = footing {
        yaw = yaw.wrapping_sub(footing.yaw).rem_euclid(Rotator::TURN);
        bits.write(footing.base.bits(), 64);
    }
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

pub(super) fn save<S: Stepper>(actor: &S::Actor, cx: &Context<'_, S::Actor>) -> Whole<S::State> {
    let Rotator { pitch, yaw, roll } = cx.rotation();
    let Footing { base, offset, yaw: turned } = cx.slot().extra().footing;
    let footing = (base != ActorId::NONE).then_some((base.typed(), offset.to_array(), turned));
    (cx.location().to_array(), cx.velocity().to_array(), [pitch, yaw, roll], footing, Unrounded(S::save(actor, cx)))
}

pub(super) fn restore<S: Stepper>(actor: &mut S::Actor, cx: &mut Context<'_, S::Actor>, whole: Whole<S::State>) {
    let (location, velocity, [pitch, yaw, roll], footing, Unrounded(state)) = whole;
    let index = cx.index();
    cx.world_mut().leave_base(index);
    cx.set_location(location.into());
    if let Some((base, offset, yaw)) = footing.filter(|(_, offset, _)| offset.iter().all(|part| part.is_finite())) {
        cx.world_mut().stand(index, Footing { base: ActorId::of(base), offset: offset.into(), yaw });
    }
    cx.set_velocity(velocity.into());
    cx.set_rotation(Rotator::new(pitch, yaw, roll));
    S::restore(actor, cx, state);
}

/// As [`World::update`], which would tell an engine that the actor has changed whether it has or not.
pub(super) fn lend<S: Stepper, R>(
    world: &mut World,
    index: SlotIndex,
    code: impl FnOnce(&mut S::Actor, &mut Context<'_, S::Actor>) -> R,
) -> Option<R> {
    let caster = world.slots[index].class.caster::<S::Actor>()?;
    world.lend_as(index, caster, code)
}
