//! The arena, a top-down team shooter: the code that its server and its clients share.
//!
//! Nothing here knows of sockets or graphics. Start at [`Player`], which is one connection's hand in the game, and
//! follow its calls to [`Pawn`].

mod bot;
mod events;
mod fixtures;
mod game;
pub mod level;
mod movement;
mod pawn;
mod player;
mod report;
mod rocket;
mod roster;
mod setup;
mod tank;
mod text;
mod weapons;

pub use bot::Bot;
pub use events::{Effect, Notice};
pub use fixtures::{Door, Ferry, Pickup, Supply};
pub use game::Game;
pub use movement::Input;
pub use pawn::{Build, Pawn};
pub use player::{Controls, Player};
pub use report::{scoreboard, standings};
pub use rocket::Rocket;
pub use roster::{PlayerInfo, Team};
pub use setup::{RelayKey, TICK_RATE, classes, client_config, playback_config, server_config};
pub use tank::Tank;
pub use weapons::{Ammo, Weapon};

use replicate_runtime::{ActorRef, World};

/// Every actor of a class, with its handle.
pub fn all<T: 'static>(world: &World) -> impl Iterator<Item = (ActorRef<T>, &T)> {
    world.actors::<T>().filter_map(|handle| Some((handle, world.get(handle).ok()?)))
}
