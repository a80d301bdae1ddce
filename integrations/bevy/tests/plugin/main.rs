//! Headless apps on a simulated, lossy network.

mod entities;
mod moving;
mod rig;
mod sessions;
