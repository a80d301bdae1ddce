//! Play in the browser. The manual's page "In the browser" has the steps.
//!
//! A native program has `WebServer`, which takes native players and browsers at once. A program that is built for
//! `wasm32-unknown-unknown` has `WebClient` instead, which joins over WebTransport, or else over WebSocket.

#[cfg(target_family = "wasm")]
mod client;

#[cfg(target_family = "wasm")]
pub use client::WebClient;

#[cfg(not(target_family = "wasm"))]
pub use crate::quic::web::{PinnedAddress, WebConfig, WebServer};
