//! Unreal-style network replication for Rust games.

pub mod transport;
