//! Picks the updates that fit in each connection's budget, and writes its packets.
//!
//! Sending reads [`Shared`] state and changes one connection. Neither leads to the world or the geometry, so it runs no game
//! code, and any number of threads can send at once.

mod crew;
mod picker;
mod ranking;
mod ready;
mod shared;
mod worker;

pub use crew::Crew;
pub use shared::Shared;
