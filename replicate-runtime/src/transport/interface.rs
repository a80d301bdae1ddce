//! The trait, and what passes through it.

use std::error::Error;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use replicate_core::Printable;

use crate::limits::Limits;

/// No packet given to [`Transport::send`] is longer than this.
pub const MAX_PACKET_BYTES: usize = 1150;

/// No farewell given to [`Transport::close`] is longer than this.
pub const MAX_FAREWELL_BYTES: usize = 900;

/// A packet that a client's transport may send while its game cannot tick, as in a hidden tab. The server then keeps the
/// connection and holds its news back. It sends this packet each second, for the transport to answer.
pub const STILL_HERE: &[u8] = &[0];

/// Carries datagrams between a server and its clients. A client's transport has one peer.
///
/// Packets may be lost, repeated and reordered, but not altered or forged: encryption and authentication are the
/// transport's job. It should neither resend nor queue for long, because the protocol above it does its own resending
/// and congestion control. No method but the last may block. One that wraps another must pass every method on.
///
/// This one joins a server and a client in the same program:
///
/// ```
/// use replicate_runtime::transport::{PeerId, Transport, TransportEvent};
/// use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig};
/// use std::{collections::VecDeque, sync::Arc, sync::Mutex, time::Duration};
///
/// type Queue = Arc<Mutex<VecDeque<Vec<u8>>>>;
/// struct Local { incoming: Queue, outgoing: Queue, is_new: bool, packet: Vec<u8> }
///
/// impl Transport for Local {
///     fn poll(&mut self) -> Option<TransportEvent<'_>> {
///         if std::mem::take(&mut self.is_new) {
///             return Some(TransportEvent::Connected(PeerId(0), None));
///         }
///         self.packet = self.incoming.lock().unwrap().pop_front()?;
///         Some(TransportEvent::Packet(PeerId(0), &self.packet))
///     }
///     fn send(&mut self, _: PeerId, packet: &[u8]) {
///         self.outgoing.lock().unwrap().push_back(packet.to_vec());
///     }
///     fn close(&mut self, _: PeerId, _farewell: &[u8]) {} // the other side will time out
/// }
///
/// let (up, down) = (Queue::default(), Queue::default());
/// let end = |from: &Queue, to: &Queue| Local { incoming: from.clone(), outgoing: to.clone(), is_new: true, packet: vec![] };
/// let mut server = Server::new(Classes::new(), ServerConfig::default(), end(&up, &down))?;
/// let mut client = Client::new(Classes::new(), ClientConfig::default(), end(&down, &up))?;
/// while !client.is_connected() {
///     server.tick(Duration::from_millis(10));
///     client.tick(Duration::from_millis(10));
/// }
/// # Ok::<(), replicate_runtime::ClassError>(())
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Called once, before the first poll, by the server or client that takes the transport.
    fn configure(&mut self, _settings: TransportSettings) {}

    /// Takes the next thing that has happened. Each tick calls this until it returns `None`, so a flood must not keep
    /// it from doing so.
    fn poll(&mut self) -> Option<TransportEvent<'_>>;

    /// Sends one packet, or drops it if the peer is gone or has no room.
    fn send(&mut self, peer: PeerId, packet: &[u8]);

    /// Marks the end of a tick's sends, for a transport that batches them.
    fn flush(&mut self) {}

    /// Ends a connection, and tries to deliver `farewell`, which is UTF-8, as the other side's [`TransportEvent::Closed`].
    fn close(&mut self, peer: PeerId, farewell: &[u8]);

    /// On a client, gives up its connection, if it has one, and starts another to the same server, which is reported as the
    /// first was. Returns false if it cannot, and the client then does not rejoin.
    fn reconnect(&mut self) -> bool {
        false
    }

    /// Blocks, for a second at most, until the farewells so far have gone out and the program can exit.
    fn wait_for_farewells(&mut self) {}
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn configure(&mut self, settings: TransportSettings) {
        (**self).configure(settings);
    }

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

    fn reconnect(&mut self) -> bool {
        (**self).reconnect()
    }

    fn wait_for_farewells(&mut self) {
        (**self).wait_for_farewells();
    }
}

/// What a server's or client's [`Limits`] ask of its transport, so that nothing has to be set twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransportSettings {
    /// The silence after which a connection may be ended.
    pub idle_timeout: Duration,
    /// The connections that a server may hold at once, counting those that it has yet to admit.
    pub connections: usize,
    /// The bytes a second that a server has a use for from one client.
    pub upstream_bytes_per_second: u32,
}

impl TransportSettings {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            idle_timeout: limits.silence,
            connections: 2 * limits.connections,
            // Reliable and unreliable calls each have the rate, and moves, headers and resending come on top.
            upstream_bytes_per_second: limits.call_bytes_per_second.saturating_mul(4),
        }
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
