//! The yard: heroes collect coins and shove crates, and go on to the other yard when the last coin is gone.
//!
//! `actors` knows nothing of entities. `rules` is the authority's systems, and needs no window.

mod actors;
mod rules;

pub use actors::{Chime, Coin, Crate, HALF_SIZE, Hero, Player, classes, client_config, server_config};
pub use rules::{Coins, plugin};
