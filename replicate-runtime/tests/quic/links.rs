use std::thread;
use std::time::Duration;

use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServerConfig};
use replicate_runtime::transport::{PeerId, Transport};

use crate::forwarder::Forwarder;
use crate::support::*;

#[test]
fn a_client_whose_port_changes_stays_the_same_peer() {
    let mut server = server();
    let forwarder = Forwarder::to(server.transport.local_address());
    let (mut client, peer) = server.admit(&server.join_at(forwarder.address));
    for _ in 0..3 {
        server.assert_talks_with(&mut client, peer);
        // Lets the handshake, or the check of the last port, finish.
        thread::sleep(Duration::from_millis(100));
        forwarder.change_port();
    }
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn a_quiet_connection_outlives_the_idle_timeout_and_a_cut_one_does_not() {
    let mut server = server_with(QuicServerConfig::default().idle_timeout(Duration::from_secs(1)));
    let forwarder = Forwarder::to(server.transport.local_address());
    let config = QuicClientConfig::default().idle_timeout(Duration::from_secs(1));
    let mut client = End::new(QuicClient::start_with(server.join_at(forwarder.address), config).unwrap());
    let (_, peer) = (client.connected(), server.connected());
    thread::sleep(Duration::from_secs(2));
    server.assert_talks_with(&mut client, peer);

    forwarder.route().cut = true;
    assert_eq!(server.next(), Event::TimedOut(peer));
    assert_eq!(client.next(), Event::TimedOut(SERVER));
}

#[test]
fn a_client_joins_a_server_that_was_slow_to_answer_and_then_lost_the_end_of_the_handshake() {
    let mut server = server();
    let forwarder = Forwarder::to(server.transport.local_address());
    forwarder.route().is_holding = true;
    let mut client = End::new(QuicClient::start(server.join_at(forwarder.address)).unwrap());
    thread::sleep(Duration::from_millis(1200));
    forwarder.route().cut_upstream = true;
    forwarder.route().is_holding = false;
    client.connected();
    thread::sleep(Duration::from_millis(100));
    forwarder.route().cut_upstream = false;
    let peer = server.connected();
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn an_outage_leaves_no_queue_of_stale_packets() {
    let mut server = server();
    let forwarder = Forwarder::to(server.transport.local_address());
    let (mut client, peer) = server.admit(&server.join_at(forwarder.address));
    server.assert_talks_with(&mut client, peer);

    forwarder.route().cut = true;
    for _ in 0..50 {
        (0..4).for_each(|_| server.say(peer, &[0; 1100]));
        thread::sleep(Duration::from_millis(2));
    }
    thread::sleep(Duration::from_millis(300));
    forwarder.route().cut = false;
    server.assert_talks_with(&mut client, peer);
}

#[test]
fn heavy_loss_costs_only_the_packets_that_were_lost() {
    let mut server = server();
    let forwarder = Forwarder::to(server.transport.local_address());
    let (mut client, peer) = server.admit(&server.join_at(forwarder.address));
    forwarder.route().lose_every = Some(4);
    let mut arrived = 0;
    for _ in 0..20 {
        (0..20).for_each(|_| server.say(peer, &[0; 1100]));
        let due = arrived + 13;
        eventually("three in four packets", || {
            arrived += client.tick().len();
            (arrived >= due).then_some(())
        });
    }
    assert!(arrived < 400);
}

#[test]
fn seconds_of_packets_wait_for_a_clients_next_frame_with_no_setting() {
    let mut server = server();
    let (mut client, peer) = server.admit_directly();
    for number in 0..250 {
        server.say(peer, &[number; 1100]);
        thread::sleep(Duration::from_millis(1));
    }
    server.transport.close(peer, b"");
    server.transport.farewells().wait_blocking();
    (0..250).for_each(|number| assert_eq!(client.next(), Event::Packet(SERVER, vec![number; 1100])));
}

#[test]
fn a_larger_budget_lets_more_wait_for_one_tick() {
    let mut server = server_with(QuicServerConfig::default().bytes_per_second(1 << 20));
    let (mut client, peer) = server.admit_directly();
    (0..100).for_each(|number| client.transport.send(SERVER, &[number; 1100]));
    client.transport.close(SERVER, b"");
    client.transport.farewells().wait_blocking();
    (0..100).for_each(|number| assert_eq!(server.next(), Event::Packet(peer, vec![number; 1100])));
}

#[test]
fn a_burst_to_many_clients_gives_each_its_own_packets_in_order_and_then_its_farewell() {
    let mut server = server();
    let mut clients: Vec<_> = (0..150).map(|_| server.admit_directly()).collect();
    let packet = |peer: PeerId, round: u8| [peer.0 as u8, round].repeat(400);
    for round in 0..10 {
        clients.iter().for_each(|&(_, peer)| server.transport.send(peer, &packet(peer, round)));
        server.transport.flush();
    }
    clients.iter().for_each(|&(_, peer)| server.transport.close(peer, &[peer.0 as u8]));
    server.transport.flush();
    for (client, peer) in &mut clients {
        for round in 0..10 {
            assert_eq!(client.next(), Event::Packet(SERVER, packet(*peer, round)));
        }
        assert_eq!(client.next(), Event::Closed(SERVER, vec![peer.0 as u8]));
    }
}
