//! A server that dies without a word, and what its clients hear from the next.

use std::thread;
use std::time::Duration;

use replicate_runtime::quic::{Identity, QuicServer, QuicServerConfig};

use crate::forwarder::Forwarder;
use crate::support::*;

fn assert_that_a_successor_resets_every_client(config: QuicServerConfig, count: usize) {
    let mut server = server_with(config.clone());
    let (address, farewells) = (server.transport.local_address(), server.transport.farewells());
    let routers: Vec<_> = (0..count).map(|_| Forwarder::to(address)).collect();
    let mut clients: Vec<_> = routers.iter().map(|router| server.admit(&server.join_at(router.address)).0).collect();
    routers.iter().for_each(|router| router.route().cut = true);
    drop(server);
    farewells.wait_blocking();

    let _successor = eventually("the port", || QuicServer::bind_with(address, config.clone()).ok());
    routers.iter().for_each(|router| router.change_port());
    routers.iter().for_each(|router| router.route().cut = false);
    clients.iter_mut().for_each(|client| client.say(SERVER, b"anyone there?"));
    for client in &mut clients {
        let Event::Failed(SERVER, cause) = client.next() else { panic!("expected a reset") };
        assert_says(cause, "may have restarted");
    }
}

#[test]
fn a_server_that_kept_its_identity_tells_its_old_clients_that_it_has_restarted() {
    assert_that_a_successor_resets_every_client(QuicServerConfig::default().identity(Identity::generate().unwrap()), 8);
}

#[test]
#[cfg(target_os = "linux")]
fn so_does_one_that_keeps_none() {
    assert_that_a_successor_resets_every_client(QuicServerConfig::default(), 1);
}

#[test]
fn a_server_cannot_reset_the_clients_of_another_with_the_same_identity() {
    let config = QuicServerConfig::default().identity(Identity::generate().unwrap()).public_address("example.com:1");
    let (mut server, twin) = (server_with(config.clone()), server_with(config));
    let router = Forwarder::to(server.transport.local_address());
    let (mut client, peer) = server.admit(&server.join_at(router.address));
    server.assert_talks_with(&mut client, peer);

    router.route().server = twin.transport.local_address();
    client.say(SERVER, b"astray");
    thread::sleep(Duration::from_millis(300));
    router.route().server = server.transport.local_address();
    server.say(peer, b"still here");
    assert_eq!(client.next(), Event::Packet(SERVER, b"still here".to_vec()));
}
