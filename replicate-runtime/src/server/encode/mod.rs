//! Turns tracked state into the bits of updates. Nothing here runs game code or knows of a connection.

mod cache;
mod encoder;
mod subject;

pub use cache::UpdateCache;
pub use encoder::{BULK_BITS, UpdateEncoder, UpdateKey};
pub use subject::{MissedChanges, Subject};
