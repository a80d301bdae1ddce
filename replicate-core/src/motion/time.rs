//! Moments on the two timelines that machines share. A moment of a machine's own is a `Duration`.

use std::ops::{Add, Sub};

use crate::wire::{DecodeError, Decoder, Encoder, NetValue, Quantising, Shape, Shapes};

/// A moment on the server's clock, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct ServerTime(pub f64);

impl ServerTime {
    pub fn from_millis(millis: u64) -> Self {
        Self(millis as f64 / 1e3)
    }

    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl Sub for ServerTime {
    type Output = f64;
    fn sub(self, earlier: Self) -> f64 {
        self.0 - earlier.0
    }
}

impl Sub<f64> for ServerTime {
    type Output = Self;
    fn sub(self, seconds: f64) -> Self {
        Self(self.0 - seconds)
    }
}

/// A moment on a client's timeline of moves, which is the sum of their durations, in tenths of a millisecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoveTime(u64);

impl MoveTime {
    /// The units in a second.
    pub const SECOND: u32 = 10_000;

    /// No timeline gets to the limit. One that is said to is cut there, so that sums cannot overflow.
    pub fn new(units: u64) -> Self {
        Self(units.min(1 << 60))
    }

    pub fn units(self) -> u64 {
        self.0
    }
}

impl Add<u32> for MoveTime {
    type Output = Self;
    fn add(self, units: u32) -> Self {
        Self(self.0 + u64::from(units))
    }
}

/// The moment of the game that a machine was drawing.
///
/// A client draws other actors a little in the past. It sends its view time with a shot, and the server gives that to
/// [`Context::rewind`](crate::Context::rewind) to test the shot against what the player saw. In a
/// [`step`](crate::Predict::step) it travels with the input by itself; a call takes it as an argument:
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// #[actor(lag_compensation = 0.5)]
/// struct Pawn {
///     wounds: u8,
/// }
///
/// #[actor]
/// impl Pawn {
///     #[rpc(server, reliable)]
///     fn fire(&mut self, cx: &mut Context<Self>, target: ActorRef<Pawn>, aim: Vector, view: ViewTime) {
///         if cx.rewind(view).location(target).is_ok_and(|seen| seen.distance(aim) < 0.5) {
///             cx.defer(target, |target, _| target.wounds += 1);
///         }
///     }
/// }
///
/// # let mut world = World::new(Classes::new().with::<Pawn>())?;
/// # let [me, target] = [(); 2].map(|()| world.spawn(Pawn::default(), SpawnParams::default()));
/// let aim = world.info(target)?.drawn_location();
/// world.update(me, |me, cx| me.fire(cx, target, aim, cx.view_time()))?;
/// # assert_eq!(world.get(target)?.wounds, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewTime {
    /// The server's milliseconds, at which extrapolated actors were drawn.
    pub(crate) millis: u64,
    /// The milliseconds before that, at which interpolated ones were.
    pub(crate) delay: u8,
}

impl NetValue for ViewTime {
    fn __shape(_: &Quantising, shapes: &mut Shapes) -> Shape {
        let exact = &Quantising::EXACT;
        Shape::structure("ViewTime", [("millis", u64::__shape(exact, shapes)), ("delay", u8::__shape(exact, shapes))])
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        (self.millis, self.delay).__write(&Quantising::EXACT, out);
    }

    fn __read(_: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        NetValue::__read(&Quantising::EXACT, input).map(|(millis, delay)| Self { millis, delay })
    }
}
