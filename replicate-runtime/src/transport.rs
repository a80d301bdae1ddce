//! What carries packets between machines. Implement [`Transport`] to bring Steam, WebTransport or the like.

use std::error::Error;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use replicate_core::Printable;

/// No packet given to [`Transport::send`] is longer than this.
pub const MAX_PACKET_BYTES: usize = 1150;

/// No farewell given to [`Transport::close`] is longer than this.
pub const MAX_FAREWELL_BYTES: usize = 900;

/// Carries datagrams between a server and its clients. A client's transport has one peer.
///
/// Packets may be lost, repeated and reordered, but not altered or forged: encryption and authentication are the
/// transport's job. It should neither resend nor queue for long, because the protocol above it does its own resending
/// and congestion control. No method but the last may block.
pub trait Transport: Send + Sync + 'static {
    /// Takes the next thing that has happened. Each tick calls this until it returns `None`, so a flood must not keep
    /// it from doing so.
    fn poll(&mut self) -> Option<TransportEvent<'_>>;

    /// Sends one packet, or drops it if the peer is gone or has no room.
    fn send(&mut self, peer: PeerId, packet: &[u8]);

    /// Marks the end of a tick's sends, for a transport that batches them.
    fn flush(&mut self) {}

    /// Ends a connection, and tries to deliver `farewell` as the other side's [`TransportEvent::Closed`].
    fn close(&mut self, peer: PeerId, farewell: &[u8]);

    /// Blocks, for a second at most, until the farewells so far have gone out and the program can exit.
    fn wait_for_farewells(&mut self) {}
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        (**self).poll()
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        (**self).send(peer, packet);
    }

    fn flush(&mut self) {
        (**self).flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        (**self).close(peer, farewell);
    }

    fn wait_for_farewells(&mut self) {
        (**self).wait_for_farewells();
    }
}

/// A transport's name for one connection. It is never used for another, even from the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u64);

/// What a [`Transport`] reports. For each peer: `Connected`, any number of packets, and then one of the endings,
/// unless this side closed it. A client that cannot connect reports `Failed` alone.
#[derive(Debug)]
#[non_exhaustive]
pub enum TransportEvent<'a> {
    /// A connection is ready for packets, from this address if the transport has addresses.
    Connected(PeerId, Option<SocketAddr>),
    /// A packet has arrived.
    Packet(PeerId, &'a [u8]),
    /// The other side closed the connection, with this farewell.
    Closed(PeerId, &'a [u8]),
    /// The other side has been silent for too long.
    TimedOut(PeerId),
    /// The connection broke or could not be made, for this cause.
    Failed(PeerId, TransportError),
}

/// Why a transport could not connect, or broke. Two are equal if their messages are, and `Display` escapes control
/// characters.
#[derive(Clone, Debug)]
pub struct TransportError(Arc<dyn Error + Send + Sync>);

impl TransportError {
    /// From a transport's own error, or a message.
    pub fn new(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(cause.into().into())
    }

    /// The transport's own error, if it is an `E`. A QUIC client that could not connect has a `quic::ConnectError`.
    pub fn downcast_ref<E: Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.0.to_string()).fmt(f)
    }
}

impl Error for TransportError {}

impl PartialEq for TransportError {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl Eq for TransportError {}
