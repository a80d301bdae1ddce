use std::net::UdpSocket;
use std::time::Duration;

use replicate_runtime::quic::{BindError, ConnectError, QuicClient, QuicClientConfig, QuicServer, QuicServerConfig};
use replicate_runtime::transport::{MAX_PACKET_BYTES, Transport};

use crate::forwarder::socket;
use crate::support::*;

#[test]
fn packets_of_every_allowed_size_travel_both_ways_with_no_runtime() {
    let mut server = server();
    let (mut client, peer) = server.admit_directly();
    for size in [0, 1, 600, MAX_PACKET_BYTES] {
        let packet = vec![size as u8; size];
        client.say(SERVER, &packet);
        assert_eq!(server.next(), Event::Packet(peer, packet.clone()));
        server.say(peer, &packet);
        assert_eq!(client.next(), Event::Packet(SERVER, packet));
    }
    client.say(SERVER, &[0; MAX_PACKET_BYTES + 1]);
    server.assert_talks_with(&mut client, peer);
}

#[tokio::test]
async fn both_ends_work_in_a_runtime_whose_only_thread_the_game_keeps_busy() {
    let mut server = server();
    let connecting = tokio::spawn(QuicClient::connect(server.transport.join_string()));
    let mut client = End::new(connecting.await.unwrap().unwrap());
    assert_eq!(client.tick(), [Event::Connected(SERVER, server.transport.local_address())]);
    let peer = server.connected();
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn a_pasted_join_string_works_however_it_was_wrapped() {
    let mut server = server();
    let join = server.transport.join_string();
    let (address, fingerprint) = join.split_once('#').unwrap();
    let pairs: Vec<_> = (0..32).map(|index| &fingerprint[index * 2..][..2]).collect();
    for pasted in [
        format!("  {join}\r\n"),
        format!("\u{feff}\"{join}\"\n"),
        format!("'{join}',"),
        format!("`{join}`."),
        format!("“{join}”\u{a0}"),
        format!("<{join}>\u{200b}"),
        join.to_uppercase(),
        format!("{} # {fingerprint}", address.replace(':', " : ")),
        format!("{address}#{}\r\n  {}", &fingerprint[..30], &fingerprint[30..]),
        format!("{address}#{}", pairs.join(":")),
    ] {
        let (_client, peer) = server.admit(&pasted);
        server.transport.close(peer, b"");
    }
}

#[test]
fn localhost_reaches_a_server_on_either_family() {
    for address in ["127.0.0.1:0", "LocalHost:0"].into_iter().chain(has_ipv6().then_some("[::1]:0")) {
        let mut server = End::new(QuicServer::bind(address).unwrap());
        let local = server.transport.local_address();
        let mut client = End::new(QuicClient::start(server.join_at(format!("LOCALHOST:{}", local.port()))).unwrap());
        assert_eq!(client.next(), Event::Connected(SERVER, local));
        let peer = server.connected();
        server.assert_talks_with(&mut client, peer);

        let (mut direct, peer) = server.admit_directly();
        server.assert_talks_with(&mut direct, peer);
    }
}

#[test]
fn a_malformed_join_string_is_refused_at_once_with_its_fault() {
    let pin = "ab".repeat(32);
    for (text, fault) in [
        (String::new(), "it is empty"),
        ("127.0.0.1:7777".into(), "has no fingerprint"),
        ("127.0.0.1:7777#".into(), "has no fingerprint"),
        (format!("127.0.0.1#{pin}"), "it has no port"),
        (format!("localhost#{pin}"), "it has no port"),
        (format!("7777#{pin}"), "it has no host"),
        (format!("127.0.0.1:77777#{pin}"), "up to 65535"),
        (format!("::1:7777#{pin}"), "in brackets"),
        (format!("0.0.0.0:7777#{pin}"), "to listen on"),
        (format!("127.0.0.1:0#{pin}"), "to listen on"),
        (format!("127.0.0.256:7777#{pin}"), "neither an IP address nor a name"),
        (format!("udp://127.0.0.1:7777#{pin}"), "leave out `://`"),
        (format!("a\x1b[2Jb:1#{pin}"), "a\\u{1b}[2Jb"),
        (format!("127.0.0.1:7777#{}", &pin[1..]), "63 digits instead of 64"),
        (format!("127.0.0.1:7777#{}é", &pin[1..]), "contains 'é'"),
    ] {
        assert_says(QuicClient::start(&text).unwrap_err(), fault);
    }
}

#[test]
fn a_dead_address_is_reported_as_giving_no_answer() {
    let silent = socket();
    let address = silent.local_addr().unwrap();
    let join = format!("{address}#{}", "0".repeat(64));
    let config = QuicClientConfig::default().handshake_timeout(Duration::from_millis(200));

    let mut started = End::new(QuicClient::start_with(&join, config.clone()).unwrap());
    assert!(matches!(connect(&join, config), Err(ConnectError::NoAnswer { .. })));
    let Event::Failed(SERVER, cause) = started.next() else { panic!("expected a failure") };
    assert!(matches!(cause.downcast_ref(), Some(ConnectError::NoAnswer { .. })));
    assert_says(cause, &format!("no answer from {address}"));
    assert_eq!(started.tick(), []);
}

#[test]
fn a_wrong_fingerprint_is_named_and_the_game_never_sees_that_client() {
    let (mut server, other) = (server(), server());
    let join = other.join_at(server.transport.local_address());
    // Skipping verification does not switch off a pin that was given.
    for config in [QuicClientConfig::default(), QuicClientConfig::default().unsafe_skip_verification()] {
        let Err(ConnectError::WrongFingerprint { expected, found, .. }) = connect(&join, config) else { panic!() };
        assert_eq!((expected, found), (other.transport.fingerprint(), server.transport.fingerprint()));
    }
    let (mut client, peer) = server.admit_directly();
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn a_busy_port_and_a_malformed_address_are_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let error = QuicServer::bind(address).unwrap_err();
    assert!(matches!(error, BindError::PortInUse(busy) if busy == address));
    assert_says(error, "already in use");
    assert_says(QuicServer::bind("127.0.0.1").unwrap_err(), "it has no port");
}

#[test]
fn a_public_address_replaces_the_local_one_in_the_join_string() {
    for (given, shown) in
        [(" Play.Example.com\n", "play.example.com:PORT"), ("::1", "[::1]:PORT"), ("a.test:9", "a.test:9")]
    {
        let server = server_with(QuicServerConfig::default().public_address(given));
        let port = server.transport.local_address().port().to_string();
        assert_eq!(server.transport.join_string(), server.join_at(shown.replace("PORT", &port)));
    }
    let wildcard = QuicServerConfig::default().public_address("0.0.0.0");
    assert_says(QuicServer::bind_with("127.0.0.1:0", wildcard).unwrap_err(), "no client can connect");
}

#[test]
fn a_full_server_refuses_until_someone_leaves_and_never_reuses_a_name() {
    let mut server = server_with(QuicServerConfig::default().max_connections(1));
    let (first, first_peer) = server.admit_directly();
    let refused = connect(&server.transport.join_string(), QuicClientConfig::default());
    assert!(matches!(refused, Err(ConnectError::Refused)), "{refused:?}");

    drop(first);
    assert_eq!(server.next(), Event::Closed(first_peer, vec![]));
    assert_ne!(server.admit_directly().1, first_peer);
}

#[test]
fn a_crowd_joins_at_once_and_each_gets_its_own_packets() {
    let mut server = server();
    let join = server.transport.join_string();
    let config = QuicClientConfig::default().handshake_timeout(PATIENCE);
    let mut clients: Vec<_> =
        (0..80).map(|_| End::new(QuicClient::start_with(&join, config.clone()).unwrap())).collect();
    for _ in &clients {
        server.connected();
    }
    for (number, client) in (0..).zip(&mut clients) {
        client.connected();
        client.say(SERVER, &[number]);
    }
    for _ in &clients {
        let Event::Packet(peer, packet) = server.next() else { panic!("expected a packet") };
        server.transport.send(peer, &packet);
    }
    server.transport.flush();
    for (number, client) in (0..).zip(&mut clients) {
        assert_eq!(client.next(), Event::Packet(SERVER, vec![number]));
    }
}
