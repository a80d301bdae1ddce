//! A real server and real clients, with every packet between them in the test's hands from the first one on.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use replicate_runtime::sim::Toward;
use replicate_runtime::transport::{MAX_PACKET_BYTES, PeerId, Transport, TransportEvent};
use replicate_runtime::{Classes, Client, ClientConfig, ProblemKind, Server, ServerConfig};

pub const TICK: Duration = Duration::from_millis(33);

#[derive(Clone, Debug)]
pub enum Parcel {
    Connected(Option<SocketAddr>),
    Packet(Vec<u8>),
    Farewell(Vec<u8>),
}

#[derive(Debug, Default)]
struct Trays {
    arrived: VecDeque<(PeerId, Parcel)>,
    sent: Vec<(PeerId, Parcel)>,
}

/// One endpoint's transport. Its clones share their trays.
#[derive(Clone, Debug, Default)]
pub(super) struct Port {
    trays: Arc<Mutex<Trays>>,
    held: Option<Parcel>,
}

impl Port {
    pub fn deliver(&self, peer: PeerId, parcel: Parcel) {
        self.trays.lock().unwrap().arrived.push_back((peer, parcel));
    }

    pub fn take_sent(&self) -> Vec<(PeerId, Parcel)> {
        std::mem::take(&mut self.trays.lock().unwrap().sent)
    }
}

impl Transport for Port {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let (peer, parcel) = self.trays.lock().unwrap().arrived.pop_front()?;
        Some(match self.held.insert(parcel) {
            Parcel::Connected(address) => TransportEvent::Connected(peer, *address),
            Parcel::Packet(bytes) => TransportEvent::Packet(peer, bytes),
            Parcel::Farewell(bytes) => TransportEvent::Closed(peer, bytes),
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        assert!(packet.len() <= MAX_PACKET_BYTES, "a packet of {} bytes", packet.len());
        self.trays.lock().unwrap().sent.push((peer, Parcel::Packet(packet.to_vec())));
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.trays.lock().unwrap().sent.push((peer, Parcel::Farewell(farewell.to_vec())));
    }
}

/// A server contains a panic in a call, so a fault that forged arguments find would otherwise pass unseen.
pub fn assert_no_panic(server: &Server) {
    assert_eq!(server.world().problem_count(ProblemKind::Panicked), 0);
}

#[derive(Debug)]
pub struct Rig {
    pub server: Server,
    /// Where new connections come from.
    pub next_address: Option<SocketAddr>,
    port: Port,
    clients: BTreeMap<PeerId, (Client, Port)>,
    peers: u64,
}

impl Rig {
    pub fn new(classes: Classes, config: ServerConfig) -> Self {
        let port = Port::default();
        Self {
            server: Server::new(classes, config, port.clone()).unwrap(),
            next_address: None,
            port,
            clients: BTreeMap::new(),
            peers: 0,
        }
    }

    /// A connection with no client behind it, which says only what [`deliver`](Self::deliver) is given.
    pub fn connect_bare(&mut self) -> PeerId {
        self.peers += 1;
        self.port.deliver(PeerId(self.peers), Parcel::Connected(self.next_address));
        PeerId(self.peers)
    }

    pub fn connect(&mut self, classes: Classes, config: ClientConfig) -> PeerId {
        let (peer, port) = (self.connect_bare(), Port::default());
        port.deliver(peer, Parcel::Connected(None));
        self.clients.insert(peer, (Client::new(classes, config, port.clone()).unwrap(), port));
        peer
    }

    pub fn client(&mut self, peer: PeerId) -> &mut Client {
        &mut self.clients.get_mut(&peer).unwrap().0
    }

    pub fn deliver(&self, peer: PeerId, toward: Toward, parcel: Parcel) {
        let port = if toward == Toward::Server { Some(&self.port) } else { self.clients.get(&peer).map(|end| &end.1) };
        port.into_iter().for_each(|port| port.deliver(peer, parcel.clone()));
    }

    /// One tick on every machine. Each packet is replaced by what `tamper` makes of it.
    pub fn step_with(&mut self, mut tamper: impl FnMut(PeerId, Toward, Vec<u8>) -> Vec<Vec<u8>>) {
        let mut forward = |rig: &Self, toward, (peer, parcel)| match parcel {
            Parcel::Packet(bytes) => {
                tamper(peer, toward, bytes).into_iter().for_each(|out| rig.deliver(peer, toward, Parcel::Packet(out)))
            }
            other => rig.deliver(peer, toward, other),
        };
        self.server.tick(TICK);
        assert_no_panic(&self.server);
        self.port.take_sent().into_iter().for_each(|sent| forward(self, Toward::Client, sent));
        self.clients.values_mut().for_each(|(client, _)| client.tick(TICK));
        for (_, port) in self.clients.values() {
            port.take_sent().into_iter().for_each(|sent| forward(self, Toward::Server, sent));
        }
    }

    pub fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.step_with(|_, _, packet| vec![packet]));
    }
}
