//! The task behind the TCP port: it lets visitors in, and passes the game's commands to the players among them.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use socket2::{Domain, Protocol, SockRef, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{self, AbortHandle, JoinError, JoinSet};

use super::site::Site;
use super::web_socket::{Outlet, Socket};
use crate::quic::error::TASK_STOPPED;
use crate::quic::limiter::{HandshakeLimiter, Verdict};
use crate::quic::queues::{Batch, Command, Event, Queues};
use crate::quic::tuning::Tuning;
use crate::transport::PeerId;

/// What the system may hold for one player. Left alone, it would grow to megabytes of old state during a stall.
const SEND_BUFFER: usize = 32 << 10;

/// Needs a runtime's context. The IPv6 wildcard serves IPv4 as well.
pub(super) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, Some(Protocol::TCP))?;
    if address.is_ipv6() {
        // A wish: some systems have no dual stack.
        let _ = socket.set_only_v6(false);
    }
    // A restarted server need not wait for old connections to fade. On Windows, this would let others take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    socket.set_nonblocking(true)?;
    TcpListener::from_std(socket.into())
}

pub(super) struct Listener {
    site: Arc<Site>,
    queues: Arc<Queues>,
    tuning: watch::Sender<Tuning>,
    commands: Batch<Command>,

    visits: JoinSet<Option<Socket>>,
    visitors: FxHashMap<task::Id, Visitor>,
    limiter: HandshakeLimiter<task::Id>,

    sessions: JoinSet<()>,
    peers: FxHashMap<task::Id, PeerId>,
    outlets: FxHashMap<PeerId, Outlet>,
    /// Those whose farewells are on their way.
    closing: FxHashSet<PeerId>,
    peers_so_far: u64,
}

struct Visitor {
    task: AbortHandle,
    address: SocketAddr,
    /// A second handle of its stream, to set the buffer with once that carries no more files.
    stream: socket2::Socket,
}

impl Listener {
    pub fn new(site: Site, queues: Arc<Queues>, tuning: Tuning, max_visitors: usize) -> Self {
        Self {
            site: Arc::new(site),
            queues,
            tuning: watch::Sender::new(tuning),
            commands: Batch::default(),
            visits: JoinSet::new(),
            visitors: FxHashMap::default(),
            limiter: HandshakeLimiter::new(max_visitors, Instant::now()),
            sessions: JoinSet::new(),
            peers: FxHashMap::default(),
            outlets: FxHashMap::default(),
            closing: FxHashSet::default(),
            peers_so_far: 0,
        }
    }

    pub async fn run(mut self, port: TcpListener) {
        let mut accepts_from = tokio::time::Instant::now();
        loop {
            let accept = async {
                tokio::time::sleep_until(accepts_from).await;
                port.accept().await
            };
            tokio::select! {
                biased;
                () = self.queues.outbox_changed() => if self.run_commands() { break },
                Some(ended) = self.sessions.join_next_with_id() => self.forget(ended),
                Some(visit) = self.visits.join_next_with_id() => self.end_visit(visit),
                accepted = accept => {
                    // The process may be out of file handles, and asking again at once would spin.
                    if accepted.and_then(|(stream, address)| self.admit(stream, address)).is_err() {
                        accepts_from = tokio::time::Instant::now() + Duration::from_millis(10);
                    }
                }
            }
            if self.closing.is_empty() {
                self.queues.closes_sent();
            }
        }
        drop((port, self.visits, self.visitors));
        self.outlets.into_values().for_each(|outlet| outlet.close(&[], Instant::now()));
        while self.sessions.join_next().await.is_some() {}
    }

    fn admit(&mut self, stream: TcpStream, address: SocketAddr) -> io::Result<()> {
        // TCP's own handshake has proved the address.
        match self.limiter.decide(address.ip(), true, Instant::now()) {
            Verdict::Accept => {}
            Verdict::Replace(oldest) => self.remove_visitor(oldest).iter().for_each(|visitor| visitor.task.abort()),
            Verdict::Retry | Verdict::Ignore => return Ok(()),
        }
        stream.set_nodelay(true)?;
        let handle = SockRef::from(&stream).try_clone()?;
        let task = self.visits.spawn(self.site.clone().receive(stream, address));
        self.limiter.began(address.ip(), task.id());
        self.visitors.insert(task.id(), Visitor { task, address, stream: handle });
        Ok(())
    }

    fn remove_visitor(&mut self, id: task::Id) -> Option<Visitor> {
        self.limiter.ended(id);
        self.visitors.remove(&id)
    }

    fn end_visit(&mut self, visit: Result<(task::Id, Option<Socket>), JoinError>) {
        let (id, socket) = visit.unwrap_or_else(|error| (error.id(), None));
        if let Some((visitor, socket)) = self.remove_visitor(id).zip(socket)
            && self.queues.has_room(self.sessions.len(), self.tuning.borrow().max_connections())
            && visitor.stream.set_send_buffer_size(SEND_BUFFER).is_ok()
        {
            let peer = PeerId(self.peers_so_far);
            self.peers_so_far += 1;
            self.queues.announce(peer, visitor.address);
            let (outlet, session) = Outlet::new(socket, peer, self.queues.clone(), self.tuning.subscribe());
            self.outlets.insert(peer, outlet);
            self.peers.insert(self.sessions.spawn(session).id(), peer);
        }
    }

    fn forget(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        let Some(peer) = self.peers.remove(&ended.as_ref().map_or_else(JoinError::id, |ended| ended.0)) else { return };
        self.outlets.remove(&peer);
        self.closing.remove(&peer);
        if ended.is_err() {
            self.queues.inbox().events.push(peer, Event::Failed, TASK_STOPPED.as_bytes());
        }
    }

    /// Returns whether to stop.
    fn run_commands(&mut self) -> bool {
        let ((settings, stop), now) = (self.queues.take_commands(&mut self.commands), Instant::now());
        if let Some(settings) = settings {
            self.tuning.send_modify(|tuning| *tuning = tuning.with(settings));
        }
        for (peer, command, bytes) in self.commands.iter(0) {
            if command == Command::Send {
                self.outlets.get(&peer).into_iter().for_each(|outlet| outlet.send(bytes, now));
            } else if let Some(outlet) = self.outlets.remove(&peer) {
                outlet.close(bytes, now);
                self.closing.insert(peer);
            }
        }
        stop
    }
}
