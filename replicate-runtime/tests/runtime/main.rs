//! The runtime, tested through its public API on the simulated network.

mod degraded;
mod small_game;
