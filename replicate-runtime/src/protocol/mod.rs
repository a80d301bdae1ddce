//! What server and client say to each other, bit by bit. Each writer sits beside its reader.

pub mod calls;
mod channel;
pub mod control;
pub mod delta;
pub mod list;
pub mod message;
pub mod replies;
pub mod section;
pub mod update;

pub use channel::{ChannelId, Row};
