use std::thread;
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::quic::{QuicClient, QuicServer};
use replicate_runtime::transport::{MAX_FAREWELL_BYTES, Transport};
use replicate_runtime::{Classes, Client, ClientConfig, DisconnectReason, Server, ServerConfig, ServerEvent};

use crate::forwarder::{FIRST_PACKET_BYTES, Forwarder, socket};
use crate::support::*;

#[test]
fn packets_sent_just_before_a_close_arrive_before_its_farewell() {
    let mut server = server();
    let (mut client, peer) = server.admit_directly();
    // More than the send buffer holds.
    (0..30).for_each(|number| server.transport.send(peer, &[number; 1000]));
    server.transport.close(peer, &[7; MAX_FAREWELL_BYTES]);

    (0..30).for_each(|number| assert_eq!(client.next(), Event::Packet(SERVER, vec![number; 1000])));
    assert_eq!(client.next(), Event::Closed(SERVER, vec![7; MAX_FAREWELL_BYTES]));
}

#[test]
fn a_client_that_leaves_the_moment_it_connects_is_still_heard() {
    let mut server = server();
    for _ in 0..10 {
        let mut client = connect(&server.transport.join_string(), Default::default()).unwrap();
        client.send(SERVER, b"hello");
        client.close(SERVER, b"goodbye");
        let peer = server.connected();
        assert_eq!(server.next(), Event::Packet(peer, b"hello".to_vec()));
        assert_eq!(server.next(), Event::Closed(peer, b"goodbye".to_vec()));
        assert!(client.poll().is_none());
    }
}

#[test]
fn nothing_more_is_heard_of_a_peer_that_this_side_closed() {
    let mut server = server();
    let (mut client, peer) = server.admit_directly();
    client.say(SERVER, b"unread");
    client.transport.close(SERVER, b"unread too");
    client.transport.farewells().wait_blocking();

    server.transport.close(peer, b"");
    server.say(peer, b"to nobody");
    let (mut other, other_peer) = server.admit_directly();
    server.assert_talks_with(&mut other, other_peer);
}

#[test]
fn a_lost_farewell_is_repeated_before_the_wait_ends() {
    let mut server = server();
    let forwarder = Forwarder::to(server.transport.local_address());
    let (mut client, peer) = server.admit(&server.join_at(forwarder.address));
    server.assert_talks_with(&mut client, peer);

    forwarder.route().lose_next_over = Some(800);
    let farewells = server.transport.farewells();
    server.transport.close(peer, &[1; 800]);
    drop(server);
    farewells.wait_blocking();
    assert_eq!(client.next(), Event::Closed(SERVER, vec![1; 800]));
    assert_eq!(forwarder.route().lose_next_over, None);
}

#[test]
fn dropping_a_server_closes_every_connection_and_frees_its_port() {
    let mut server = server();
    let mut clients = [server.admit_directly().0, server.admit_directly().0];
    let (address, farewells) = (server.transport.local_address(), server.transport.farewells());
    drop(server);
    block_on(farewells.wait());

    // A child process that another test is starting holds every socket for an instant.
    eventually("the port", || QuicServer::bind(address).ok());
    for client in &mut clients {
        assert_eq!(client.next(), Event::Closed(SERVER, vec![]));
    }
}

#[test]
fn a_client_that_is_closed_while_connecting_stops_and_reports_nothing() {
    let silent = socket();
    let mut client = QuicClient::start(format!("{}#{}", silent.local_addr().unwrap(), "0".repeat(64))).unwrap();
    let (_, from) = eventually("a first packet", || {
        silent.recv_from(&mut [0; 2048]).ok().filter(|&(size, _)| size >= FIRST_PACKET_BYTES)
    });
    client.close(SERVER, b"");
    eventually("the client's port", || std::net::UdpSocket::bind(from).ok());
    assert!(client.poll().is_none());
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[actor]
impl Player {
    #[rpc(server, reliable)]
    fn server_wave(&mut self, cx: &mut Context<Self>) {
        cx.emit("waved");
    }

    #[rpc(client, reliable)]
    fn client_wave(&mut self, cx: &mut Context<Self>) {
        cx.emit("waved");
    }
}

fn playing() -> (Server, Client, ActorRef<Player>) {
    let (classes, socket) = (Classes::new().with::<Player>(), QuicServer::bind("127.0.0.1:0").unwrap());
    let transport: Box<dyn Transport> = Box::new(QuicClient::start(socket.join_string()).unwrap());
    let mut client = Client::new(classes.clone(), ClientConfig::default(), transport).unwrap();
    let config = ServerConfig::default().on_event(|world, event| match event {
        ServerEvent::Joined { connection, .. } => _ = world.spawn(Player, SpawnParams::player(connection)),
        other => world.emit(other),
    });
    let mut server = Server::new(classes, config, socket).unwrap();
    let player = eventually("a player", || {
        server.tick(MILLISECOND);
        client.tick(MILLISECOND);
        client.world().actors().next()
    });
    (server, client, player)
}

const MILLISECOND: Duration = Duration::from_millis(1);

#[test]
fn a_client_that_leaves_in_one_call_delivers_its_last_call_and_its_farewell() {
    let (mut server, mut client, player) = playing();
    client.world_mut().update(player, |player, cx| player.server_wave(cx)).unwrap();
    let leaving = thread::spawn(move || client.disconnect_blocking());
    let left = eventually("the leave", || {
        server.tick(MILLISECOND);
        server.world_mut().take_emitted::<ServerEvent>().pop()
    });
    leaving.join().unwrap();
    assert!(matches!(left, ServerEvent::Left { reason: DisconnectReason::Left, .. }));
    assert_eq!(server.world_mut().take_emitted::<&str>(), ["waved"]);
}

#[test]
fn a_server_that_shuts_down_in_one_call_delivers_its_last_call_and_its_reason() {
    let (mut server, mut client, player) = playing();
    server.world_mut().update(player, |player, cx| player.client_wave(cx)).unwrap();
    let leaving = thread::spawn(move || server.shutdown_blocking("bedtime"));
    let reason = eventually("the shutdown", || {
        client.tick(MILLISECOND);
        client.disconnect_reason().cloned()
    });
    leaving.join().unwrap();
    assert_eq!(reason, DisconnectReason::Shutdown("bedtime".into()));
    assert_eq!(client.world_mut().take_emitted::<&str>(), ["waved"]);
}
