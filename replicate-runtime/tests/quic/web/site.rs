//! The TCP port, before there is a WebSocket.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use replicate_runtime::quic::{BindError, QuicServerConfig};
use replicate_runtime::web::{WebConfig, WebServer};

use super::server_with;
use crate::support::{PATIENCE, assert_says};

fn dial(server: &WebServer) -> TcpStream {
    let stream = TcpStream::connect(server.tcp_address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// What comes until the server hangs up.
fn rest_of(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    if let Err(error) = stream.read_to_end(&mut answer) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&answer).into()
}

fn ask(server: &WebServer, request: &str) -> String {
    let mut stream = dial(server);
    let _ = write!(stream, "{request} HTTP/1.1\r\nHost: game\r\nConnection: close\r\n\r\n");
    rest_of(stream)
}

#[test]
fn it_serves_the_files_that_it_was_given_and_no_other() {
    let config = WebConfig::default().file("index.html", "home").file("/code\\my gamé.wasm", "code");
    let server = server_with(config).transport;
    let home = ask(&server, "GET /?name=ann");
    assert!(home.contains("text/html") && home.ends_with("home"), "{home}");
    assert_says(ask(&server, "GET /code/my%20gam%C3%A9.wasm"), "application/wasm");
    assert_says(ask(&server, "GET /../Cargo.toml"), "404");
    assert_says(ask(&server, "POST /"), "405");
    assert!(!ask(&server, &format!("GET /?{}", "a".repeat(100_000))).contains("home"));
}

#[test]
fn visitors_who_say_nothing_expire_or_make_way() {
    let hasty = QuicServerConfig::default().handshake_timeout(Duration::from_millis(100));
    let server = server_with(WebConfig::default().quic(hasty)).transport;
    for start in [&b""[..], b"\x16\x03", b"GET / HT"] {
        let mut stream = dial(&server);
        stream.write_all(start).unwrap();
        assert!(!rest_of(stream).contains("200"));
    }

    let crowded = QuicServerConfig::default().max_pending_handshakes(2).handshake_timeout(PATIENCE * 2);
    let server = server_with(WebConfig::default().quic(crowded)).transport;
    let _held = [dial(&server), dial(&server)];
    assert_eq!(rest_of(dial(&server)), "");
}

#[test]
fn the_link_is_encrypted_unless_it_is_on_loopback() {
    let link = |public: &str| {
        let quic = QuicServerConfig::default().public_address(public);
        server_with(WebConfig::default().quic(quic)).transport.link().to_owned()
    };
    assert_eq!(link("Play.Example.com:443"), "https://play.example.com/");
    assert_eq!(link("[2001:db8::1]:7777"), "https://[2001:db8::1]:7777/");
    assert_eq!(link("localhost:443"), "http://localhost:443/");
}

#[test]
fn a_taken_port_and_a_malformed_origin_are_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert!(matches!(WebServer::bind(taken.local_addr().unwrap()), Err(BindError::PortInUse(_))));
    for origin in ["games.example.com", "games.example.com:8080", "https://*.example.com", "null", ""] {
        let error = WebServer::bind_with("127.0.0.1:0", WebConfig::default().allow_origin(origin)).unwrap_err();
        assert_says(error, "is not one site's origin");
    }
}
