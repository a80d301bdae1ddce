//! What a class asks for.

use std::any::{Any, TypeId};
use std::fmt;
use std::time::Duration;

use crate::actor::AnyActor;
use crate::class::{Class, Flags, Hook};
use crate::error::Reject;
use crate::math::Vector;
use crate::motion::{Claim, Samples};
use crate::world::{SlotIndex, World};

/// The names of the two calls that a predicted class gains. No method can have them.
pub(crate) const MOVES: &str = "(moves)";
/// The one that goes to the client.
pub const CORRECTION: &str = "(correction)";

/// How a simulated proxy is drawn between updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    /// Ahead of the last update by its velocity, easing over to each new one.
    Extrapolate,
    /// Between two updates, a little in the past.
    Interpolate,
}

/// Gives one `#[replicated(interpolate)]` field to [`Samples::add`], whatever its type.
type Sampler = dyn Fn(&dyn Any, &mut Samples<'_>) + Sync;

type Validator = fn(&mut World, SlotIndex, &Claim) -> Result<(), Reject>;

#[derive(Clone, Default)]
pub(crate) struct MotionSpec {
    pub smoothing: Option<Smoothing>,
    /// The seconds for which a server remembers where its actors were.
    pub lag_compensation: Option<f32>,
    /// For a `platform`, how near to it a pawn has to be to touch it.
    pub platform: Option<f32>,
    pub predictor: Option<Predictor>,
    /// How fast a `client_moved` actor may go, and the game's own check of its claims.
    pub speed_limit: f32,
    pub validator: Option<Validator>,
    pub interpolated: Vec<Hook<Sampler>>,
}

impl MotionSpec {
    /// Whether a client keeps more for each copy than the time of its last movement.
    #[inline]
    pub fn is_smoothed(&self) -> bool {
        self.smoothing.is_some() || self.predictor.is_some() || !self.interpolated.is_empty()
    }
}

impl fmt::Debug for MotionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MotionSpec").field("smoothing", &self.smoothing).finish_non_exhaustive()
    }
}

/// A class's [`Predict`](crate::Predict), with its types erased.
#[derive(Clone, Copy)]
pub(crate) struct Predictor {
    pub class: TypeId,
    pub run_moves: fn(&mut World, SlotIndex, Duration),
    /// Makes a client's move at the end of each frame, if the class is `client_moved`.
    pub claim: Option<fn(&mut World, SlotIndex)>,
    pub save: fn(&'static Class, &dyn AnyActor) -> Box<dyn Any>,
    pub restore: fn(&'static Class, &mut dyn AnyActor, Box<dyn Any>),
}

/// The seconds by which a class's updates are further apart than the default's.
pub fn update_period(class: &Class) -> f64 {
    (1.0 / f64::from(class.defaults.update_frequency()) - 0.01).clamp(0.0, 1.0)
}

/// Whether a copy that was sent this velocity goes on changing with no updates: it flies on, or its life runs out.
pub fn changes_with_age(class: &Class, velocity: Vector) -> bool {
    class.defaults.life_span.is_some()
        || !class.defaults.flags().has(Flags::REPLICATE_MOVEMENT) && velocity != Vector::ZERO
}
