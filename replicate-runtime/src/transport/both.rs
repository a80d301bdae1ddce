//! Two transports as one.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use super::interface::{PeerId, Transport, TransportEvent, TransportSettings};

/// Lets one server take clients over two transports, such as QUIC and Steam's. Nest it for more.
///
/// All clients share the server's limits, approval and statistics.
///
/// ```
/// use replicate_runtime::sim::{Link, Network};
/// use replicate_runtime::transport::Both;
/// use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig};
///
/// let ((one, first), (other, second)) = (Network::new(1), Network::new(2));
/// let mut server = Server::new(Classes::new(), ServerConfig::default(), Both::new(first, second))?;
/// let mut ann = Client::new(Classes::new(), ClientConfig::default(), one.connect(Link::perfect()))?;
/// let mut bob = Client::new(Classes::new(), ClientConfig::default(), other.connect(Link::perfect()))?;
/// let dt = std::time::Duration::from_millis(10);
/// for _ in 0..10 {
///     server.tick(dt);
///     ann.tick(dt);
///     bob.tick(dt);
/// }
/// assert_eq!(server.world().connections().count(), 2);
/// # Ok::<(), replicate_runtime::ClassError>(())
/// ```
#[derive(Debug)]
pub struct Both<A, B> {
    first: A,
    second: B,
    /// Whose turn it is in this run of polls. Going back to the first could prolong the run for ever.
    polled: Which,
    names: Names,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Which {
    First,
    Second,
}

/// Each transport numbers its peers as it likes, so they get new numbers here.
#[derive(Debug, Default)]
struct Names {
    /// A transport's numbers may be a stranger's choice, so these are hashed with a key.
    outer: HashMap<(Which, PeerId), PeerId>,
    inner: FxHashMap<PeerId, (Which, PeerId)>,
    so_far: u64,
}

impl Names {
    fn fresh(&mut self) -> PeerId {
        self.so_far += 1;
        PeerId(self.so_far - 1)
    }

    fn forget(&mut self, peer: PeerId) -> Option<(Which, PeerId)> {
        self.inner.remove(&peer).inspect(|inner| _ = self.outer.remove(inner))
    }

    fn translate<'a>(&mut self, which: Which, mut event: TransportEvent<'a>) -> TransportEvent<'a> {
        use TransportEvent::{Closed, Connected, Failed, Packet, TimedOut};
        let (Connected(peer, _) | Packet(peer, _) | Closed(peer, _) | TimedOut(peer) | Failed(peer, _)) = &mut event;
        let inner = (which, *peer);
        let outer = self.outer.get(&inner).copied().unwrap_or_else(|| self.fresh());
        *peer = outer;
        match event {
            Connected(..) => _ = (self.outer.insert(inner, outer), self.inner.insert(outer, inner)),
            Packet(..) => {}
            Closed(..) | TimedOut(_) | Failed(..) => _ = self.forget(outer),
        }
        event
    }
}

impl<A: Transport, B: Transport> Both<A, B> {
    /// Joins two transports that have not been polled yet.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second, polled: Which::First, names: Names::default() }
    }

    /// The two transports.
    pub fn parts(&self) -> (&A, &B) {
        (&self.first, &self.second)
    }
}

impl<A: Transport, B: Transport> Transport for Both<A, B> {
    fn configure(&mut self, settings: TransportSettings) {
        self.first.configure(settings);
        self.second.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        if self.polled == Which::First
            && let Some(event) = self.first.poll()
        {
            return Some(self.names.translate(Which::First, event));
        }
        let event = self.second.poll();
        self.polled = if event.is_some() { Which::Second } else { Which::First };
        Some(self.names.translate(Which::Second, event?))
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        match self.names.inner.get(&peer) {
            Some(&(Which::First, peer)) => self.first.send(peer, packet),
            Some(&(Which::Second, peer)) => self.second.send(peer, packet),
            None => {}
        }
    }

    fn flush(&mut self) {
        self.first.flush();
        self.second.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        match self.names.forget(peer) {
            Some((Which::First, peer)) => self.first.close(peer, farewell),
            Some((Which::Second, peer)) => self.second.close(peer, farewell),
            None => {}
        }
    }

    fn wait_for_farewells(&mut self) {
        self.first.wait_for_farewells();
        self.second.wait_for_farewells();
    }
}
