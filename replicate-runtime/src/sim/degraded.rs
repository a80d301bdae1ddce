//! A simulated link's faults, on top of a real transport.

#![allow(clippy::disallowed_methods, reason = "it delays real packets by real time")]

use std::collections::BTreeMap;
use std::time::Duration;
#[cfg(not(target_family = "wasm"))]
use std::time::Instant;

#[cfg(target_family = "wasm")]
use web_time::Instant;

use super::link::Link;
use super::pipe::{Payload, Pipe};
use crate::transport::{PeerId, Transport, TransportError, TransportEvent, TransportSettings};

/// Wraps a transport so that its packets suffer a [`Link`]'s faults in both directions, to try a game on a bad network.
///
/// Wrap one end only, or the faults add up. A delayed packet moves on in the first tick after its time. The
/// transport's own handshake and farewells are spared.
#[derive(Debug)]
pub struct Degraded<T> {
    transport: T,
    link: Link,
    seed: u64,
    began: Instant,
    peers: BTreeMap<PeerId, Peer>,
    /// The peer whose packets are read next, once the transport has nothing more in this tick.
    next: Option<PeerId>,
    /// The bytes of the last event.
    held: Vec<u8>,
}

#[derive(Debug)]
struct Peer {
    incoming: Pipe,
    outgoing: Pipe,
    /// It is reported after the packets that came before it.
    ending: Option<Ending>,
}

#[derive(Debug)]
enum Ending {
    Closed(Vec<u8>),
    TimedOut,
    Failed(TransportError),
}

impl<T: Transport> Degraded<T> {
    /// `seed` decides which packets are hit.
    pub fn new(transport: T, link: Link, seed: u64) -> Self {
        Self { transport, link, seed, began: Instant::now(), peers: BTreeMap::new(), next: None, held: Vec::new() }
    }

    /// Moves what has arrived into the pipes, up to an event that need not wait.
    fn take_in(&mut self, now: Duration) -> Option<TransportEvent<'static>> {
        loop {
            let (id, ending) = match self.transport.poll()? {
                TransportEvent::Connected(id, address) => {
                    let [incoming, outgoing] = Pipe::pair(self.link, self.seed, id);
                    self.peers.insert(id, Peer { incoming, outgoing, ending: None });
                    return Some(TransportEvent::Connected(id, address));
                }
                TransportEvent::Packet(id, packet) => {
                    if let Some(peer) = self.peers.get_mut(&id) {
                        peer.incoming.send(packet, now);
                    }
                    continue;
                }
                TransportEvent::Failed(id, cause) if !self.peers.contains_key(&id) => {
                    return Some(TransportEvent::Failed(id, cause));
                }
                TransportEvent::Closed(id, farewell) => (id, Ending::Closed(farewell.to_vec())),
                TransportEvent::TimedOut(id) => (id, Ending::TimedOut),
                TransportEvent::Failed(id, cause) => (id, Ending::Failed(cause)),
            };
            if let Some(peer) = self.peers.get_mut(&id) {
                peer.ending = Some(ending);
            }
        }
    }
}

impl<T: Transport> Transport for Degraded<T> {
    fn configure(&mut self, settings: TransportSettings) {
        self.transport.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let now = self.began.elapsed();
        if self.next.is_none()
            && let Some(event) = self.take_in(now)
        {
            return Some(event);
        }
        let first = self.next.take().unwrap_or(PeerId(0));
        let (id, payload) = self.peers.range_mut(first..).find_map(|(&id, peer)| {
            let payload = peer.incoming.receive(now);
            (payload.is_some() || peer.ending.is_some() && peer.incoming.is_empty()).then_some((id, payload))
        })?;
        self.next = Some(id);
        if let Some(Payload::Packet(packet)) = payload {
            self.held = packet;
            return Some(TransportEvent::Packet(id, &self.held));
        }
        Some(match self.peers.remove(&id)?.ending? {
            Ending::Closed(farewell) => {
                self.held = farewell;
                TransportEvent::Closed(id, &self.held)
            }
            Ending::TimedOut => TransportEvent::TimedOut(id),
            Ending::Failed(cause) => TransportEvent::Failed(id, cause),
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        if let Some(peer) = self.peers.get_mut(&peer) {
            peer.outgoing.send(packet, self.began.elapsed());
        }
    }

    fn flush(&mut self) {
        let now = self.began.elapsed();
        for (&id, peer) in &mut self.peers {
            while let Some(Payload::Packet(packet)) = peer.outgoing.receive(now) {
                self.transport.send(id, &packet);
            }
        }
        self.transport.flush();
    }

    fn close(&mut self, id: PeerId, farewell: &[u8]) {
        // There may be no later tick, so what is still on its way goes now.
        if let Some(mut peer) = self.peers.remove(&id) {
            while let Some(Payload::Packet(packet)) = peer.outgoing.receive(Duration::MAX) {
                self.transport.send(id, &packet);
            }
            self.transport.flush();
        }
        self.transport.close(id, farewell);
    }

    fn reconnect(&mut self) -> bool {
        self.peers.clear();
        self.transport.reconnect()
    }

    fn wait_for_farewells(&mut self) {
        self.transport.wait_for_farewells();
    }
}
