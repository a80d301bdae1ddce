//! A TCP connection until it is a player's: TLS, the page's files, and the WebSocket's handshake.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, LOCATION, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use super::origins::NOT_ALLOWED;
use super::web_socket::{self, Socket};
use super::web_transport::Browsers;

/// The first byte of every TLS connection.
const TLS_HANDSHAKE: u8 = 0x16;
/// For a page's files on a slow link.
const LONGEST_VISIT: Duration = Duration::from_secs(120);
/// For a browser to try WebTransport, by timers that may be throttled.
const LONGEST_CHOICE: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: usize = 32 << 10;

pub(super) struct Site {
    pub browsers: Arc<Browsers>,
    pub tls: TlsAcceptor,
    pub files: BTreeMap<String, Bytes>,
    pub link: String,
    /// Where WebTransport is: `host:port`, or `:port` for the host that the browser has come by.
    pub udp_address: String,
    pub handshake_timeout: Duration,
}

/// A request for a WebSocket.
struct Upgrade {
    done: OnUpgrade,
    is_allowed: bool,
}

impl Site {
    /// Gives a WebSocket, if that is what the visitor is to play over.
    pub async fn receive(self: Arc<Self>, stream: TcpStream, from: SocketAddr) -> Option<Socket> {
        let mut first = [0];
        timeout(self.handshake_timeout, stream.peek(&mut first)).await.ok()?.ok()?;
        let upgrade = if first == [TLS_HANDSHAKE] {
            self.serve(timeout(self.handshake_timeout, self.tls.accept(stream)).await.ok()?.ok()?, true).await
        } else {
            self.serve(stream, from.ip().to_canonical().is_loopback()).await
        };
        timeout(LONGEST_CHOICE, self.offer(upgrade?)).await.ok()?
    }

    /// `is_private` is whether nobody else can read or alter the stream.
    async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        is_private: bool,
    ) -> Option<Upgrade> {
        let upgrade = OnceLock::new();
        let service = service_fn(|request| {
            let response = if is_private { self.answer(request, &upgrade) } else { self.redirect() };
            std::future::ready(Ok::<_, Infallible>(response))
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(self.handshake_timeout).max_buf_size(MAX_REQUEST_BYTES);
        timeout(LONGEST_VISIT, http.serve_connection(TokioIo::new(stream), service).with_upgrades())
            .await
            .ok()?
            .ok()?;
        upgrade.into_inner()
    }

    fn redirect(&self) -> Response<Full<Bytes>> {
        let response = Response::builder().status(StatusCode::TEMPORARY_REDIRECT).header(LOCATION, &self.link);
        response.body(Full::default()).expect("a URL is a valid header")
    }

    /// A WebSocket may have any path, so that a proxy can put it anywhere.
    fn answer(&self, mut request: Request<Incoming>, upgrade: &OnceLock<Upgrade>) -> Response<Full<Bytes>> {
        if let Ok(response) = create_response_with_body(&request, Full::default) {
            let is_allowed = self.browsers.origins.allow(request.headers());
            upgrade.get_or_init(|| Upgrade { done: hyper::upgrade::on(&mut request), is_allowed });
            return response;
        }
        let path = request.uri().path();
        let path = if path.ends_with('/') { format!("{path}index.html") } else { path.into() };
        let (status, path, body) = match self.files.get(&path) {
            _ if ![Method::GET, Method::HEAD].contains(request.method()) => {
                (StatusCode::METHOD_NOT_ALLOWED, ".txt", Bytes::new())
            }
            Some(file) => (StatusCode::OK, &*path, file.clone()),
            None => (StatusCode::NOT_FOUND, "missing.txt", "This game's server has no such file.".into()),
        };
        Response::builder()
            .status(status)
            .header(CONTENT_TYPE, mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream"))
            .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
            // An old page would not match a new server.
            .header(CACHE_CONTROL, "no-cache")
            .body(Full::new(body))
            .expect("these headers are valid")
    }

    /// Tells the browser where WebTransport is, and waits to hear whether it stays.
    async fn offer(&self, upgrade: Upgrade) -> Option<Socket> {
        let mut socket = web_socket::open(upgrade.done.await.ok()?).await;
        // A page cannot read an HTTP status, but it can read this.
        if !upgrade.is_allowed {
            web_socket::refuse(socket, NOT_ALLOWED).await;
            return None;
        }
        let pinned_address = format!("{}#{}", self.udp_address, self.browsers.certificates.pins());
        socket.send(Message::text(pinned_address)).await.ok()?;
        match socket.next().await?.ok()? {
            Message::Text(_) => Some(socket),
            _ => socket.close(None).await.ok().and(None),
        }
    }
}
