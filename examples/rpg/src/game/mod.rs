//! The game's rules. Nothing here knows of sockets, bots or the terminal.

mod classes;
mod components;
mod hero;
mod items;
mod party;
mod places;
mod trade;

pub use components::{Health, Purse};
pub use hero::{Hero, Outcome};
pub use items::Item;
pub use party::{PARTY, Player, classes, found_town, server_config};
pub use places::{Chest, Monster, TOWN, Zone};
