//! Runs the real `arena-server` on loopback, as its operator would.

mod agones;
mod log;
mod metrics;
mod program;
mod stand_in;
