//! The real transport: encrypted QUIC datagrams over UDP.
//!
//! A [`QuicServer`] makes its own certificate and hands out one string, `address#fingerprint`, with which a
//! [`QuicClient`] finds it and knows that it is the right one.
//!
//! ```
//! use replicate_runtime::quic::{QuicClient, QuicServer};
//!
//! let server = QuicServer::bind("127.0.0.1:0")?;
//! let client = QuicClient::start(server.join_string())?;
//!
//! let farewells = client.farewells();
//! drop(client);
//! farewells.wait_blocking();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Sockets are served by a few background threads that all transports share. So everything here works the same in
//! any async runtime or in none, and connections stay alive while the game's thread loads a map.

#![expect(clippy::disallowed_methods, reason = "the transport is where real time enters")]

// The game's side.
mod client;
mod config;
mod error;
mod farewells;
mod handle;
mod server;
mod ticker;

// Finding and trusting a server.
mod address;
mod connector;
mod fingerprint;
mod identity;
mod identity_file;
mod tls;

// The network's side, which meets the game's in `queues`.
mod background;
mod connection;
mod driver;
mod guest;
mod intake;
mod limiter;
mod queues;
mod reset;
mod socket;
mod table;
mod tuning;

#[cfg(feature = "web")]
pub(crate) mod web;

pub use client::QuicClient;
pub use config::{QuicClientConfig, QuicServerConfig};
pub use error::{BindError, ConnectError, IdentityError};
pub use farewells::Farewells;
pub use fingerprint::Fingerprint;
pub use identity::Identity;
/// The TLS library, for those who bring their own roots or crypto provider.
pub use rustls;
pub use server::QuicServer;
pub use ticker::Ticker;
pub use tls::IdentityHandle;
