//! The task behind a transport: it owns the socket and drives every connection on it.
//!
//! It uses quinn's state machines directly. quinn's own async layer has a task and an unbounded queue for each
//! connection, which costs several wake-ups a packet and lets a flood take memory. Here a datagram is dealt with
//! before more are read, so the only backlog is the system's socket buffer.

use std::mem;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Instant;

use bytes::BytesMut;
use quinn_proto::{
    ClientConfig, ConnectError, ConnectionError, ConnectionHandle, DatagramEvent, Endpoint, EndpointEvent, Incoming,
    Transmit,
};
use quinn_udp::RecvMeta;
use rustc_hash::FxHashMap;
use tokio::time::Sleep;

use super::connection::{Change, Connection};
use super::error::TASK_STOPPED;
use super::guest::Guest;
use super::limiter::{HandshakeLimiter, ReplyLimiter, Verdict};
use super::queues::{Batch, Command, Event, Queues};
use super::socket::Socket;
use super::table::ConnectionTable;
use super::tuning::Tuning;
use crate::transport::PeerId;

/// A turn queues packets for this many connections, and so sends them while those are still in the cache.
const SENDS_PER_TURN: usize = 64;
/// Serving so many takes about a millisecond, during which nothing is read.
const SERVED_PER_TURN: usize = 128;

pub(super) struct Driver {
    socket: Socket,
    endpoint: Endpoint,
    queues: Arc<Queues>,
    tuning: Tuning,
    /// Only a server has one.
    handshakes: Option<HandshakeLimiter<ConnectionHandle>>,
    guest: Option<Arc<dyn Guest>>,
    replies: ReplyLimiter,

    connections: ConnectionTable,
    open: FxHashMap<PeerId, ConnectionHandle>,
    timer: Pin<Box<Sleep>>,

    peers_so_far: u64,
    /// Why each of a client's attempts failed.
    failures: Vec<ConnectionError>,
    is_closing: bool,
    is_stopping: bool,

    commands: Batch<Command>,
    /// How many of those have been run, and whether the game has asked to stop after them.
    commands_run: usize,
    stops_after: bool,
    datagrams: Vec<(RecvMeta, BytesMut)>,
    buffer: Vec<u8>,
}

impl Driver {
    /// Needs a runtime's context.
    pub fn new(
        socket: Socket,
        endpoint: Endpoint,
        queues: Arc<Queues>,
        tuning: Tuning,
        handshakes: Option<HandshakeLimiter<ConnectionHandle>>,
        guest: Option<Arc<dyn Guest>>,
    ) -> Self {
        let now = Instant::now();
        Self {
            socket,
            endpoint,
            queues,
            tuning,
            handshakes,
            guest,
            replies: ReplyLimiter::default(),
            connections: ConnectionTable::new(now),
            open: FxHashMap::default(),
            timer: Box::pin(tokio::time::sleep_until(now.into())),
            peers_so_far: 0,
            failures: Vec::new(),
            is_closing: false,
            is_stopping: false,
            commands: Batch::default(),
            commands_run: 0,
            stops_after: false,
            datagrams: Vec::new(),
            buffer: Vec::new(),
        }
    }

    pub fn connect(&mut self, config: ClientConfig, to: SocketAddr, host: &str) -> Result<(), ConnectError> {
        let now = Instant::now();
        self.endpoint.connect(now, config, to, host).map(|(handle, quic)| self.insert(handle, quic, now))
    }

    pub fn has_connected(&self) -> bool {
        self.peers_so_far > 0
    }

    pub fn has_connections(&self) -> bool {
        self.connections.iter().next().is_some()
    }

    pub fn failures(&self) -> &[ConnectionError] {
        &self.failures
    }

    /// Whether the game has asked it to stop, and every farewell is out.
    pub fn has_stopped(&self) -> bool {
        self.is_stopping && !self.is_closing
    }

    /// Waits for work, no later than `wake`, and does a bounded amount of it.
    pub async fn turn(&mut self, wake: Option<Instant>) {
        self.wait(wake).await;
        self.receive().await;
        self.run_commands().await;
        self.serve_connections().await;
        if self.is_closing && self.idle_until().is_some() && !self.connections.iter().any(Connection::owes_farewell) {
            self.is_closing = false;
            self.queues.closes_sent();
        }
    }

    /// When it next has something to do, unless that is now.
    fn idle_until(&self) -> Option<Instant> {
        self.connections.idle_until().filter(|_| self.commands_run == self.commands.len())
    }

    async fn wait(&mut self, wake: Option<Instant>) {
        let Some(due) = self.idle_until() else { return tokio::task::yield_now().await };
        let deadline = wake.map_or(due, |wake| wake.min(due)).into();
        if self.timer.deadline() != deadline {
            self.timer.as_mut().reset(deadline);
        }
        tokio::select! {
            biased;
            () = self.socket.readable() => {}
            () = self.queues.outbox_changed() => {}
            () = &mut self.timer => {}
        }
    }

    async fn receive(&mut self) {
        let mut datagrams = mem::take(&mut self.datagrams);
        self.socket.receive(&mut datagrams).await;
        let now = Instant::now();
        for (meta, datagram) in datagrams.drain(..) {
            if let Some(reply) = self.route(&meta, datagram, now) {
                self.socket.send(&reply, &self.buffer).await;
            }
        }
        self.datagrams = datagrams;
    }

    /// Hands a datagram to its connection. A reply to a stranger is left in `buffer`.
    fn route(&mut self, meta: &RecvMeta, datagram: BytesMut, now: Instant) -> Option<Transmit> {
        // No reply can reach port 0, and the error from trying would make the socket give up batching for good.
        if meta.addr.port() == 0 {
            return None;
        }
        // A short header has a clear top bit, and then the connection's id.
        let id = datagram.split_first().and_then(|(first, rest)| rest.first_chunk().copied().filter(|_| *first < 0x80));
        let size = datagram.len();
        self.buffer.clear();
        match self.endpoint.handle(now, meta.addr, meta.dst_ip, None, datagram, &mut self.buffer)? {
            DatagramEvent::ConnectionEvent(handle, event) => {
                self.connections.wake(handle)?.receive(event, size, &self.tuning, now);
                None
            }
            DatagramEvent::NewConnection(incoming) => self.admit(incoming, now),
            DatagramEvent::Response(reply) => {
                let is_first_reset = self.handshakes.is_some() && id.is_some_and(|id| self.replies.is_first_reset(id));
                (is_first_reset || self.replies.allows_refusal(now)).then_some(reply)
            }
        }
    }

    fn admit(&mut self, incoming: Incoming, now: Instant) -> Option<Transmit> {
        let (ip, is_full) = (incoming.remote_address().ip(), self.is_full());
        let handshakes = self.handshakes.as_mut().filter(|_| !is_full);
        match handshakes.map(|limiter| limiter.decide(ip, incoming.remote_address_validated(), now)) {
            Some(Verdict::Accept) => {}
            Some(Verdict::Replace(handle)) => self.remove(handle),
            Some(Verdict::Retry) if self.replies.allows_retry(now) => {
                let retry = self.endpoint.retry(incoming, &mut self.buffer);
                return retry.map_err(|error| self.endpoint.ignore(error.into_incoming())).ok();
            }
            None if self.replies.allows_refusal(now) => return Some(self.endpoint.refuse(incoming, &mut self.buffer)),
            _ => {
                self.endpoint.ignore(incoming);
                return None;
            }
        }
        match self.endpoint.accept(incoming, now, &mut self.buffer, None) {
            Ok((handle, quic)) => {
                self.handshakes.as_mut()?.began(ip, handle);
                self.insert(handle, quic, now);
                None
            }
            Err(error) => error.response.filter(|_| self.replies.allows_refusal(now)),
        }
    }

    fn is_full(&self) -> bool {
        let max = if self.handshakes.is_some() { self.tuning.max_connections() } else { 1 };
        self.is_stopping || !self.queues.has_room(self.open.len(), max)
    }

    async fn run_commands(&mut self) {
        let mut commands = mem::take(&mut self.commands);
        if self.commands_run == commands.len() {
            let (settings, stop) = self.queues.take_commands(&mut commands);
            self.tuning = settings.into_iter().fold(self.tuning, Tuning::with);
            (self.commands_run, self.stops_after) = (0, stop);
        }
        let (mut peers, mut last) = (0, None);
        for (peer, command, bytes) in commands.iter(self.commands_run) {
            peers += usize::from(last.replace(peer) != Some(peer));
            if peers > SENDS_PER_TURN {
                break;
            } else if command == Command::Close {
                self.close(peer, bytes);
            } else if let Some(connection) = self.open.get(&peer).and_then(|&handle| self.connections.wake(handle)) {
                connection.send(bytes, &mut self.socket, &mut self.buffer).await;
            }
            self.commands_run += 1;
        }
        self.commands = commands;
        if self.stops_after && self.commands_run == self.commands.len() && !self.is_stopping {
            (self.is_stopping, self.is_closing) = (true, true);
            self.abandon_handshakes();
            let peers: Vec<_> = self.open.keys().copied().collect();
            peers.into_iter().for_each(|peer| self.close(peer, &[]));
        }
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.is_closing = true;
        if let Some(connection) = self.open.remove(&peer).and_then(|handle| self.connections.wake(handle)) {
            connection.close(farewell);
        }
    }

    pub fn abandon_handshakes(&mut self) {
        let unfinished = self.connections.iter().filter(|connection| connection.is_handshaking());
        for handle in unfinished.map(Connection::handle).collect::<Vec<_>>() {
            if let Some(connection) = self.connections.wake(handle) {
                connection.reject("the connection is no longer wanted", Instant::now());
            }
        }
    }

    async fn serve_connections(&mut self) {
        let now = Instant::now();
        self.connections.wake_due(now);
        for _ in 0..SERVED_PER_TURN {
            let Some(mut connection) = self.connections.take_ready() else { break };
            while let Some(change) = connection.poll(&mut self.endpoint, &self.queues, &self.tuning, now) {
                self.follow(change, &mut connection);
            }
            connection.transmit(&mut self.socket, &mut self.buffer, now).await;
            if !connection.is_over() {
                self.connections.insert(connection);
                continue;
            }
            // quinn can also end a connection while writing a packet, when its keys are used up.
            if let Some(change) = connection.lose(ConnectionError::LocallyClosed, &self.queues, &self.tuning) {
                self.follow(change, &mut connection);
            }
            self.remove(connection.handle());
        }
    }

    fn follow(&mut self, change: Change, connection: &mut Connection) {
        match change {
            Change::Secured if self.guest.as_ref().is_some_and(|guest| connection.host(guest)) => {}
            Change::Secured | Change::Established => {
                self.handshakes.iter_mut().for_each(|limiter| limiter.ended(connection.handle()));
                let (peer, now) = (PeerId(self.peers_so_far), Instant::now());
                if self.is_full() {
                    connection.reject("the server is full", now);
                } else if connection.open(peer, &self.queues, &self.tuning, now) {
                    self.peers_so_far += 1;
                    self.open.insert(peer, connection.handle());
                }
            }
            Change::HandshakeFailed(error) => self.failures.extend(self.handshakes.is_none().then_some(error)),
            Change::Lost(peer) => _ = self.open.remove(&peer),
        }
    }

    fn insert(&mut self, handle: ConnectionHandle, quic: quinn_proto::Connection, now: Instant) {
        self.connections.insert(Box::new(Connection::new(handle, quic, &self.tuning, now)));
        self.connections.wake(handle);
    }

    fn remove(&mut self, handle: ConnectionHandle) {
        self.connections.remove(handle);
        self.handshakes.iter_mut().for_each(|limiter| limiter.ended(handle));
        self.endpoint.handle_event(handle, EndpointEvent::drained());
    }
}

impl Drop for Driver {
    /// Only a panic leaves peers open, and the game must not wait for them for ever.
    fn drop(&mut self) {
        let mut inbox = self.queues.inbox();
        self.open.keys().for_each(|&peer| inbox.events.push(peer, Event::Failed, TASK_STOPPED.as_bytes()));
    }
}
