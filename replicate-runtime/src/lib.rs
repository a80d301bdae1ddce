//! Unreal-style network replication for Rust games.

#[cfg(feature = "quic")]
pub mod quic;
pub mod transport;
