use std::collections::HashSet;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{ClientConfig, ConnectionId, DatagramEvent, Endpoint, TokenMemoryCache, TokenStore, TransportConfig};
use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServerConfig, rustls};
use replicate_runtime::transport::Transport;
use tracing::{Level, Metadata, Subscriber, span};

use crate::forwarder::socket;
use crate::support::*;

/// Starts handshakes, and finishes none.
struct Staller {
    socket: UdpSocket,
    endpoint: Endpoint,
    config: ClientConfig,
    server: SocketAddr,
    proves_address: bool,
}

#[derive(Debug, PartialEq)]
enum Answer {
    Handshake,
    Retry,
    Silence,
}

impl Staller {
    #[expect(deprecated, reason = "ring is the provider that the crate is built with")]
    fn new(server: SocketAddr, proves_address: bool) -> Self {
        let mut tls = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(rustls::RootCertStore::empty())
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"replicate".to_vec()];
        let mut config =
            ClientConfig::new(Arc::new(quinn_proto::crypto::rustls::QuicClientConfig::try_from(tls).unwrap()));
        // Or the server would drop its handshakes early, at its own request.
        let mut transport = TransportConfig::default();
        transport.max_idle_timeout(None);
        config.transport_config(transport.into());
        let endpoint = Endpoint::new(Arc::default(), None, false, None);
        Self { socket: socket(), endpoint, config, server, proves_address }
    }

    fn knock(&mut self, patience: Duration) -> Answer {
        let (ours, mut quic) = self.endpoint.connect(Instant::now(), self.config.clone(), self.server, "x").unwrap();
        let deadline = Instant::now() + patience;
        let mut incoming = [0; 2048];
        while Instant::now() < deadline {
            let (now, mut outgoing) = (Instant::now(), Vec::new());
            if quic.poll_transmit(now, 1, &mut outgoing).is_some() {
                self.socket.send_to(&outgoing, self.server).unwrap();
            }
            let Ok(size) = self.socket.recv(&mut incoming) else {
                thread::sleep(Duration::from_micros(200));
                continue;
            };
            let is_retry = incoming[0] & 0xb0 == 0xb0;
            match self.endpoint.handle(now, self.server, None, None, incoming[..size].into(), &mut Vec::new()) {
                Some(DatagramEvent::ConnectionEvent(handle, event)) if handle == ours => match is_retry {
                    true if self.proves_address => quic.handle_event(event),
                    true => return Answer::Retry,
                    false => return Answer::Handshake,
                },
                _ => {}
            }
        }
        Answer::Silence
    }
}

#[test]
fn a_flood_of_handshakes_from_unproven_addresses_gets_retries_while_players_play_and_join() {
    let mut server = server_with(QuicServerConfig::default().handshake_timeout(PATIENCE * 10));
    let (mut player, peer) = server.admit_directly();
    let mut staller = Staller::new(server.transport.local_address(), false);
    let mut handshakes = 0;
    for _ in 0..10 {
        handshakes += (0..30).filter(|_| staller.knock(PATIENCE) != Answer::Retry).count();
        server.assert_talks_with(&mut player, peer);
    }
    assert!((1..=16).contains(&handshakes), "{handshakes} handshakes were begun");
    let (mut newcomer, peer) = server.admit_directly();
    server.assert_talks_with(&mut newcomer, peer);
}

#[test]
fn handshakes_that_never_finish_are_capped_and_expire() {
    let config = QuicServerConfig::default().max_pending_handshakes(4).handshake_timeout(Duration::from_secs(2));
    let mut server = server_with(config);
    let (mut player, peer) = server.admit_directly();
    let mut staller = Staller::new(server.transport.local_address(), true);
    (0..4).for_each(|_| assert_eq!(staller.knock(PATIENCE), Answer::Handshake));
    assert_eq!(staller.knock(Duration::from_millis(200)), Answer::Silence);
    server.assert_talks_with(&mut player, peer);

    // Its time is less than the idle timeout, so only the deadline on handshakes can make room for it.
    let config = QuicClientConfig::default().handshake_timeout(Duration::from_secs(8));
    let mut newcomer = End::new(QuicClient::start_with(server.transport.join_string(), config).unwrap());
    newcomer.connected();
}

/// A client that is told to retry under an id which is in use is taken for that connection, and never answered.
#[test]
fn no_two_clients_are_told_to_retry_under_the_same_id() {
    let server = server_with(QuicServerConfig::default().max_pending_handshakes(2).handshake_timeout(PATIENCE * 10));
    let mut staller = Staller::new(server.transport.local_address(), false);
    assert_eq!(staller.knock(PATIENCE), Answer::Handshake);
    let (_, mut quic) = staller.endpoint.connect(Instant::now(), staller.config, staller.server, "x").unwrap();
    let (mut greeting, mut retry, mut ids) = (Vec::new(), [0; 2048], HashSet::new());
    assert!(quic.poll_transmit(Instant::now(), 1, &mut greeting).is_some());

    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    stranger.set_read_timeout(Some(PATIENCE)).unwrap();
    // Enough for ids with 24 random bits, which are quinn's default, to repeat.
    while ids.len() < 16_000 {
        stranger.send_to(&greeting, staller.server).unwrap();
        stranger.recv(&mut retry).unwrap();
        assert_eq!(retry[0] & 0xb0, 0xb0);
        let own_id = &retry[6 + usize::from(retry[5])..];
        assert!(ids.insert(own_id[1..=own_id[0].into()].to_vec()), "one came again after {}", ids.len());
    }
}

#[test]
fn a_stranger_gets_fifty_version_negotiations_and_refusals_a_second() {
    let mut server = server_with(QuicServerConfig::default().max_connections(1));
    let (mut player, peer) = server.admit_directly();
    let mut staller = Staller::new(server.transport.local_address(), false);
    let (_, mut quic) = staller.endpoint.connect(Instant::now(), staller.config, staller.server, "x").unwrap();
    let mut greeting = Vec::new();
    assert!(quic.poll_transmit(Instant::now(), 1, &mut greeting).is_some());
    let mut of_no_version = greeting.clone();
    of_no_version[1..5].fill(0x7a);

    let (began, mut answers) = (Instant::now(), 0);
    for _ in 0..20 {
        for datagram in [&greeting, &of_no_version].repeat(10) {
            staller.socket.send_to(datagram, staller.server).unwrap();
        }
        server.assert_talks_with(&mut player, peer);
        answers += std::iter::from_fn(|| staller.socket.recv(&mut [0; 2048]).ok()).count() as u64;
    }
    assert!((50..=50 * (began.elapsed().as_secs() + 1)).contains(&answers), "{answers}");
}

#[test]
fn one_peers_flood_fills_only_its_own_share_of_a_tick() {
    let mut server = server();
    let (mut flooder, flooder_peer) = server.admit_directly();
    let (mut player, peer) = server.admit_directly();
    for size in [1000, 0] {
        for _ in 0..100 {
            (0..if size == 0 { 200 } else { 10 }).for_each(|_| flooder.transport.send(SERVER, &vec![0; size]));
            flooder.transport.flush();
            thread::sleep(Duration::from_millis(1));
        }
        player.say(SERVER, b"still here");

        let mut most = 0;
        eventually("the player's packet", || {
            let events = server.tick();
            let flood = events.iter().filter(|&event| *event == Event::Packet(flooder_peer, vec![0; size]));
            most = most.max(flood.count());
            events.contains(&Event::Packet(peer, b"still here".to_vec())).then_some(())
        });
        assert!((1..=64 * 1024 / size.max(32)).contains(&most), "{most} packets of {size} bytes in one tick");
        thread::sleep(Duration::from_millis(300));
    }
}

#[test]
fn a_run_of_polls_ends_even_if_each_brings_another_packet() {
    let mut server = server();
    let (mut client, _) = server.admit_directly();
    client.say(SERVER, b"first");
    eventually("a packet", || server.transport.poll().map(drop));
    client.say(SERVER, b"second");
    thread::sleep(Duration::from_millis(50));
    assert!(server.transport.poll().is_none());
    assert!(matches!(server.next(), Event::Packet(_, packet) if packet == b"second"));
}

#[test]
fn clients_that_come_and_go_cannot_fill_a_stalled_server() {
    let mut server = server_with(QuicServerConfig::default().max_connections(30));
    let join = server.transport.join_string();
    let admitted = (0..120).filter(|_| connect(&join, Default::default()).is_ok()).count();
    assert!((31..120).contains(&admitted), "{admitted} were admitted");
    assert!(server.tick().len() <= 2 * (30 + 64));
    assert!(connect(&join, Default::default()).is_ok());
}

#[test]
fn random_datagrams_disturb_nobody() {
    let mut server = server();
    let (mut player, peer) = server.admit_directly();
    let stranger = socket();
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize
    };
    for round in 0..2000 {
        let mut datagram: Vec<_> = (0..random() % 1600).map(|_| random() as u8).collect();
        if round % 2 == 0 && datagram.len() > 16 {
            // A long header of QUIC version 1 gets further in.
            datagram[0] |= 0xc0;
            datagram[1..6].copy_from_slice(&[0, 0, 0, 1, 8]);
            datagram[14..16].fill(0);
        }
        stranger.send_to(&datagram, server.transport.local_address()).unwrap();
        if round % 20 == 0 {
            server.assert_talks_with(&mut player, peer);
        }
    }
}

static WARNINGS: AtomicUsize = AtomicUsize::new(0);

struct WarningCounter;

impl Subscriber for WarningCounter {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::WARN
    }
    fn event(&self, _: &tracing::Event<'_>) {
        WARNINGS.fetch_add(1, Ordering::Relaxed);
    }
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn packets_that_quinn_warns_about_leave_the_log_empty() {
    tracing::subscriber::set_global_default(WarningCounter).unwrap();
    let mut server = server();
    let mut staller = Staller::new(server.transport.local_address(), false);
    staller.config.initial_dst_cid_provider(Arc::new(|| ConnectionId::new(&[7; 8])));
    assert_eq!(staller.knock(PATIENCE), Answer::Handshake);

    // The same handshake again, with a token that its first packet did not have.
    let tokens = TokenMemoryCache::default();
    tokens.insert("x", Bytes::from_static(b"token"));
    staller.config.token_store(Arc::new(tokens));
    let mut now = Instant::now();
    let (_, mut quic) = staller.endpoint.connect(now, staller.config, staller.server, "x").unwrap();
    for _ in 0..4 {
        let mut packet = Vec::new();
        while quic.poll_transmit(now, 1, &mut packet).is_some() {
            staller.socket.send_to(&std::mem::take(&mut packet), staller.server).unwrap();
        }
        now = quic.poll_timeout().unwrap();
        quic.handle_timeout(now);
    }
    let (mut player, peer) = server.admit_directly();
    server.assert_talks_with(&mut player, peer);
    assert_eq!(WARNINGS.load(Ordering::Relaxed), 0);
}
