//! The QUIC transport, over real sockets on loopback.

#![expect(clippy::disallowed_methods, reason = "real sockets run on real time")]

mod certificates;
mod closing;
mod connecting;
mod floods;
mod forwarder;
mod identity;
mod links;
mod processes;
mod restarts;
mod settings;
mod support;
mod ticker;
#[cfg(feature = "web")]
mod web;
