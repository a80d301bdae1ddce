//! Waiting for a transport's events.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use replicate_runtime::quic::{ConnectError, QuicClient, QuicClientConfig, QuicServer, QuicServerConfig};
use replicate_runtime::transport::{PeerId, Transport, TransportError, TransportEvent};

/// Long enough for a busy machine; a passing test never waits it out.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// A client's name for its server.
pub const SERVER: PeerId = PeerId(0);

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Connected(PeerId, SocketAddr),
    Packet(PeerId, Vec<u8>),
    Closed(PeerId, Vec<u8>),
    TimedOut(PeerId),
    Failed(PeerId, TransportError),
}

/// A transport, and the events that a test has not yet looked at.
pub struct End<T> {
    pub transport: T,
    seen: VecDeque<Event>,
}

impl<T: Transport> End<T> {
    pub fn new(transport: T) -> Self {
        Self { transport, seen: VecDeque::new() }
    }

    /// Polls as one tick does.
    pub fn tick(&mut self) -> Vec<Event> {
        let mut events: Vec<_> = self.seen.drain(..).collect();
        while let Some(event) = self.transport.poll() {
            events.push(match event {
                TransportEvent::Connected(peer, address) => Event::Connected(peer, address.unwrap()),
                TransportEvent::Packet(peer, bytes) => Event::Packet(peer, bytes.to_vec()),
                TransportEvent::Closed(peer, bytes) => Event::Closed(peer, bytes.to_vec()),
                TransportEvent::TimedOut(peer) => Event::TimedOut(peer),
                TransportEvent::Failed(peer, cause) => Event::Failed(peer, cause),
                other => panic!("unexpected {other:?}"),
            });
        }
        events
    }

    #[track_caller]
    pub fn next(&mut self) -> Event {
        eventually("an event", || {
            self.seen = self.tick().into();
            self.seen.pop_front()
        })
    }

    #[track_caller]
    pub fn connected(&mut self) -> PeerId {
        match self.next() {
            Event::Connected(peer, _) => peer,
            other => panic!("expected a connection, got {other:?}"),
        }
    }

    pub fn say(&mut self, peer: PeerId, packet: &[u8]) {
        self.transport.send(peer, packet);
        self.transport.flush();
    }
}

impl End<QuicServer> {
    /// The join string for reaching this server through another address.
    pub fn join_at(&self, address: impl ToString) -> String {
        format!("{}#{}", address.to_string(), self.transport.fingerprint())
    }

    /// Connects a client, and gives the server's name for it.
    #[track_caller]
    pub fn admit(&mut self, join_string: &str) -> (End<QuicClient>, PeerId) {
        let mut client = End::new(QuicClient::start(join_string).unwrap());
        assert_eq!(client.connected(), SERVER);
        (client, self.connected())
    }

    #[track_caller]
    pub fn admit_directly(&mut self) -> (End<QuicClient>, PeerId) {
        self.admit(&self.transport.join_string())
    }

    #[track_caller]
    pub fn assert_talks_with(&mut self, client: &mut End<QuicClient>, peer: PeerId) {
        client.say(SERVER, b"ping");
        assert_eq!(self.next(), Event::Packet(peer, b"ping".to_vec()));
        self.say(peer, b"pong");
        assert_eq!(client.next(), Event::Packet(SERVER, b"pong".to_vec()));
    }
}

pub fn server() -> End<QuicServer> {
    End::new(QuicServer::bind("127.0.0.1:0").unwrap())
}

pub fn server_with(config: QuicServerConfig) -> End<QuicServer> {
    End::new(QuicServer::bind_with("127.0.0.1:0", config).unwrap())
}

pub fn connect(join_string: &str, config: QuicClientConfig) -> Result<QuicClient, ConnectError> {
    block_on(QuicClient::connect_with(join_string, config))
}

/// The barest of runtimes: one thread, with neither timers nor I/O.
pub fn block_on<F: Future>(future: F) -> F::Output {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
pub fn assert_says(error: impl ToString, words: &str) {
    let message = error.to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

/// Some containers have no IPv6, even on loopback.
pub fn has_ipv6() -> bool {
    let has = std::net::UdpSocket::bind("[::1]:0").is_ok();
    if !has {
        eprintln!("this machine has no IPv6 loopback, so only IPv4 is tested");
    }
    has
}
