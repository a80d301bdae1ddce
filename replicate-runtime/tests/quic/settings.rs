//! The transport follows the limits of the server or client that has it.

use std::thread;
use std::time::Duration;

use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServer, QuicServerConfig};
use replicate_runtime::{Classes, Client, ClientConfig, Limits, Server, ServerConfig};

use crate::forwarder::Forwarder;
use crate::support::*;

const TICK: Duration = Duration::from_millis(2);

fn machines(limits: Limits, listening: QuicServer, joining: QuicClient) -> (Server, Client) {
    let server = Server::new(Classes::new(), ServerConfig::default().limits(limits.clone()), listening).unwrap();
    (server, Client::new(Classes::new(), ClientConfig::default().limits(limits), joining).unwrap())
}

fn admit(server: &mut Server, client: &mut Client) {
    eventually("the admission", || {
        server.tick(TICK);
        client.tick(TICK);
        assert_eq!(client.disconnect_reason(), None);
        client.connection()
    });
}

#[test]
fn an_outage_within_the_limit_on_silence_is_survived_whatever_the_transport_was_told() {
    let brief = Duration::from_millis(200);
    let listening = QuicServer::bind_with("127.0.0.1:0", QuicServerConfig::default().idle_timeout(brief)).unwrap();
    let router = Forwarder::to(listening.local_address());
    let join_string = format!("{}#{}", router.address, listening.fingerprint());
    let joining = QuicClient::start_with(join_string, QuicClientConfig::default().idle_timeout(brief)).unwrap();
    let (mut server, mut client) = machines(Limits::default().silence(Duration::MAX), listening, joining);
    admit(&mut server, &mut client);

    router.route().cut = true;
    thread::sleep(brief * 4);
    server.tick(TICK);
    client.tick(TICK);
    assert!(client.is_connected() && server.stats(client.connection().unwrap()).is_some());
}

#[test]
fn a_client_that_loads_for_longer_than_the_server_waits_still_connects() {
    let listening = QuicServer::bind("127.0.0.1:0").unwrap();
    let joining = connect(&listening.join_string(), Default::default()).unwrap();
    let silence = Duration::from_secs(2);
    let (mut server, mut client) = machines(Limits::default().silence(silence), listening, joining);
    eventually("the server to give up", || {
        server.tick(Duration::from_millis(100));
        server.take_events().pop()
    });
    thread::sleep(silence / 2);
    client.tick(Duration::from_secs(31));
    admit(&mut server, &mut client);
}
