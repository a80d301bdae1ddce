//! Separate spaces within one world.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One of a world's separate spaces, such as a dungeon or a match. Any number names one, and an empty one costs nothing.
///
/// Actors in different rooms may have the same coordinates, and still do not find each other. A player is sent the room
/// of their view target, what they own, and the main room's `always_relevant` actors.
///
/// | An actor | Is in |
/// |---|---|
/// | that is spawned | the [room that it is given](crate::SpawnParams::room), or else its owner's, or else that of the actor that spawns it |
/// | that is attached | its parent's room |
/// | whose owner [moves](crate::Context::set_room) or changes | its owner's new room, if it shared the old one |
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Rat;
///
/// let mut world = World::new(Classes::new().with::<Rat>())?;
/// let [cellar, attic] = [1, 2].map(|room| world.spawn(Rat, SpawnParams::default().room(room)));
/// let near = |_: &mut Rat, cx: &mut Context<Rat>| cx.within::<Rat>(cx.location(), 5.0).count();
/// assert_eq!(world.update(cellar, near)?, 1);
/// world.update(attic, |_, cx| cx.set_room(1))??;
/// assert_eq!(world.update(cellar, near)?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Room(pub u32);

impl Room {
    /// Where everything is in a game that has no other rooms: number 0, and the default.
    pub const MAIN: Self = Self(0);
}

impl From<u32> for Room {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl fmt::Display for Room {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "room {}", self.0)
    }
}
