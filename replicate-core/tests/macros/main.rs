//! The macros, as a crate that depends on the core alone uses them.

mod game;
