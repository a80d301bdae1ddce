//! The runtime, tested through its public API on the simulated network.

mod small_game;
