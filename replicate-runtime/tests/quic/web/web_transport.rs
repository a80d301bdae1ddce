//! WebTransport clients that dribble, lie or overstay.

use std::sync::Arc;

use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connection, Endpoint, RecvStream, SendStream};
use replicate_runtime::quic::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use replicate_runtime::quic::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use replicate_runtime::quic::rustls::{self, DigitallySignedStruct, Error, SignatureScheme};
use replicate_runtime::web::{WebConfig, WebServer};
use web_transport_proto::{ConnectRequest, ConnectResponse};

use super::server_with;
use crate::support::{Event, PATIENCE, assert_says};

/// Chromium's tests are the ones that check certificates.
#[derive(Debug)]
struct Trusting;

type Verdict = Result<HandshakeSignatureValid, Error>;

impl ServerCertVerifier for Trusting {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Verdict {
        unreachable!("QUIC has only TLS 1.3")
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Verdict {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}

async fn dial(server: &WebServer) -> (Connection, SendStream, RecvStream) {
    #[expect(deprecated, reason = "it is the library's own")]
    let tls = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().dangerous();
    let mut tls = tls.with_custom_certificate_verifier(Arc::new(Trusting)).with_no_client_auth();
    tls.alpn_protocols = vec![b"h3".into()];
    let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
    let endpoint = Endpoint::client(([127, 0, 0, 1], 0).into()).unwrap();
    let connection = endpoint.connect_with(config, server.quic().local_address(), "game").unwrap().await.unwrap();
    let (send, receive) = connection.open_bi().await.unwrap();
    (connection, send, receive)
}

fn request(origin: &str) -> Vec<u8> {
    let (mut bytes, url) = (Vec::new(), url::Url::parse("https://game").unwrap());
    ConnectRequest::new(url)
        .with_header("origin".parse().unwrap(), origin.parse().unwrap())
        .encode(&mut bytes)
        .unwrap();
    bytes
}

async fn dribble(stream: &mut SendStream, bytes: &[u8]) {
    for byte in bytes {
        stream.write_all(&[*byte]).await.unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
}

fn run(test: impl Future<Output = ()>) {
    tokio::runtime::Runtime::new().unwrap().block_on(async { tokio::time::timeout(PATIENCE, test).await }).unwrap();
}

#[test]
fn a_request_and_a_farewell_may_come_a_byte_at_a_time() {
    run(async {
        let mut server = server_with(WebConfig::default());
        let (connection, mut send, mut receive) = dial(&server.transport).await;
        dribble(&mut send, &request("http://localhost")).await;
        assert_eq!(ConnectResponse::read(&mut receive).await.unwrap().status, 200);
        let peer = server.connected();
        for datagram in [&b""[..], b"\x01another session's", b"\0ours"] {
            connection.send_datagram(datagram.into()).unwrap();
        }
        assert_eq!(server.next(), Event::Packet(peer, b"ours".into()));
        // A frame of no meaning, and then one capsule in two frames.
        dribble(&mut send, b"\x21\x01?\0\x03\x68\x43\x07\0\x07\0\0\0\0bye").await;
        assert_eq!(server.next(), Event::Closed(peer, b"bye".into()));
    });
}

#[test]
fn anything_but_an_allowed_request_is_refused_and_the_game_never_hears() {
    run(async {
        let patient = replicate_runtime::quic::QuicServerConfig::default().handshake_timeout(PATIENCE * 2);
        let mut server = server_with(WebConfig::default().quic(patient));
        let endless = [&b"\x21\x80\0\xf0\0"[..], &[0; 9000]].concat();
        let plain_get = b"\x01\x03\0\0\xd1".into();
        for bytes in [request("https://example.com"), plain_get, endless] {
            let (connection, mut send, _receive) = dial(&server.transport).await;
            connection.send_datagram(b"\0early"[..].into()).unwrap();
            let _ = send.write_all(&bytes).await;
            connection.closed().await;
        }
        assert_eq!(server.tick(), []);
    });
}

#[test]
fn a_client_that_ignores_its_farewell_is_cut_off() {
    run(async {
        let mut server = server_with(WebConfig::default());
        let (connection, mut send, mut receive) = dial(&server.transport).await;
        send.write_all(&request("http://localhost")).await.unwrap();
        let peer = server.connected();
        replicate_runtime::transport::Transport::close(&mut server.transport, peer, b"go");
        assert!(receive.read_to_end(1000).await.unwrap().ends_with(b"\0\0\0\0go"));
        assert_says(connection.closed().await, "the session has ended");
    });
}
