//! The server's clock, smoothing, prediction and lag compensation. `--nocapture` prints the measured figures.

mod claims;
mod clock;
mod compensation;
mod demos;
mod forged;
mod game;
mod mage;
mod platforms;
mod predicted_state;
mod prediction;
mod rollback;
mod seeking;
mod smoothing;
mod spawns;
mod squads;
mod teleports;
