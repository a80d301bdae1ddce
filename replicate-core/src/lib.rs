//! What game code is written against.

#[doc(hidden)]
pub mod serde_bridge;
