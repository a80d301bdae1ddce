//! The former home of these.

pub use crate::world::{Outbox, OutgoingCall, Target};
