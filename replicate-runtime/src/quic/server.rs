//! The server's transport.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::{Endpoint, ServerConfig};

use super::address::Address;
use super::config::{IdentitySource, QuicServerConfig};
use super::driver::Driver;
use super::error::BindError;
use super::farewells::Farewells;
use super::fingerprint::Fingerprint;
use super::guest::Guest;
use super::handle::DriverHandle;
use super::identity::Identity;
use super::limiter::HandshakeLimiter;
use super::socket::{Capacity, Socket};
use super::tls::{self, IdentityHandle};
use super::{background, reset, tuning};
use crate::transport::{PeerId, Transport, TransportEvent, TransportSettings};

/// Listens for [`QuicClient`](super::QuicClient)s. Dropping it closes their connections.
///
/// ```
/// use replicate_runtime::quic::QuicServer;
/// use replicate_runtime::{Classes, Server, ServerConfig};
///
/// let transport = QuicServer::bind("127.0.0.1:0")?; // "[::]:7777" to serve other machines
/// println!("join with {}", transport.join_string());
/// let server = Server::new(Classes::new(), ServerConfig::default(), transport)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// If a server dies and another binds its address on the same machine, its clients learn of that with their next
/// packet, and do not wait to time out. That takes the same [`Identity`], or on Linux the default of none.
pub struct QuicServer {
    driver: DriverHandle,
    local_address: SocketAddr,
    public_address: Address,
    identity: IdentityHandle,
}

impl QuicServer {
    /// Listens on a UDP address, given as text or as a `SocketAddr`, with a certificate made on the spot.
    ///
    /// `127.0.0.1:7777` serves this machine, `0.0.0.0:7777` all of IPv4, and `[::]:7777` IPv6 as well. Port 0 takes
    /// any free one. A host name is looked up, which blocks, and its IPv4 address is preferred.
    ///
    /// It asks for socket buffers of 4 MiB. Linux caps them at `net.core.rmem_max` and `net.core.wmem_max`, so raise
    /// those for hundreds of clients.
    ///
    /// # Errors
    /// If the address is malformed or not this machine's, or the port is in use or forbidden.
    pub fn bind(address: impl ToString) -> Result<Self, BindError> {
        Self::bind_with(address, QuicServerConfig::default())
    }

    /// Like [`bind`](Self::bind), with settings.
    ///
    /// # Errors
    /// As for `bind`, and if the identity, the public address or the crypto provider is unusable.
    pub fn bind_with(address: impl ToString, config: QuicServerConfig) -> Result<Self, BindError> {
        Self::bind_beside(listening_address(&address.to_string())?, config, None)
    }

    pub(super) fn bind_beside(
        address: SocketAddr,
        config: QuicServerConfig,
        guest: Option<Arc<dyn Guest>>,
    ) -> Result<Self, BindError> {
        let refused = |cause| BindError::of_socket(address, cause);
        let runtime = background::udp_thread().map_err(refused)?;
        let _context = runtime.enter();
        let socket = Socket::bind(address, Capacity::SERVER).map_err(refused)?;
        let local_address = socket.local_address().map_err(refused)?;
        let public_address = public_address(config.public_address.as_deref(), local_address)?;

        let is_kept = !matches!(config.identity, IdentitySource::Fresh);
        let identity = match config.identity {
            IdentitySource::Fresh => Identity::generate()?,
            IdentitySource::File(path) => Identity::load_or_create(path)?,
            IdentitySource::Given(identity) => identity,
        };
        let place = format!("{local_address} {} {public_address}", own_address(local_address));
        let endpoint = reset::endpoint_config(identity.secret(), is_kept, &place);
        let identity = IdentityHandle::new(identity, config.provider.unwrap_or_else(tls::default_provider))?;
        let mut quic = ServerConfig::with_crypto(Arc::new(tls::server(&identity, guest.as_ref())?));
        let mut transport = tuning::transport_config();
        guest.iter().for_each(|guest| guest.tune(&mut transport));
        // quinn's limits on undecided newcomers never come into play: the driver decides on each as it arrives.
        quic.transport_config(transport.into());
        let endpoint = Endpoint::new(endpoint.into(), Some(quic.into()), false, None);

        let handshakes = HandshakeLimiter::new(config.max_pending_handshakes, Instant::now());
        let driver = DriverHandle::spawn(runtime.clone(), None, |queues| async move {
            let mut driver = Driver::new(socket, endpoint, queues, config.tuning, Some(handshakes), guest);
            while !driver.has_stopped() {
                driver.turn(None).await;
            }
        });
        Ok(Self { driver, local_address, public_address, identity })
    }

    /// What a client joins with: `address#fingerprint`. It is not a secret.
    ///
    /// The address is the [public one](QuicServerConfig::public_address) if there is one, and otherwise the one the
    /// server listens on. For a wildcard, it is this machine's address on its first network.
    pub fn join_string(&self) -> String {
        format!("{}#{}", self.public_address, self.fingerprint())
    }

    /// Where the server listens, with the port that it was given if it asked for 0.
    pub fn local_address(&self) -> SocketAddr {
        self.local_address
    }

    /// The fingerprint of the server's certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        self.identity.fingerprint()
    }

    /// A handle with which to replace the certificate while the server runs.
    pub fn identity_handle(&self) -> IdentityHandle {
        self.identity.clone()
    }

    /// A handle with which to wait, before the program exits, until the clients have been told.
    pub fn farewells(&self) -> Farewells {
        self.driver.farewells()
    }
}

impl Transport for QuicServer {
    fn configure(&mut self, settings: TransportSettings) {
        self.driver.configure(settings);
    }

    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        self.driver.poll()
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.driver.send(peer, packet);
    }

    fn flush(&mut self) {
        self.driver.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.driver.close(peer, farewell);
    }

    fn wait_for_farewells(&mut self) {
        self.farewells().wait_blocking();
    }
}

impl fmt::Debug for QuicServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuicServer").field("join_string", &self.join_string()).finish_non_exhaustive()
    }
}

pub(super) fn listening_address(text: &str) -> Result<SocketAddr, BindError> {
    let address = Address::parse(text, None).map_err(BindError::InvalidAddress)?;
    let found = address
        .resolve()
        .map_err(|cause| BindError::InvalidAddress(format!("cannot find the host {address}: {cause}")))?;
    Ok(found.iter().copied().find(SocketAddr::is_ipv4).unwrap_or(found[0]))
}

pub(super) fn public_address(given: Option<&str>, local: SocketAddr) -> Result<Address, BindError> {
    match given {
        Some(text) => match Address::parse(text, Some(local.port())).map_err(BindError::InvalidAddress)? {
            address if address.is_destination() => Ok(address),
            address => Err(BindError::InvalidAddress(format!("no client can connect to the public address {address}"))),
        },
        None => Ok(Address::Numeric(own_address(local))),
    }
}

fn own_address(local: SocketAddr) -> SocketAddr {
    if !local.ip().is_unspecified() {
        return local;
    }
    let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    // Virtual bridges are made after the real interfaces, so they have higher numbers.
    interfaces.sort_by_key(|interface| (!interface.is_oper_up(), interface.index));
    SocketAddr::new(stand_in(local.ip(), interfaces.iter().map(if_addrs::Interface::ip)), local.port())
}

/// The address of this machine that others are most likely to reach a wildcard by.
fn stand_in(wildcard: IpAddr, own: impl Iterator<Item = IpAddr>) -> IpAddr {
    let usable = |ip: &IpAddr| match ip {
        IpAddr::V4(ip) => !ip.is_loopback() && !ip.is_link_local(),
        IpAddr::V6(ip) => wildcard.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
    };
    own.filter(usable).min_by_key(IpAddr::is_ipv6).unwrap_or(Ipv4Addr::LOCALHOST.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(wildcard: &str, own: &[&str]) -> String {
        stand_in(wildcard.parse().unwrap(), own.iter().map(|ip| ip.parse().unwrap())).to_string()
    }

    #[test]
    fn a_wildcard_is_shown_as_an_address_that_others_can_reach() {
        let own = ["127.0.0.1", "::1", "fe80::1", "169.254.1.1", "2001:db8::2", "192.168.1.20", "172.17.0.1"];
        assert_eq!(chosen("0.0.0.0", &own), "192.168.1.20");
        assert_eq!(chosen("::", &own), "192.168.1.20");
        assert_eq!(chosen("::", &own[..5]), "2001:db8::2");
        assert_eq!(chosen("0.0.0.0", &own[..5]), "127.0.0.1");
    }
}
