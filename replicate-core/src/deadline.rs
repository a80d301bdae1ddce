//! A moment that means the same on every machine.

use serde::{Deserialize, Deserializer, Serialize};

use crate::id::translation;
use crate::wire::{DecodeError, Decoder, Encoder, NetValue, Quantising, Shape, Shapes};
use crate::world::World;

/// A moment on the server's clock, to the millisecond: when a round ends, or a spell is ready again.
///
/// It is sent once, and each machine counts down to it by [`World::server_time`]. So it is right for a late joiner, in
/// a demo and through a relay. The default is over already. Its methods take a [`Context`](crate::Context) or a
/// [`World`].
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Round {
///     #[replicated]
///     ends: Deadline,
/// }
///
/// let mut world = World::new(Classes::new().with::<Round>())?;
/// let round = world.spawn(Round { ends: Deadline::after(&world, 3.0) }, SpawnParams::default());
/// world.tick(std::time::Duration::from_secs(1));
/// assert_eq!(world.get(round)?.ends.remaining(&world), 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Deadline {
    #[serde(deserialize_with = "translated")]
    millis: u64,
}

fn translated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    u64::deserialize(deserializer).map(translation::moment)
}

impl Deadline {
    /// The moment that is `seconds` from now.
    pub fn after(clock: &impl AsRef<World>, seconds: f32) -> Self {
        Self { millis: to_millis(clock.as_ref().server_time() + f64::from(seconds)) }
    }

    /// The seconds until then, or zero once it is over.
    pub fn remaining(self, clock: &impl AsRef<World>) -> f32 {
        (self.millis.saturating_sub(to_millis(clock.as_ref().server_time())) as f64 / 1e3) as f32
    }

    /// Whether it has come.
    pub fn is_over(self, clock: &impl AsRef<World>) -> bool {
        self.remaining(clock) == 0.0
    }
}

fn to_millis(seconds: f64) -> u64 {
    (seconds * 1e3).round() as u64
}

impl NetValue for Deadline {
    fn __shape(_: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::structure("Deadline", [("millis", u64::__shape(&Quantising::EXACT, shapes))])
    }

    fn __write(&self, _: &Quantising, out: &mut Encoder<'_>) {
        self.millis.__write(&Quantising::EXACT, out);
    }

    fn __read(_: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        u64::__read(&Quantising::EXACT, input).map(|millis| Self { millis: translation::moment(millis) })
    }
}
