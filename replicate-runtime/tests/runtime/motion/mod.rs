//! The server's clock, smoothing, prediction and lag compensation. `--nocapture` prints the measured figures.

mod claims;
mod clock;
mod compensation;
mod demos;
mod forged;
mod game;
mod mage;
mod predicted_state;
mod prediction;
mod seeking;
mod smoothing;
mod squads;
mod teleports;
