//! Turns tracked state into the bits of updates. Nothing here runs game code or knows of a connection.

mod cache;
mod encoder;
mod key;
mod subject;

pub use cache::{BULK_BITS, Entry, Lookup, UpdateCache};
pub use encoder::UpdateEncoder;
pub use key::{Dating, UpdateKey};
pub use subject::{MissedChanges, Subject};
