//! The targets' bodies live with the tests, which run each on seeded inputs.

#[path = "../../replicate-runtime/tests/safety/harness/mod.rs"]
pub mod harness;
