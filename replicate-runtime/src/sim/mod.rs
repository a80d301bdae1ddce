//! A simulated network, to test a game on. Start with [`Sim`].

mod builder;
mod degraded;
mod frames;
mod link;
mod network;
mod pipe;

use std::collections::BTreeMap;
use std::time::Duration;

pub use builder::SimBuilder;
pub use degraded::Degraded;
pub use link::Link;
pub use network::{Network, Toward};
use pipe::{Payload, Pipe};
use replicate_core::__private::engine::Engine;
use replicate_core::{Classes, ConnectionId, World};

use crate::transport::PeerId;
use crate::{Client, ClientConfig, DisconnectReason, Server, ServerConfig};

/// A real server and real clients in virtual time, over links that lose, repeat, delay and reorder packets.
///
/// A minute of play takes milliseconds, and within one release a seed repeats a run exactly. In each step the server
/// ticks, and then each client. On a perfect link a change reaches a client in the same step, and a call reaches the
/// server in the second step after it is made.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim, Toward};
/// use replicate_runtime::{Classes, prelude::*};
/// use std::time::Duration;
///
/// #[derive(Actor, Default)]
/// #[actor(always_relevant)]
/// struct Score {
///     #[replicated]
///     goals: u32,
/// }
///
/// let mut sim = Sim::new(Classes::new().with::<Score>(), 7);
/// let ann = sim.join(Link::perfect().loss(0.25));
/// sim.drop_next(ann, Toward::Client, 3);
/// let score = sim.server().spawn(Score { goals: 2 }, SpawnParams::default());
/// sim.run(Duration::from_secs(3));
/// assert_eq!(sim.client(ann).get(score).unwrap().goals, 2);
/// ```
///
/// # Panics
/// As a test should: if a method is given a [`ConnectionId`] that is not one of this simulation's, and in a step in
/// which game code panics, even where a real server would go on (see [`SimBuilder::tolerate_panics`]).
#[derive(Debug)]
pub struct Sim {
    server: Server,
    clients: BTreeMap<PeerId, Client>,
    ids: BTreeMap<ConnectionId, PeerId>,
    frame_clocks: BTreeMap<PeerId, frames::FrameClock>,
    network: Network,
    classes: Classes,
    client_config: ClientConfig,
    seed: u64,
    dt: Duration,
    tolerates_panics: bool,
}

impl Sim {
    /// Adds a client, and steps until it is admitted.
    ///
    /// # Panics
    /// If it is not. [`join_with`](Self::join_with) gives that as an error.
    #[track_caller]
    pub fn join(&mut self, link: Link) -> ConnectionId {
        let (seed, config) = (self.seed, self.client_config.clone());
        self.join_with(link, config)
            .unwrap_or_else(|reason| panic!("the client was not admitted, with seed {seed}: {reason}"))
    }

    /// As [`join`](Self::join), with its own login, version, maps and limits.
    ///
    /// # Errors
    /// Why it was not admitted.
    pub fn join_with(&mut self, link: Link, config: ClientConfig) -> Result<ConnectionId, DisconnectReason> {
        self.join_built_with(link, self.classes.clone(), config)
    }

    /// As [`join_with`](Self::join_with), for a client that was built with other classes.
    ///
    /// # Errors
    /// Why it was not admitted.
    ///
    /// # Panics
    /// If those classes cannot be replicated.
    pub fn join_built_with(
        &mut self,
        link: Link,
        classes: Classes,
        config: ClientConfig,
    ) -> Result<ConnectionId, DisconnectReason> {
        let peer = self.start_joining(link, classes, config);
        self.finish_joining(peer)
    }

    /// As [`join_with`](Self::join_with), for several clients that start in the same step and race each other.
    pub fn join_together<const N: usize>(
        &mut self,
        clients: [(Link, ClientConfig); N],
    ) -> [Result<ConnectionId, DisconnectReason>; N] {
        let peers = clients.map(|(link, config)| self.start_joining(link, self.classes.clone(), config));
        peers.map(|peer| self.finish_joining(peer))
    }

    fn start_joining(&mut self, link: Link, classes: Classes, config: ClientConfig) -> PeerId {
        let (peer, transport) = self.network.add_peer(link);
        let mut client = Client::new(classes, config, transport).unwrap_or_else(|error| panic!("{error}"));
        // A test uses one handle on every machine.
        Engine::replica(client.world_mut()).share_saved_handles(self.server.world());
        self.clients.insert(peer, client);
        peer
    }

    fn finish_joining(&mut self, peer: PeerId) -> Result<ConnectionId, DisconnectReason> {
        loop {
            if let Some(id) = self.clients[&peer].connection() {
                self.ids.insert(id, peer);
                return Ok(id);
            }
            if let Some(reason) = self.clients[&peer].disconnect_reason().cloned() {
                self.abandon(peer);
                return Err(reason);
            }
            self.step();
        }
    }

    /// One tick on every machine.
    pub fn step(&mut self) {
        self.step_with(|_, _, _| {});
    }

    /// As many ticks as come nearest to this much time, and one at least.
    pub fn run(&mut self, duration: Duration) {
        let steps = duration.saturating_add(self.dt / 2).as_nanos() / self.dt.as_nanos();
        (0..steps.max((!duration.is_zero()).into())).for_each(|_| self.step());
    }

    /// Steps until something is so, and returns how long that took.
    ///
    /// # Panics
    /// If it is not so within `limit`. The message gives the seed.
    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, mut is_done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.elapsed();
        while !is_done(self) {
            assert!(self.elapsed() - start < limit, "it did not happen within {limit:?}, with seed {}", self.seed);
            self.step();
        }
        self.elapsed() - start
    }

    /// The virtual time that has been stepped through.
    pub fn elapsed(&self) -> Duration {
        self.network.now()
    }

    /// The time of one step.
    pub fn dt(&self) -> Duration {
        self.dt
    }

    /// The server's world.
    pub fn server(&mut self) -> &mut World {
        self.server.world_mut()
    }

    /// A client's world. It stays after its connection has ended.
    #[track_caller]
    pub fn client(&mut self, id: ConnectionId) -> &mut World {
        self.client_endpoint(id).world_mut()
    }

    /// The server itself, for its events, statistics and explanations.
    pub fn server_endpoint(&mut self) -> &mut Server {
        &mut self.server
    }

    /// A client itself, for its events and statistics.
    #[track_caller]
    pub fn client_endpoint(&mut self, id: ConnectionId) -> &mut Client {
        let peer = self.peer(id);
        self.clients.get_mut(&peer).expect("each id has its client")
    }

    /// Whether both the server and that client hold the connection to be up.
    pub fn is_connected(&self, id: ConnectionId) -> bool {
        self.ids.get(&id).is_some_and(|peer| self.clients[peer].is_connected()) && self.server.stats(id).is_some()
    }

    /// Has a client leave, as [`Client::disconnect`] does. The server hears of it in the steps that follow.
    #[track_caller]
    pub fn leave(&mut self, id: ConnectionId) {
        self.client_endpoint(id).disconnect();
    }

    /// Takes a client away without a word, as a crash does. Its id is no longer one of this simulation's.
    #[track_caller]
    pub fn vanish(&mut self, id: ConnectionId) {
        self.abandon(self.peer(id));
        self.ids.remove(&id);
    }

    /// Puts a new server, with an empty world, in place of this one, which says nothing more, as after a crash. Give it a
    /// save with [`Server::load`], and the clients rejoin.
    ///
    /// # Panics
    /// If the classes cannot be replicated.
    #[track_caller]
    pub fn replace_server(&mut self, classes: Classes, config: ServerConfig) -> &mut Server {
        self.server = Server::new(classes, config, self.network.server_end()).unwrap_or_else(|error| panic!("{error}"));
        self.network.clear();
        &mut self.server
    }

    fn abandon(&mut self, peer: PeerId) {
        self.network.abandon(peer);
        self.clients.remove(&peer);
    }

    /// Changes a client's link in both directions. Packets on their way arrive as they would have.
    #[track_caller]
    pub fn set_link(&mut self, id: ConnectionId, link: Link) {
        self.set_link_toward(id, Toward::Client, link);
        self.set_link_toward(id, Toward::Server, link);
    }

    /// Changes one direction of a client's link.
    #[track_caller]
    pub fn set_link_toward(&mut self, id: ConnectionId, toward: Toward, link: Link) {
        self.pipe(id, toward, |pipe, _| pipe.set_link(link));
    }

    /// Loses the next `count` packets that are sent one way.
    #[track_caller]
    pub fn drop_next(&mut self, id: ConnectionId, toward: Toward, count: usize) {
        self.pipe(id, toward, |pipe, _| pipe.drop_next(count));
    }

    /// The bytes that the server has sent to a client, lost ones included.
    #[track_caller]
    pub fn bytes_to(&self, id: ConnectionId) -> u64 {
        self.pipe(id, Toward::Client, |pipe, _| pipe.bytes())
    }

    /// The bytes that a client has sent, lost ones included.
    #[track_caller]
    pub fn bytes_from(&self, id: ConnectionId) -> u64 {
        self.pipe(id, Toward::Server, |pipe, _| pipe.bytes())
    }

    /// How long a packet sent now would wait for the link's [`bandwidth`](Link::bandwidth).
    #[track_caller]
    pub fn queue_delay(&self, id: ConnectionId, toward: Toward) -> Duration {
        self.pipe(id, toward, |pipe, now| pipe.queue_delay(now))
    }

    /// Takes the packets that have been sent one way since the last call. The first call starts keeping them.
    #[track_caller]
    pub fn take_packets(&mut self, id: ConnectionId, toward: Toward) -> Vec<Vec<u8>> {
        self.pipe(id, toward, |pipe, _| pipe.take_captured())
    }

    /// Delivers any bytes as a packet in the next step, as a modified peer could.
    #[track_caller]
    pub fn inject(&mut self, id: ConnectionId, toward: Toward, packet: &[u8]) {
        self.pipe(id, toward, |pipe, now| pipe.carry(Payload::Packet(packet.to_vec()), now));
    }

    #[track_caller]
    fn peer(&self, id: ConnectionId) -> PeerId {
        let Some(&peer) = self.ids.get(&id) else { panic!("{id} is not one of this simulation's") };
        peer
    }

    #[track_caller]
    fn pipe<R>(&self, id: ConnectionId, toward: Toward, act: impl FnOnce(&mut Pipe, Duration) -> R) -> R {
        self.network.with_pipe(self.peer(id), toward, act)
    }
}
