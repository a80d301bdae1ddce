//! Crazy Eights, with hidden hands, a lobby and reconnects. `docs/examples.md` says how to play it and how to read it.

pub mod card;
pub mod command;
pub mod door;
pub mod identity;
pub mod player;
pub mod round;
pub mod screen;
pub mod seats;
pub mod table;
pub mod view;

use replicate_runtime::Classes;

/// The actors that the server and its clients share.
pub fn classes() -> Classes {
    Classes::new().with::<table::Table>().with::<player::Player>()
}
