//! The wires of a simulation, and the transports at their ends.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::link::{Link, Parcel, Pipe};
use crate::transport::{PeerId, Transport, TransportEvent};

/// Both directions between the server and one client.
#[derive(Debug)]
pub(super) struct Wire {
    pub down: Pipe,
    pub up: Pipe,
    /// Whether the simulation has let go of its client, so that it is only kept for what is on its way up.
    pub is_abandoned: bool,
}

#[derive(Debug, Default)]
pub(super) struct Network {
    pub now: Duration,
    pub wires: BTreeMap<PeerId, Wire>,
    arriving: VecDeque<PeerId>,
    next_peer: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shared(Arc<Mutex<Network>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Network> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn server_end(&self) -> End {
        End { network: self.clone(), client: None, next: PeerId(0), is_announced: true, held: Vec::new() }
    }

    /// Lays a new wire, and returns the client's end of it.
    pub fn connect(&self, link: Link, seed: u64) -> (PeerId, End) {
        let mut network = self.lock();
        let peer = PeerId(network.next_peer);
        network.next_peer += 1;
        let seed = |direction: u64| {
            seed.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ (peer.0 * 2 + direction).wrapping_mul(0xd134_2543_de82_ef95)
        };
        network
            .wires
            .insert(peer, Wire { down: Pipe::new(link, seed(0)), up: Pipe::new(link, seed(1)), is_abandoned: false });
        network.arriving.push_back(peer);
        (peer, End { network: self.clone(), client: Some(peer), next: peer, is_announced: false, held: Vec::new() })
    }
}

/// The server's end of every wire, or one client's end of its own.
pub(super) struct End {
    network: Shared,
    client: Option<PeerId>,
    /// The wire that the server reads next.
    next: PeerId,
    is_announced: bool,
    /// The bytes of the last event.
    held: Vec<u8>,
}

impl End {
    fn with_pipe(&self, peer: PeerId, act: impl FnOnce(&mut Pipe, Duration)) {
        let network = &mut *self.network.lock();
        match (network.wires.get_mut(&peer), self.client) {
            (Some(wire), Some(_)) if !wire.is_abandoned => act(&mut wire.up, network.now),
            (Some(wire), None) if !wire.is_abandoned => act(&mut wire.down, network.now),
            _ => {}
        }
    }
}

impl Transport for End {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let network = &mut *self.network.lock();
        let now = network.now;
        let found = match self.client {
            Some(peer) if !std::mem::replace(&mut self.is_announced, true) => {
                return Some(TransportEvent::Connected(peer, None));
            }
            Some(peer) => network.wires.get_mut(&peer)?.down.receive(now).map(|parcel| (peer, parcel)),
            None => match network.arriving.pop_front() {
                Some(peer) => return Some(TransportEvent::Connected(peer, None)),
                None => {
                    network.wires.range_mut(self.next..).find_map(|(&peer, wire)| Some((peer, wire.up.receive(now)?)))
                }
            },
        };
        self.next = found.as_ref().map_or(PeerId(0), |(peer, _)| *peer);
        Some(match found? {
            (peer, Parcel::Packet(bytes)) => {
                self.held = bytes;
                TransportEvent::Packet(peer, &self.held)
            }
            (peer, Parcel::Farewell(bytes)) => {
                self.held = bytes;
                TransportEvent::Closed(peer, &self.held)
            }
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.with_pipe(peer, |pipe, now| pipe.send(packet, now));
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.with_pipe(peer, |pipe, now| pipe.send_farewell(farewell, now));
    }
}
