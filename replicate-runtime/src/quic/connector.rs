//! How a client reaches its server: it tries each of the host's addresses, and keeps the first that answers.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::{ClientConfig, ConnectionError, Endpoint, TransportErrorCode};

use super::address::{Address, JoinString, canonical};
use super::config::QuicClientConfig;
use super::driver::Driver;
use super::error::{ConnectError, printable};
use super::queues::Queues;
use super::socket::{Capacity, Socket};
use super::tls::{self, Verifier};
use super::tuning::{Tuning, transport_config};

/// The head start that each address has over the next.
const STAGGER: Duration = Duration::from_millis(100);
const MAX_ADDRESSES: usize = 8;

/// Once one address has said no, how long the others still have to say yes.
const GRACE: Duration = Duration::from_secs(1);

/// The number of TLS's `no_application_protocol` alert.
const NO_APPLICATION_PROTOCOL: u8 = 120;

#[derive(Clone)]
pub(super) struct Connector {
    address: Address,
    verifier: Arc<Verifier>,
    config: ClientConfig,
    tuning: Tuning,
}

impl Connector {
    /// Finds every mistake that needs no network.
    pub fn new(join_string: &str, config: QuicClientConfig) -> Result<Self, ConnectError> {
        let JoinString { address, fingerprint } = JoinString::parse(join_string)?;
        let verifier = Arc::new(Verifier::new(fingerprint, config.unpinned, config.provider)?);
        let mut quic = ClientConfig::new(Arc::new(tls::client(verifier.clone())?));
        quic.transport_config(transport_config().into());
        Ok(Self { address, verifier, config: quic, tuning: config.tuning })
    }

    /// Gives the driver of the connection, or `None` if the game lost interest first.
    pub async fn connect(self, queues: Arc<Queues>) -> Result<Option<Driver>, ConnectError> {
        let began = Instant::now();
        let mut deadline = began + self.tuning.handshake_timeout;
        let found = tokio::select! {
            found = self.resolve(deadline) => found,
            () = queues.stop_requested() => return Ok(None),
        };
        let found = found.map_err(|cause| ConnectError::UnknownHost { host: self.address.to_string(), cause })?;
        let (socket, mut untried) = open_socket(alternate_families(found)).map_err(ConnectError::System)?;
        untried.reverse();

        let endpoint = Endpoint::new(Arc::default(), None, false, None);
        let mut driver = Driver::new(socket, endpoint, queues, self.tuning, None, None);
        let mut next_attempt = began;
        while !driver.has_connected() {
            let now = Instant::now();
            if driver.has_stopped() {
                return Ok(None);
            }
            if !driver.failures().is_empty() {
                deadline = deadline.min(now + GRACE);
            }
            if now >= deadline || (untried.is_empty() && !driver.has_connections()) {
                return Err(self.explain(driver.failures(), now - began));
            }
            if now >= next_attempt
                && let Some(address) = untried.pop()
            {
                next_attempt = now + STAGGER;
                let attempt = driver.connect(self.config.clone(), address, &self.address.host());
                if let (Err(error), false, true) = (attempt, driver.has_connections(), untried.is_empty()) {
                    return Err(ConnectError::Handshake(error.to_string()));
                }
            }
            driver.turn(Some(if untried.is_empty() { deadline } else { deadline.min(next_attempt) })).await;
        }
        driver.abandon_handshakes();
        Ok(Some(driver))
    }

    async fn resolve(&self, deadline: Instant) -> io::Result<Vec<SocketAddr>> {
        if let Address::Numeric(address) = self.address {
            return Ok(vec![address]);
        }
        let address = self.address.clone();
        let lookup = tokio::task::spawn_blocking(move || address.resolve());
        let answer = tokio::time::timeout_at(deadline.into(), lookup).await;
        answer.map_err(|_| io::Error::new(io::ErrorKind::TimedOut, "the lookup timed out"))??
    }

    /// An answer from any address says more than silence from the others.
    fn explain(&self, failures: &[ConnectionError], waited: Duration) -> ConnectError {
        if let Some(refusal) = self.verifier.refusal() {
            return refusal;
        }
        match failures.iter().find(|failure| **failure != ConnectionError::TimedOut) {
            None => ConnectError::NoAnswer { address: self.address.to_string(), waited },
            Some(ConnectionError::ConnectionClosed(close)) => match close.error_code {
                TransportErrorCode::CONNECTION_REFUSED | TransportErrorCode::APPLICATION_ERROR => ConnectError::Refused,
                code if code == TransportErrorCode::crypto(NO_APPLICATION_PROTOCOL) => {
                    ConnectError::Handshake(format!("{} is a QUIC server, but not a replicate one", self.address))
                }
                _ => ConnectError::Handshake(printable(close)),
            },
            Some(other) => ConnectError::Handshake(printable(other)),
        }
    }
}

/// Keeps the system's order within each family, but lets no broken family hold up the other.
fn alternate_families(found: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut seen = [0, 0];
    let mut ranked: Vec<_> = (found.into_iter().map(canonical))
        .map(|address| {
            let rank = &mut seen[usize::from(address.is_ipv6())];
            *rank += 1;
            (*rank, address)
        })
        .collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, address)| address).take(MAX_ADDRESSES).collect()
}

/// Opens one socket for as many of the addresses as this machine can reach, and gives them in the form it needs.
fn open_socket(mut addresses: Vec<SocketAddr>) -> io::Result<(Socket, Vec<SocketAddr>)> {
    let bind = |ip: IpAddr| Socket::bind(SocketAddr::new(ip, 0), Capacity::CLIENT);
    // Staying on loopback spares local play a firewall's question.
    let all_are = |ip: IpAddr| addresses.iter().all(|address| address.ip() == ip);
    if let Some(loopback) = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()].into_iter().find(|&ip| all_are(ip))
    {
        return Ok((bind(loopback)?, addresses));
    }
    if addresses.iter().any(SocketAddr::is_ipv6) {
        match bind(Ipv6Addr::UNSPECIFIED.into()) {
            Ok(socket) => return Ok((socket, addresses.into_iter().map(as_ipv6).collect())),
            Err(error) if addresses.iter().all(SocketAddr::is_ipv6) => return Err(error),
            Err(_) => addresses.retain(SocketAddr::is_ipv4),
        }
    }
    Ok((bind(Ipv4Addr::UNSPECIFIED.into())?, addresses))
}

fn as_ipv6(address: SocketAddr) -> SocketAddr {
    match address {
        SocketAddr::V4(address) => (address.ip().to_ipv6_mapped(), address.port()).into(),
        SocketAddr::V6(_) => address,
    }
}
