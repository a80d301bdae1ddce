//! What a game supplies, and the values that it steps.

use std::fmt;

use crate::id::ActorRef;
use crate::math::{Quat, Vector};
use crate::wire::{BitBuf, DecodeError, Decoder, Encoder, NetValue, Quantising, Shape, Shapes, ValueLimits};

/// The rules of a simulation in which bodies push each other, such as cars and a ball. [`Rollback`](crate::Rollback) runs
/// it, and has an example.
pub trait Simulation: Default + Send + Sync + 'static {
    /// What a player is holding.
    type Input: NetValue + Clone + Default + PartialEq;

    /// All that there is to know of one body. After each step it is rounded as it travels, on every machine, so all go on
    /// from the same numbers.
    type Body: NetValue + Clone + PartialEq;

    /// Steps in a second.
    const RATE: u32 = 60;

    /// The most steps that one tick runs to move on, and again to replay. A longer replay is spread over several ticks.
    const MAX_STEPS: u32 = 24;

    /// About the most that changed bodies take for each client. Within that they are sent 30 times a second.
    const BYTES_PER_SECOND: u32 = 10_000;

    /// Moves all members on by `dt` seconds.
    ///
    /// The result must follow from `members` alone, since a replay gives nothing else back. `self` is for what never
    /// changes, and for memory to work in.
    fn step(&mut self, members: &mut [Member<Self>], dt: f32);

    /// A body's location, rotation and velocity, which its actor is given.
    fn place(body: &Self::Body) -> (Vector, Quat, Vector);

    /// Whether what a client predicted is near enough to the server's body to go on from. Two platforms may differ in the
    /// last bit of a sum, so allow a step or two of each precision.
    fn agrees(predicted: &Self::Body, actual: &Self::Body) -> bool {
        predicted == actual
    }
}

/// One actor in a [`Simulation`].
pub struct Member<S: Simulation> {
    /// Its state.
    pub body: S::Body,
    pub(super) actor: ActorRef,
    pub(super) input: Option<S::Input>,
    /// Counts the times that the game has put it somewhere, and wraps.
    pub(super) placings: u8,
}

/// How many placings can be told apart.
pub(super) const PLACINGS: u8 = 4;
const EXACT: &Quantising = &Quantising::EXACT;
const COUNTER: &Quantising = &Quantising { precision: None, range: Some((0.0, PLACINGS as f64 - 1.0)) };

impl<S: Simulation> Member<S> {
    /// One that belongs to no actor, to try a step with.
    pub fn new(body: S::Body, input: Option<S::Input>) -> Self {
        Self { body, actor: ActorRef::NONE, input, placings: 0 }
    }

    /// The actor. A client may not have it, so a step must not ask.
    pub fn actor(&self) -> ActorRef {
        self.actor
    }

    /// What is held for it in this step, if it has a [`Steering`](crate::Steering). A client may have sent anything.
    pub fn input(&self) -> Option<&S::Input> {
        self.input.as_ref()
    }
}

impl<S: Simulation> Clone for Member<S> {
    fn clone(&self) -> Self {
        Self { body: self.body.clone(), input: self.input.clone(), ..*self }
    }
}

impl<S: Simulation> PartialEq for Member<S> {
    fn eq(&self, other: &Self) -> bool {
        (self.actor, self.placings, &self.input, &self.body) == (other.actor, other.placings, &other.input, &other.body)
    }
}

impl<S: Simulation> fmt::Debug for Member<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Member").field("actor", &self.actor).finish_non_exhaustive()
    }
}

impl<S: Simulation> NetValue for Member<S> {
    fn __shape(_: &Quantising, shapes: &mut Shapes) -> Shape {
        let fields = [
            ("actor", <ActorRef>::__shape(EXACT, shapes)),
            ("placings", u8::__shape(COUNTER, shapes)),
            ("input", Option::<S::Input>::__shape(EXACT, shapes)),
            ("body", S::Body::__shape(EXACT, shapes)),
        ];
        Shape::structure("Member", fields)
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        self.actor.__write(EXACT, out);
        self.placings.__write(COUNTER, out);
        self.input.__write(EXACT, out);
        self.body.__write(EXACT, out);
    }

    fn __read(_: &Quantising, from: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let (actor, placings) = (NetValue::__read(EXACT, from)?, NetValue::__read(COUNTER, from)?);
        Ok(Self { actor, placings, input: NetValue::__read(EXACT, from)?, body: NetValue::__read(EXACT, from)? })
    }
}

/// Rounds values as they travel.
#[derive(Debug)]
pub(super) struct Rounder {
    limits: ValueLimits,
    bits: BitBuf,
    has_clamped: bool,
}

impl Rounder {
    pub fn new(limits: ValueLimits) -> Self {
        Self { limits, bits: BitBuf::default(), has_clamped: false }
    }

    /// Returns its bits. One that cannot be sent is left as it is, for the field that holds it to report.
    pub fn round<T: NetValue>(&mut self, value: &mut T) -> usize {
        let mut flaws = self.limits.flaws();
        self.bits.clear();
        value.__write(EXACT, &mut Encoder::new(&mut self.bits, &mut flaws, self.limits.depth));
        self.has_clamped |= flaws.clamped;
        if let (None, Ok(rounded)) =
            (flaws.error, T::__read(EXACT, &mut Decoder::new(self.bits.reader(), &mut self.limits.guard())))
        {
            *value = rounded;
        }
        self.bits.len()
    }

    pub fn has_clamped(&self) -> bool {
        self.has_clamped
    }
}
