//! The links between a server and its clients, and the transports at their ends.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use replicate_core::__private::engine::MAX_TICK;

use super::link::Link;
use super::pipe::{Payload, Pipe};
use crate::transport::{PeerId, Transport, TransportEvent};

/// One direction of a client's link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toward {
    /// From the server.
    Client,
    /// From the client.
    Server,
}

/// The links between one server and its clients, in virtual time, for machines that a [`Sim`](super::Sim) does not run.
///
/// You make the machines and tick them, so several of these can join up any arrangement. The example on
/// [`Relay`](crate::relay::Relay) has a server, a relay and a spectator.
#[derive(Debug)]
pub struct Network {
    state: Arc<Mutex<State>>,
    seed: u64,
}

#[derive(Debug, Default)]
struct State {
    now: Duration,
    paths: BTreeMap<PeerId, Path>,
    /// The clients that the server has yet to hear of.
    arriving: VecDeque<PeerId>,
    next_peer: u64,
}

/// Both directions between the server and one client.
#[derive(Debug)]
struct Path {
    /// By [`Toward`].
    pipes: [Pipe; 2],
    /// Whether the simulation has let go of its client, so that it is only kept for what is on its way to the server.
    is_abandoned: bool,
    /// How often its client has connected again.
    attempt: u32,
}

impl Path {
    /// The server knows each attempt by a name of its own.
    fn name(&self, peer: PeerId) -> PeerId {
        PeerId(peer.0 | u64::from(self.attempt) << 32)
    }

    fn clear(&mut self) {
        self.pipes.iter_mut().for_each(|pipe| while pipe.receive(Duration::MAX).is_some() {});
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Network {
    /// A network, and the transport for its server.
    pub fn new(seed: u64) -> (Self, impl Transport) {
        let network = Self { state: Arc::default(), seed };
        let server = network.server_end();
        (network, server)
    }

    pub(super) fn server_end(&self) -> impl Transport + use<> {
        self.endpoint(Role::Server { next: PeerId(0) })
    }

    /// Loses all that is on its way.
    pub(super) fn clear(&self) {
        lock(&self.state).paths.values_mut().for_each(Path::clear);
    }

    /// The transport for one more client.
    pub fn connect(&self, link: Link) -> impl Transport + use<> {
        self.add_peer(link).1
    }

    /// Lets time pass on every link. Call it before each round of ticks.
    pub fn advance(&self, dt: Duration) {
        let mut state = lock(&self.state);
        state.now += dt.min(MAX_TICK);
        state.paths.retain(|_, path| !path.is_abandoned || !path.pipes[Toward::Server as usize].is_empty());
    }

    pub(super) fn now(&self) -> Duration {
        lock(&self.state).now
    }

    pub(super) fn add_peer(&self, link: Link) -> (PeerId, impl Transport + use<>) {
        let mut state = lock(&self.state);
        let peer = PeerId(state.next_peer);
        state.next_peer += 1;
        state.paths.insert(peer, Path { pipes: Pipe::pair(link, self.seed, peer), is_abandoned: false, attempt: 0 });
        state.arriving.push_back(peer);
        (peer, self.endpoint(Role::Client { peer, is_announced: false }))
    }

    /// Carries nothing more for a client that is about to go, not even its farewell.
    pub(super) fn abandon(&self, peer: PeerId) {
        lock(&self.state).paths.entry(peer).and_modify(|path| path.is_abandoned = true);
    }

    pub(super) fn with_pipe<R>(&self, peer: PeerId, toward: Toward, act: impl FnOnce(&mut Pipe, Duration) -> R) -> R {
        let State { paths, now, .. } = &mut *lock(&self.state);
        act(&mut paths.get_mut(&peer).expect("each client has its path").pipes[toward as usize], *now)
    }

    fn endpoint(&self, role: Role) -> Endpoint {
        Endpoint { state: Arc::clone(&self.state), role, held: Vec::new() }
    }
}

/// The server's end of every link, or one client's end of its own.
struct Endpoint {
    state: Arc<Mutex<State>>,
    role: Role,
    /// The bytes of the last event.
    held: Vec<u8>,
}

enum Role {
    /// It reads on from the link of the peer `next`.
    Server {
        next: PeerId,
    },
    Client {
        peer: PeerId,
        is_announced: bool,
    },
}

impl Endpoint {
    fn transmit(&self, peer: PeerId, act: impl FnOnce(&mut Pipe, Duration)) {
        let toward = if matches!(self.role, Role::Server { .. }) { Toward::Client } else { Toward::Server };
        let State { paths, now, .. } = &mut *lock(&self.state);
        let own = PeerId(peer.0 & u64::from(u32::MAX));
        let is_current = |path: &&mut Path| toward == Toward::Server || path.name(own) == peer;
        if let Some(path) = paths.get_mut(&own).filter(is_current).filter(|path| !path.is_abandoned) {
            act(&mut path.pipes[toward as usize], *now);
        }
    }
}

impl Transport for Endpoint {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        let State { now, paths, arriving, .. } = &mut *lock(&self.state);
        let (peer, payload) = match &mut self.role {
            Role::Client { peer, is_announced } => match mem::replace(is_announced, true) {
                false => return Some(TransportEvent::Connected(*peer, None)),
                true => (*peer, paths.get_mut(peer)?.pipes[Toward::Client as usize].receive(*now)?),
            },
            Role::Server { .. } if !arriving.is_empty() => {
                return Some(TransportEvent::Connected(arriving.pop_front()?, None));
            }
            Role::Server { next } => {
                let mut rest = paths.range_mut(mem::replace(next, PeerId(0))..);
                let found =
                    rest.find_map(|(&peer, path)| Some((peer, path.pipes[Toward::Server as usize].receive(*now)?)))?;
                *next = found.0;
                (paths[&found.0].name(found.0), found.1)
            }
        };
        let is_farewell = matches!(payload, Payload::Farewell(_));
        let (Payload::Packet(bytes) | Payload::Farewell(bytes)) = payload;
        self.held = bytes;
        Some(if is_farewell {
            TransportEvent::Closed(peer, &self.held)
        } else {
            TransportEvent::Packet(peer, &self.held)
        })
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.transmit(peer, |pipe, now| pipe.send(packet, now));
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.transmit(peer, |pipe, now| pipe.send_farewell(farewell, now));
    }

    fn reconnect(&mut self) -> bool {
        let State { paths, arriving, .. } = &mut *lock(&self.state);
        let Role::Client { peer, is_announced } = &mut self.role else { return false };
        let Some(path) = paths.get_mut(peer) else { return false };
        path.clear();
        (path.attempt, *is_announced) = (path.attempt + 1, false);
        arriving.push_back(path.name(*peer));
        true
    }
}
