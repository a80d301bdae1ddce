//! A simulation that the server and every client run together, on a shared tick.
//!
//! It is two components and needs nothing else of the network. All bodies are in one field of one actor, so an update always
//! brings a client the whole simulation at one tick, and a body that rests is never sent again.

mod shared;
mod showing;
mod simulation;
mod steering;
mod timeline;

pub use shared::Rollback;
pub use simulation::{Member, Simulation};
pub use steering::Steering;
