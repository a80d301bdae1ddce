//! Demos and the relay, which are tested with one game.

mod changed_game;
mod damage;
mod format;
mod game;
mod gameplay;
mod playing;
mod recording;
mod relay;
mod relay_builds;
mod release;
mod release_structs;
