//! The transport that takes native players and browsers at once.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use url::Url;

use super::certificates::Certificates;
use super::config::WebConfig;
use super::listener::{self, Listener};
use super::origins::{self, Origins};
use super::site::Site;
use super::web_transport::Browsers;
use crate::quic::error::BindError;
use crate::quic::handle::DriverHandle;
use crate::quic::server::{QuicServer, listening_address, public_address};
use crate::quic::{background, tls};
use crate::transport::{Both, PeerId, Transport, TransportEvent, TransportSettings};

/// A [`QuicServer`] that browsers can join too. Dropping it closes every connection.
///
/// Its UDP port carries native QUIC and WebTransport. The TCP port of the same number carries WebSocket, and the game's
/// page if it has been given one.
///
/// ```
/// use replicate_runtime::web::WebServer;
/// use replicate_runtime::{Classes, Server, ServerConfig};
///
/// let transport = WebServer::bind("127.0.0.1:0")?; // "[::]:7777" to serve other machines
/// println!("browsers join with {}, and others with {}", transport.link(), transport.quic().join_string());
/// let server = Server::new(Classes::new(), ServerConfig::default(), transport)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Over TCP, other machines are served only with TLS, under the server's [`Identity`](crate::quic::Identity). Browsers
/// warn of that until it is a certificate from an authority. WebTransport has short-lived certificates of its own,
/// which the server makes and renews.
pub struct WebServer {
    transports: Both<QuicServer, DriverHandle>,
    tcp_address: SocketAddr,
    link: String,
    pinned_address: PinnedAddress,
}

impl WebServer {
    /// Listens as [`QuicServer::bind`] does, over both UDP and TCP. With port 0, each takes a free port of its own.
    ///
    /// # Errors
    /// If the address is malformed or not this machine's, or either port is in use or forbidden.
    pub fn bind(address: impl ToString) -> Result<Self, BindError> {
        Self::bind_with(address, WebConfig::default())
    }

    /// Like [`bind`](Self::bind), with settings.
    ///
    /// # Errors
    /// As for [`QuicServer::bind_with`], and if an origin is malformed.
    pub fn bind_with(address: impl ToString, config: WebConfig) -> Result<Self, BindError> {
        let WebConfig { quic: settings, origins, files, certificate_turn } = config;
        let address = listening_address(&address.to_string())?;
        let refused = |cause| BindError::of_socket(address, cause);
        let runtime = background::runtime().map_err(refused)?;
        let _context = runtime.enter();
        let port = listener::bind(address).map_err(refused)?;

        let public = settings.public_address.as_deref();
        let tcp_address = port.local_addr().map_err(refused)?;
        let link = link_to(public_address(public, tcp_address)?)?;
        let browsers = Arc::new(Browsers {
            origins: Origins::new(&link, origins.as_deref())?,
            certificates: Certificates::new(
                certificate_turn,
                settings.provider.clone().unwrap_or_else(tls::default_provider),
            )?,
        });
        let quic = QuicServer::bind_beside(address, settings.clone(), Some(browsers.clone()))?;
        let udp_address = public_address(public, quic.local_address())?.to_string();
        let site = Site {
            browsers: browsers.clone(),
            tls: Arc::new(tls::serving(&quic.identity_handle(), None)?).into(),
            files,
            link: link.clone(),
            udp_address: public.map_or(format!(":{}", quic.local_address().port()), |_| udp_address.clone()),
            handshake_timeout: settings.tuning.handshake_timeout,
        };
        let tcp = DriverHandle::spawn(runtime.clone(), None, |queues| {
            Listener::new(site, queues, settings.tuning, settings.max_pending_handshakes).run(port)
        });
        Ok(Self {
            transports: Both::new(quic, tcp),
            tcp_address,
            link,
            pinned_address: PinnedAddress { udp_address, browsers },
        })
    }

    /// What a browser joins with, and where the page is. It is `http` on loopback, which browsers trust, and otherwise
    /// `https`. Its host is that of the [join string](QuicServer::join_string).
    pub fn link(&self) -> &str {
        &self.link
    }

    /// Where it listens for TCP, with the port that it was given if it asked for 0.
    pub fn tcp_address(&self) -> SocketAddr {
        self.tcp_address
    }

    /// The UDP side, which has the native join string and the handle with which to replace the identity.
    pub fn quic(&self) -> &QuicServer {
        self.transports.parts().0
    }

    /// What a browser can join with if the server has no certificate from an authority.
    pub fn pinned_address(&self) -> PinnedAddress {
        self.pinned_address.clone()
    }
}

fn link_to(address: impl fmt::Display) -> Result<String, BindError> {
    let url = Url::parse(&format!("https://{address}"))
        .map_err(|error| BindError::InvalidAddress(format!("a browser cannot reach {address}: {error}")))?;
    Ok(if origins::is_local(&url) { format!("http://{address}/") } else { url.into() })
}

impl Transport for WebServer {
    fn configure(&mut self, settings: TransportSettings) {
        self.transports.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        self.transports.poll()
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.transports.send(peer, packet);
    }

    fn flush(&mut self) {
        self.transports.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.transports.close(peer, farewell);
    }

    fn wait_for_farewells(&mut self) {
        self.transports.wait_for_farewells();
    }
}

impl fmt::Debug for WebServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebServer").field("link", &self.link).field("quic", self.quic()).finish_non_exhaustive()
    }
}

/// Displays as `address#hash,hash`, with which a page from anywhere can join a server that has no domain name.
///
/// That works over WebTransport only. The text changes as certificates are renewed, and each is good for ten days at least,
/// or until the server restarts. So keep this, and have your matchmaker hand out what it displays at the time.
#[derive(Clone)]
pub struct PinnedAddress {
    udp_address: String,
    browsers: Arc<Browsers>,
}

impl fmt::Display for PinnedAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.udp_address, self.browsers.certificates.pins())
    }
}

impl fmt::Debug for PinnedAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedAddress({self})")
    }
}
