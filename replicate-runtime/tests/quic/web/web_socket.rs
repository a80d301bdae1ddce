//! WebSocket clients that stall, flood or come from elsewhere.

use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use replicate_runtime::quic::QuicServerConfig;
use replicate_runtime::transport::{PeerId, Transport};
use replicate_runtime::web::{WebConfig, WebServer};
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message, WebSocket};

use super::server_with;
use crate::support::{End, Event, PATIENCE, assert_says};

/// Also gives the server's first message.
fn open(server: &WebServer, origin: Option<&str>) -> (WebSocket<TcpStream>, Message) {
    let stream = TcpStream::connect(server.tcp_address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = ClientRequestBuilder::new(format!("ws://{}", server.tcp_address()).parse().unwrap());
    let request = origin.into_iter().fold(request, |request, origin| request.with_header("Origin", origin));
    let (mut socket, _) = tungstenite::client(request, stream).unwrap();
    let first = socket.read().unwrap();
    (socket, first)
}

fn join(server: &mut End<WebServer>) -> (WebSocket<TcpStream>, PeerId) {
    let (mut socket, _) = open(&server.transport, Some("http://localhost:8080"));
    socket.send(Message::text("")).unwrap();
    (socket, server.connected())
}

#[test]
fn only_the_allowed_origins_are_offered_a_game() {
    let quic = QuicServerConfig::default().public_address("play.example.com:7777");
    let server =
        server_with(WebConfig::default().quic(quic).allow_origin("\u{feff}“HTTPS://Games.Example.com:443/mine”\r\n"));
    for origin in ["https://games.example.com", "https://play.example.com:7777", "http://127.0.0.1:3", "http://[::1]"] {
        assert_eq!(
            open(&server.transport, Some(origin)).1,
            Message::text(server.transport.pinned_address().to_string())
        );
    }
    let strangers =
        ["http://games.example.com", "https://games.example.com:444", "https://localhost.example.com", "null"];
    for origin in strangers.map(Some).into_iter().chain([None]) {
        assert!(open(&server.transport, origin).1.is_close(), "{origin:?}");
    }
    assert!(open(&server_with(WebConfig::default().allow_any_origin()).transport, Some("null")).1.is_text());
}

#[test]
fn a_stall_leaves_little_to_catch_up_on_and_the_farewell_still_comes() {
    let mut server = server_with(WebConfig::default());
    let (mut socket, peer) = join(&mut server);
    for _ in 0..200 {
        (0..100).for_each(|_| server.transport.send(peer, &[1; 1000]));
        server.transport.flush();
        sleep(Duration::from_millis(2));
    }
    sleep(Duration::from_millis(300));
    server.transport.close(peer, "à bientôt".as_bytes());
    let mut stale = 0;
    let farewell = loop {
        match socket.read().unwrap() {
            Message::Text(farewell) => break farewell,
            message => stale += message.len(),
        }
    };
    // Of 20 MB. Most of it is this side's own receive buffer.
    assert!(stale < 500_000, "{stale}");
    assert_eq!(farewell, "à bientôt");
}

#[test]
fn a_flood_fills_only_its_own_share_and_a_long_message_ends_it() {
    let mut server = server_with(WebConfig::default());
    let ((mut flooder, peer), (mut other, other_peer)) = (join(&mut server), join(&mut server));
    (0..300).for_each(|_| flooder.send(Message::binary(vec![0; 1000])).unwrap());
    flooder.send(Message::binary(vec![0; 1151])).unwrap();
    while !flooder.read().is_ok_and(|message| message.is_close()) {}
    let events = server.tick();
    assert!((10..70).contains(&events.len()), "{}", events.len());
    let Some(Event::Failed(failed, cause)) = events.last() else { panic!("{:?}", events.last()) };
    assert_eq!(*failed, peer);
    assert_says(cause, "too long");

    other.send(Message::binary(vec![7; 1150])).unwrap();
    assert_eq!(server.next(), Event::Packet(other_peer, vec![7; 1150]));
}

#[test]
fn a_client_that_answers_no_ping_times_out() {
    let mut server =
        server_with(WebConfig::default().quic(QuicServerConfig::default().idle_timeout(Duration::from_millis(200))));
    let (_socket, peer) = join(&mut server);
    assert_eq!(server.next(), Event::TimedOut(peer));
}

#[test]
fn dropping_the_server_tells_its_clients_and_frees_its_ports() {
    let mut server = server_with(WebConfig::default());
    let ((mut socket, _), address) = (join(&mut server), server.transport.tcp_address());
    drop(server);
    assert_eq!(socket.read().unwrap(), Message::text(""));
    crate::support::eventually("the port", || std::net::TcpListener::bind(address).ok());
}
