//! How a second protocol shares a server's port, as WebTransport does.

#![cfg_attr(not(feature = "web"), expect(dead_code, reason = "the only guest is behind that feature"))]

use std::fmt::Debug;
use std::sync::Arc;

use bytes::Bytes;
use quinn_proto::{Connection, StreamEvent, TransportConfig};
use rustls::sign::CertifiedKey;

pub(super) trait Guest: Debug + Send + Sync {
    /// What its clients ask for in the TLS handshake.
    fn protocol(&self) -> &'static [u8];

    /// Allows the streams that it needs.
    fn tune(&self, config: &mut TransportConfig);

    fn certificate(&self) -> Option<Arc<CertifiedKey>>;

    /// Takes a connection whose TLS handshake has just finished.
    fn greet(self: Arc<Self>, quic: &mut Connection) -> Box<dyn Session>;
}

/// What a guest does on one connection's streams, before and after the game's packets.
pub(super) trait Session: Send {
    /// What each datagram has before its packet.
    fn prefix(&self) -> &'static [u8];

    fn advance(&mut self, quic: &mut Connection, event: StreamEvent) -> Option<Progress>;

    fn say_farewell(&mut self, quic: &mut Connection, farewell: &[u8]);
}

pub(super) enum Progress {
    Ready,
    /// The client may not join, or has broken the protocol.
    Refused(&'static str),
    /// The client has gone, with this farewell.
    Left(Bytes),
    FarewellDelivered,
}
