//! The server's side of play in the browser: WebTransport as a guest on QUIC's port, and HTTP and WebSocket over TCP.

mod certificates;
mod config;
mod listener;
mod origins;
mod server;
mod site;
mod web_socket;
mod web_transport;

pub use config::WebConfig;
pub use server::{PinnedAddress, WebServer};
