//! The task behind a transport: it owns the socket and drives every connection on it.
//!
//! It uses quinn's state machines directly. quinn's own async layer has a task and an unbounded queue for each
//! connection, which costs several wake-ups a packet and lets a flood take memory. Here a datagram is dealt with
//! before more are read, so the only backlog is the system's socket buffer.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem};

use bytes::BytesMut;
use quinn_proto::{
    ClientConfig, Connection, ConnectionError, ConnectionHandle, DatagramEvent, Endpoint, EndpointEvent, Event,
    Incoming, ServerConfig, Transmit,
};
use quinn_udp::RecvMeta;
use rustc_hash::FxHashMap;
use tokio::time::Sleep;

use super::address::canonical;
use super::crew::{Crew, Lent};
use super::error::TASK_STOPPED;
use super::gate::{Gate, Verdict};
use super::link::{Link, Phase, report_ending};
use super::mailbox::{Batch, Mailbox, Order, Report};
use super::socket::Socket;
use super::tuning::{Tuning, endpoint_config};
use crate::transport::PeerId;

/// Reading gives way to sending after this many datagrams, so that neither starves the other.
const TURN: usize = 64;

/// How many more clients than the cap may come (and go) between two of the game's ticks.
const SPARE_ARRIVALS: usize = 64;

const FAR_OFF: Duration = Duration::from_secs(3600);

pub(super) enum Role {
    Server { config: ServerConfig, max_connections: usize, max_pending: usize },
    Client,
}

pub(super) struct Driver {
    socket: Socket,
    crew: Crew,
    endpoint: Endpoint,
    mailbox: Arc<Mailbox>,
    tuning: Tuning,
    gate: Gate,
    max_connections: usize,

    /// Indexed by handle, which quinn keeps dense.
    slots: Vec<Slot>,
    open: FxHashMap<PeerId, ConnectionHandle>,
    /// The links that have something to do.
    ready: VecDeque<ConnectionHandle>,
    /// No link is due before this.
    earliest: Instant,
    timer: Pin<Box<Sleep>>,

    peers_so_far: u64,
    /// The inbox's round, and how many peers have connected in it.
    arrivals: (u64, usize),
    /// Why each of a client's attempts failed.
    pub failures: Vec<ConnectionError>,
    closing: bool,
    stopping: bool,

    orders: Batch<Order>,
    datagrams: Vec<(RecvMeta, BytesMut)>,
    lent: Vec<Lent>,
    buffer: Vec<u8>,
}

#[derive(Default)]
struct Slot {
    link: Option<Box<Link>>,
    due: Option<Instant>,
    ready: bool,
}

impl Driver {
    /// Needs a runtime's context.
    pub fn new(socket: Socket, mailbox: Arc<Mailbox>, tuning: Tuning, role: Role) -> Self {
        let (config, max_connections, max_pending) = match role {
            Role::Server { config, max_connections, max_pending } => {
                (Some(config.into()), max_connections, max_pending)
            }
            Role::Client => (None, 1, 0),
        };
        let now = Instant::now();
        Self {
            crew: Crew::new(socket.outlet.clone()),
            socket,
            endpoint: Endpoint::new(endpoint_config(), config, false, None),
            mailbox,
            tuning,
            gate: Gate::new(max_pending, now),
            max_connections,
            slots: Vec::new(),
            open: FxHashMap::default(),
            ready: VecDeque::new(),
            earliest: now,
            timer: Box::pin(tokio::time::sleep_until(now.into())),
            peers_so_far: 0,
            arrivals: (0, 0),
            failures: Vec::new(),
            closing: false,
            stopping: false,
            orders: Batch::default(),
            datagrams: Vec::new(),
            lent: Vec::new(),
            buffer: Vec::new(),
        }
    }

    pub fn connect(
        &mut self,
        config: ClientConfig,
        to: SocketAddr,
        host: &str,
    ) -> Result<(), quinn_proto::ConnectError> {
        let now = Instant::now();
        let (handle, quic) = self.endpoint.connect(now, config, to, host)?;
        self.insert(handle, quic, now);
        Ok(())
    }

    pub fn has_connected(&self) -> bool {
        self.peers_so_far > 0
    }

    pub fn has_links(&self) -> bool {
        self.links().next().is_some()
    }

    /// Whether the game has asked it to stop, and every farewell is out.
    pub fn has_stopped(&self) -> bool {
        self.stopping && !self.closing
    }

    /// Waits for work, no later than `wake`, and does a bounded amount of it.
    pub async fn turn(&mut self, wake: Option<Instant>) {
        self.wait(wake).await;
        self.receive().await;
        self.obey().await;

        let now = Instant::now();
        if now >= self.earliest {
            self.wake_due_links(now);
        }
        self.serve_ready_links().await;
        if self.closing && self.ready.is_empty() && !self.links().any(Link::owes_farewell) {
            self.closing = false;
            self.mailbox.farewells_sent();
        }
    }

    async fn wait(&mut self, wake: Option<Instant>) {
        if !self.ready.is_empty() {
            return tokio::task::yield_now().await;
        }
        let deadline = wake.map_or(self.earliest, |wake| wake.min(self.earliest)).into();
        if self.timer.deadline() != deadline {
            self.timer.as_mut().reset(deadline);
        }
        tokio::select! {
            biased;
            () = self.socket.readable() => {}
            () = self.mailbox.bell.notified() => {}
            () = &mut self.timer => {}
        }
    }

    async fn receive(&mut self) {
        let mut datagrams = mem::take(&mut self.datagrams);
        let (mut reads, mut errors) = (0, 0);
        while datagrams.len() < TURN && reads < TURN {
            match self.socket.receive(&mut datagrams) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                // Windows reports unreachable peers and oversized datagrams here; neither concerns other peers.
                Err(_) => errors += 1,
                Ok(()) => {}
            }
            reads += 1;
        }
        let flooded = datagrams.len() >= TURN || reads == TURN;
        let now = Instant::now();
        for (meta, datagram) in datagrams.drain(..) {
            if let Some(reply) = self.route(&meta, datagram, now) {
                self.socket.outlet.send(&reply, &self.buffer).await;
            }
        }
        self.datagrams = datagrams;
        if errors == TURN {
            tokio::time::sleep(Duration::from_millis(1)).await;
        } else if flooded {
            // A socket that is always readable never makes this task wait, and other transports share the thread.
            tokio::task::yield_now().await;
        }
    }

    /// Hands a datagram to its connection. A reply to a stranger is left in `buffer`.
    fn route(&mut self, meta: &RecvMeta, datagram: BytesMut, now: Instant) -> Option<Transmit> {
        // No reply can reach port 0, and the error from trying would make the socket give up batching for good.
        if meta.addr.port() == 0 {
            return None;
        }
        let size = datagram.len();
        self.buffer.clear();
        match self.endpoint.handle(now, meta.addr, meta.dst_ip, None, datagram, &mut self.buffer)? {
            DatagramEvent::ConnectionEvent(handle, event) => {
                self.link(handle)?.receive(event, size, now);
                self.mark_ready(handle);
                None
            }
            DatagramEvent::NewConnection(incoming) => self.admit(incoming, now),
            DatagramEvent::Response(reply) => Some(reply),
        }
    }

    fn admit(&mut self, incoming: Incoming, now: Instant) -> Option<Transmit> {
        if self.is_full() {
            return Some(self.endpoint.refuse(incoming, &mut self.buffer));
        }
        let ip = incoming.remote_address().ip();
        match self.gate.judge(ip, incoming.remote_address_validated(), now) {
            Verdict::Accept => {}
            Verdict::Replace(handle) => self.remove(handle),
            Verdict::Retry => {
                let retry = self.endpoint.retry(incoming, &mut self.buffer);
                return retry.map_err(|error| self.endpoint.ignore(error.into_incoming())).ok();
            }
            Verdict::Ignore => {
                self.endpoint.ignore(incoming);
                return None;
            }
        }
        match self.endpoint.accept(incoming, now, &mut self.buffer, None) {
            Ok((handle, quic)) => {
                self.gate.began(ip, Some(handle));
                self.insert(handle, quic, now);
                None
            }
            Err(error) => {
                self.gate.began(ip, None);
                error.response
            }
        }
    }

    /// Arrivals count too, or clients that come and go could fill the inbox of a game that has stalled.
    fn is_full(&mut self) -> bool {
        let round = self.mailbox.inbox().round;
        if self.arrivals.0 != round {
            self.arrivals = (round, 0);
        }
        self.stopping
            || self.open.len() >= self.max_connections
            || self.arrivals.1 >= self.max_connections.saturating_add(SPARE_ARRIVALS)
    }

    /// Carries out what the game has asked for.
    async fn obey(&mut self) {
        let mut orders = mem::take(&mut self.orders);
        let stop = self.mailbox.take_orders(&mut orders);
        for (peer, order, bytes) in orders.iter() {
            match order {
                Order::Send => self.send(peer, bytes).await,
                Order::Close => self.close(peer, bytes),
            }
        }
        self.orders = orders;
        if stop && !self.stopping {
            (self.stopping, self.closing) = (true, true);
            self.abandon_handshakes();
            let peers: Vec<_> = self.open.keys().copied().collect();
            peers.into_iter().for_each(|peer| self.close(peer, &[]));
        }
    }

    async fn send(&mut self, peer: PeerId, packet: &[u8]) {
        let Some(&handle) = self.open.get(&peer) else { return };
        let Some(link) = &mut self.slots[handle.0].link else { return };
        if !link.has_room_for(packet) {
            link.transmit(&self.socket.outlet, &mut self.buffer, Instant::now()).await;
        }
        link.queue(packet);
        self.mark_ready(handle);
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.closing = true;
        let Some(handle) = self.open.remove(&peer) else { return };
        if let Some(link) = self.link(handle) {
            link.close(farewell, Instant::now());
            self.mark_ready(handle);
        }
    }

    pub fn abandon_handshakes(&mut self) {
        for handle in (0..self.slots.len()).map(ConnectionHandle) {
            if let Some(link) = self.link(handle).filter(|link| matches!(link.phase, Phase::Handshake { .. })) {
                link.turn_away("the connection is no longer wanted", Instant::now());
                self.mark_ready(handle);
            }
        }
    }

    fn wake_due_links(&mut self, now: Instant) {
        self.earliest = now + FAR_OFF;
        for index in 0..self.slots.len() {
            match self.slots[index].due {
                Some(due) if due <= now => self.mark_ready(ConnectionHandle(index)),
                Some(due) => self.earliest = self.earliest.min(due),
                None => {}
            }
        }
    }

    async fn serve_ready_links(&mut self) {
        let mut lent = mem::take(&mut self.lent);
        for _ in 0..self.crew.capacity() {
            let Some(handle) = self.ready.pop_front() else { break };
            lent.extend(self.attend(handle));
        }
        self.crew.transmit(&mut lent, &mut self.buffer).await;
        lent.drain(..).for_each(|link| self.put_back(link));
        self.lent = lent;
    }

    /// Takes a link from its slot, runs its timers, and reports what has happened to it.
    fn attend(&mut self, handle: ConnectionHandle) -> Option<Lent> {
        let slot = &mut self.slots[handle.0];
        slot.ready = false;
        let mut link = slot.link.take()?;
        let now = Instant::now();
        if slot.due.is_some_and(|due| due <= now) {
            link.quic.handle_timeout(now);
        }
        // quinn frees the handle as soon as it hears that a connection has drained; `remove` tells it, just once.
        while let Some(event) = link.quic.poll_endpoint_events() {
            if !event.is_drained()
                && let Some(answer) = self.endpoint.handle_event(handle, event)
            {
                link.quic.handle_event(answer);
            }
        }
        while let Some(event) = link.quic.poll() {
            match event {
                Event::Connected => self.establish(handle, &mut link, now),
                Event::DatagramReceived => link.deliver(&mut self.mailbox.inbox()),
                Event::ConnectionLost { reason } => self.lose(&mut link, reason),
                _ => {}
            }
        }
        if matches!(link.phase, Phase::Handshake { deadline } if now >= deadline) {
            self.lose(&mut link, ConnectionError::TimedOut);
        }
        Some((handle, link))
    }

    fn put_back(&mut self, (handle, mut link): Lent) {
        if matches!(link.phase, Phase::Over) || link.quic.is_drained() {
            // quinn can also end a connection while writing a packet, when its keys are used up.
            self.lose(&mut link, ConnectionError::LocallyClosed);
            return self.remove(handle);
        }
        let due = link.due();
        self.earliest = due.map_or(self.earliest, |due| due.min(self.earliest));
        self.slots[handle.0] = Slot { link: Some(link), due, ready: false };
    }

    fn establish(&mut self, handle: ConnectionHandle, link: &mut Link, now: Instant) {
        if !matches!(link.phase, Phase::Handshake { .. }) {
            return;
        }
        self.gate.ended(handle);
        if self.is_full() {
            return link.turn_away("the server is full", now);
        }
        if !link.carries_full_packets() {
            return link.turn_away("QUIC datagrams of 1,150 bytes are required", now);
        }
        let peer = PeerId(self.peers_so_far);
        self.peers_so_far += 1;
        self.arrivals.1 += 1;
        self.open.insert(peer, handle);
        link.phase = Phase::Open(peer);

        let mut inbox = self.mailbox.inbox();
        inbox.reports.push(peer, Report::Connected(canonical(link.quic.remote_address())), &[]);
        link.deliver(&mut inbox);
    }

    fn lose(&mut self, link: &mut Link, reason: ConnectionError) {
        match link.phase {
            Phase::Open(peer) => {
                self.open.remove(&peer);
                let mut inbox = self.mailbox.inbox();
                link.deliver(&mut inbox);
                report_ending(peer, &reason, &mut inbox.reports);
            }
            Phase::Handshake { .. } if link.quic.side().is_client() => self.failures.push(reason),
            _ => {}
        }
        link.phase = Phase::Over;
    }

    fn insert(&mut self, handle: ConnectionHandle, quic: Connection, now: Instant) {
        if self.slots.len() <= handle.0 {
            self.slots.resize_with(handle.0 + 1, Slot::default);
        }
        self.slots[handle.0].link = Some(Box::new(Link::new(quic, self.tuning, now)));
        self.mark_ready(handle);
    }

    fn remove(&mut self, handle: ConnectionHandle) {
        let slot = &mut self.slots[handle.0];
        (slot.link, slot.due) = (None, None);
        self.gate.ended(handle);
        self.endpoint.handle_event(handle, EndpointEvent::drained());
    }

    fn mark_ready(&mut self, handle: ConnectionHandle) {
        if !mem::replace(&mut self.slots[handle.0].ready, true) {
            self.ready.push_back(handle);
        }
    }

    fn link(&mut self, handle: ConnectionHandle) -> Option<&mut Link> {
        self.slots.get_mut(handle.0)?.link.as_deref_mut()
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.slots.iter().filter_map(|slot| slot.link.as_deref())
    }
}

impl Drop for Driver {
    /// Only a panic leaves peers open, and the game must not wait for them for ever.
    fn drop(&mut self) {
        let mut inbox = self.mailbox.inbox();
        for &peer in self.open.keys() {
            inbox.reports.push(peer, Report::Failed, TASK_STOPPED.as_bytes());
        }
    }
}
