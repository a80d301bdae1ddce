//! A server and its clients on the in-memory link.

use std::time::Duration;

use harness::game::{Game, State, Workload};
use harness::meters::counting;
use harness::wire::{self, Inbox, Way};
use harness::{Library, TICK, option};
use replicate_runtime::transport::{PeerId, Transport, TransportEvent};
use replicate_runtime::{Client, ClientConfig, Server, ServerConfig};

use crate::actors::{Cast, classes, held_in, shots_heard_in};

/// The server's end, or one client's.
struct End {
    sends: Way,
    /// The peers that it has yet to be told of.
    newcomers: std::ops::Range<usize>,
    inbox: Inbox,
}

impl Transport for End {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        if let Some(client) = self.newcomers.next() {
            return Some(TransportEvent::Connected(PeerId(client as u64), None));
        }
        let has_packet = match self.sends {
            Way::ToClient => self.inbox.next_from_clients(),
            Way::ToServer => self.inbox.next_from_server(),
        };
        has_packet.then_some(TransportEvent::Packet(PeerId(self.inbox.client as u64), &self.inbox.bytes))
    }

    fn send(&mut self, PeerId(client): PeerId, packet: &[u8]) {
        wire::send(self.sends, client as usize, 0, packet);
    }

    /// A closed connection fails the run's last check, so nobody need be told.
    fn close(&mut self, _: PeerId, _: &[u8]) {}
}

pub fn server_end(workload: &Workload) -> (ServerConfig, impl Transport) {
    let mut config = ServerConfig::default().send_threads(option("threads").unwrap_or(1));
    if !workload.is_battle {
        config = config.bytes_per_second(100_000_000).relevancy_timeout(Duration::ZERO);
    }
    if let Some(budget) = option("budget") {
        config = config.bytes_per_second(budget as u32);
    }
    if let Some(interval) = option("relevancy_ms") {
        config = config.relevancy_interval(Duration::from_millis(interval as u64));
    }
    (config, End { sends: Way::ToClient, newcomers: 0..workload.clients, inbox: Inbox::default() })
}

pub fn client_end(index: usize) -> (ClientConfig, impl Transport) {
    let end = End { sends: Way::ToServer, newcomers: index..index + 1, inbox: Inbox::of_client(index) };
    (ClientConfig::default().login(index.to_string()), end)
}

pub struct Replicate {
    pub server: Server,
    pub cast: Cast,
    pub clients: Vec<Client>,
}

impl Library for Replicate {
    fn new(workload: &Workload) -> Self {
        let client = |(config, end)| Client::new(classes(), config, end).unwrap();
        let (config, end) = server_end(workload);
        let server = counting(true, || Server::new(classes(), config, end).unwrap());
        Self { server, cast: Cast::default(), clients: (0..workload.clients).map(client_end).map(client).collect() }
    }

    fn is_connected(&mut self) -> bool {
        self.cast.welcome(self.server.take_events()) == self.clients.len()
            && self.clients.iter().all(Client::is_connected)
    }

    fn spawn(&mut self, game: &Game) {
        self.cast.spawn(self.server.world_mut(), game);
    }

    fn write(&mut self, game: &Game) {
        self.cast.write(self.server.world_mut(), game);
    }

    fn tick_server(&mut self, _: &Game) {
        self.server.tick(TICK);
    }

    fn tick_client(&mut self, client: usize) {
        self.clients[client].tick(TICK);
    }

    fn held_by(&mut self, client: usize) -> Vec<State> {
        let client = &self.clients[client];
        if let Some(reason) = client.disconnect_reason() {
            harness::fail(&format!("a client was disconnected: {reason}"));
        }
        held_in(client.world())
    }

    fn shots_heard(&self, client: usize) -> usize {
        shots_heard_in(self.clients[client].world())
    }
}
