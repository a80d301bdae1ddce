//! The server's transport.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::{fmt, io};

use quinn_proto::ServerConfig;

use super::address::Address;
use super::config::{IdentitySource, QuicServerConfig};
use super::driver::{Driver, Role};
use super::error::BindError;
use super::farewells::Farewells;
use super::fingerprint::Fingerprint;
use super::identity::Identity;
use super::mailbox::Mailbox;
use super::port::Port;
use super::socket::{Capacity, Socket};
use super::{background, tls};
use crate::transport::{PeerId, Transport, TransportEvent};

/// Listens for [`QuicClient`](super::QuicClient)s. Dropping it closes their connections.
pub struct QuicServer {
    port: Port,
    local_address: SocketAddr,
    public_address: Address,
    fingerprint: Fingerprint,
}

impl QuicServer {
    /// Listens on a UDP address, given as text or as a `SocketAddr`, with a certificate made on the spot.
    ///
    /// `127.0.0.1:7777` serves this machine, `0.0.0.0:7777` all of IPv4, and `[::]:7777` IPv6 as well. Port 0 takes
    /// any free one. A host name is looked up, which blocks, and its IPv4 address is preferred.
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
        let address = listening_address(&address.to_string())?;
        let refused = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AddrInUse => BindError::PortInUse(address),
            _ => BindError::System { address, cause },
        };
        let runtime = background::runtime().map_err(refused)?;
        let _context = runtime.enter();
        let socket = Socket::bind(address, Capacity::SERVER).map_err(refused)?;
        let local_address = socket.local_address().map_err(refused)?;
        let public_address = public_address(config.public_address.as_deref(), local_address)?;

        let identity = match config.identity {
            IdentitySource::Fresh => Identity::generate()?,
            IdentitySource::File(path) => Identity::load_or_create(path)?,
            IdentitySource::Given(identity) => identity,
        };
        let fingerprint = identity.fingerprint();
        let mut quic = ServerConfig::with_crypto(Arc::new(tls::server(identity, config.provider)?));
        // quinn's limits on undecided newcomers never come into play: the driver decides on each as it arrives.
        quic.transport_config(config.tuning.transport_config());

        let (max_connections, max_pending) = (config.max_connections, config.max_pending_handshakes);
        let mailbox = Arc::new(Mailbox::default());
        let role = Role::Server { config: quic, max_connections, max_pending };
        let mut driver = Driver::new(socket, mailbox.clone(), config.tuning, role);
        let port = Port::new(mailbox, runtime.clone(), None);
        port.spawn(async move {
            while !driver.has_stopped() {
                driver.turn(None).await;
            }
        });
        Ok(Self { port, local_address, public_address, fingerprint })
    }

    /// What a client joins with: `address#fingerprint`. It is not a secret.
    ///
    /// The address is the [public one](QuicServerConfig::public_address) if there is one, and otherwise the one the
    /// server listens on. For a wildcard, it is this machine's address on its first network.
    pub fn join_string(&self) -> String {
        format!("{}#{}", self.public_address, self.fingerprint)
    }

    /// Where the server listens, with the port that it was given if it asked for 0.
    pub fn local_address(&self) -> SocketAddr {
        self.local_address
    }

    /// The fingerprint of the server's certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// A handle with which to wait, before the program exits, until the clients have been told.
    pub fn farewells(&self) -> Farewells {
        self.port.farewells()
    }
}

impl Transport for QuicServer {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        self.port.poll()
    }

    fn send(&mut self, peer: PeerId, packet: &[u8]) {
        self.port.send(peer, packet);
    }

    fn flush(&mut self) {
        self.port.flush();
    }

    fn close(&mut self, peer: PeerId, farewell: &[u8]) {
        self.port.close(peer, farewell);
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

fn listening_address(text: &str) -> Result<SocketAddr, BindError> {
    let address = Address::parse(text, None).map_err(BindError::InvalidAddress)?;
    let found = address
        .resolve()
        .map_err(|cause| BindError::InvalidAddress(format!("cannot find the host {address}: {cause}")))?;
    Ok(found.iter().copied().find(SocketAddr::is_ipv4).unwrap_or(found[0]))
}

fn public_address(given: Option<&str>, local: SocketAddr) -> Result<Address, BindError> {
    match given {
        Some(text) => match Address::parse(text, Some(local.port())).map_err(BindError::InvalidAddress)? {
            address if address.is_destination() => Ok(address),
            address => Err(BindError::InvalidAddress(format!("no client can connect to the public address {address}"))),
        },
        None if local.ip().is_unspecified() => {
            let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
            // Virtual bridges are made after the real interfaces, so they have higher numbers.
            interfaces.sort_by_key(|interface| (!interface.is_oper_up(), interface.index));
            let ip = stand_in(local.ip(), interfaces.iter().map(if_addrs::Interface::ip));
            Ok(Address::Numeric(SocketAddr::new(ip, local.port())))
        }
        None => Ok(Address::Numeric(local)),
    }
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
