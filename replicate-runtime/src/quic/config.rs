//! What a game may change about either end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;

use super::identity::Identity;
use super::tls::Unpinned;
use super::tuning::Tuning;

const MIN_TIMEOUT: Duration = Duration::from_millis(100);

/// Settings for [`QuicServer::bind_with`](super::QuicServer::bind_with).
///
/// Rates, timeouts and the number of connections need no setting here: the transport takes them from the
/// [`Server`](crate::Server) that it is given to.
///
/// ```
/// use replicate_runtime::quic::{QuicServer, QuicServerConfig};
///
/// let config = QuicServerConfig::default().public_address("play.example.com:7777");
/// let server = QuicServer::bind_with("127.0.0.1:0", config)?;
/// assert!(server.join_string().starts_with("play.example.com:7777#"));
/// # Ok::<(), replicate_runtime::quic::BindError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct QuicServerConfig {
    pub(super) identity: IdentitySource,
    pub(super) public_address: Option<String>,
    pub(super) max_pending_handshakes: usize,
    pub(super) provider: Option<Arc<CryptoProvider>>,
    pub(super) tuning: Tuning,
}

/// Settings for [`QuicClient::connect_with`](super::QuicClient::connect_with) and
/// [`start_with`](super::QuicClient::start_with).
///
/// ```
/// use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServer};
///
/// # let server = QuicServer::bind("127.0.0.1:0")?;
/// # let join_string = server.join_string();
/// let config = QuicClientConfig::default().handshake_timeout(std::time::Duration::from_secs(15));
/// let client = QuicClient::start_with(join_string, config)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QuicClientConfig {
    pub(super) unpinned: Unpinned,
    pub(super) provider: Option<Arc<CryptoProvider>>,
    pub(super) tuning: Tuning,
}

#[derive(Clone, Debug)]
pub(super) enum IdentitySource {
    Fresh,
    File(PathBuf),
    Given(Identity),
}

macro_rules! settings_of_both_ends {
    () => {
        /// For a transport that you poll yourself, the silence after which a connection ends: 10 s. Keep-alives are sent
        /// for you. A server or client replaces it with its [`Limits::silence`](crate::Limits::silence).
        pub fn idle_timeout(mut self, timeout: Duration) -> Self {
            self.tuning.idle_timeout = timeout.max(MIN_TIMEOUT);
            self
        }

        /// How long a connection may take to be made: 5 s by default, and kept between 100 ms and a day.
        /// A client's includes looking the name up.
        pub fn handshake_timeout(mut self, timeout: Duration) -> Self {
            self.tuning.handshake_timeout = timeout.clamp(MIN_TIMEOUT, Duration::from_secs(24 * 60 * 60));
            self
        }

        /// For a transport that you poll yourself, the rate that each peer may send at: 128 KiB a second. Half a second
        /// of it may wait for the next poll, and on a client 8 MiB at least. A server raises it to suit its limits.
        pub fn bytes_per_second(mut self, budget: u32) -> Self {
            self.tuning.bytes_per_second = budget;
            self
        }

        /// Uses this provider for TLS instead of *ring*: aws-lc-rs, say, for its post-quantum key exchange.
        pub fn crypto_provider(mut self, provider: impl Into<Arc<CryptoProvider>>) -> Self {
            self.provider = Some(provider.into());
            self
        }
    };
}

impl Default for QuicServerConfig {
    fn default() -> Self {
        Self {
            identity: IdentitySource::Fresh,
            public_address: None,
            max_pending_handshakes: 512,
            provider: None,
            tuning: Tuning::default(),
        }
    }
}

impl QuicServerConfig {
    /// Serves with this identity. By default a server makes a new one, so its join string changes at each start.
    pub fn identity(mut self, identity: Identity) -> Self {
        self.identity = IdentitySource::Given(identity);
        self
    }

    /// Keeps the identity in this file, as [`Identity::load_or_create`] does.
    pub fn identity_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.identity = IdentitySource::File(path.into());
        self
    }

    /// The name or IP address to put in the join string, for a server behind a router or in a container.
    /// Without a port, it gets the one that the server listens on.
    pub fn public_address(mut self, address: impl ToString) -> Self {
        self.public_address = Some(address.to_string());
        self
    }

    /// Refuses clients past this many connections, before they can log in or be told why.
    ///
    /// By default there is room for all that [`Limits::connections`](crate::Limits::connections) allows, which is the
    /// better way to cap a game: under a cap set here, strangers who never log in can hold every place.
    pub fn max_connections(mut self, limit: usize) -> Self {
        self.tuning.max_connections = Some(limit);
        self
    }

    /// The most unfinished handshakes at once; 512 by default, and at least 2. Past that, the oldest of the source
    /// that has the most makes way for a source that has fewer. Other clients get no answer, and try again.
    pub fn max_pending_handshakes(mut self, limit: usize) -> Self {
        self.max_pending_handshakes = limit.max(2);
        self
    }

    settings_of_both_ends!();
}

impl QuicClientConfig {
    /// When the join string has no fingerprint, accepts a real certificate for its host, signed by one of these roots.
    pub fn trust_roots(mut self, roots: impl Into<Arc<RootCertStore>>) -> Self {
        self.unpinned = Unpinned::CheckRoots(roots.into());
        self
    }

    /// When the join string has no fingerprint, accepts any server. For development only: anyone on the path can
    /// then pose as the server, and read and change everything, logins included.
    pub fn unsafe_skip_verification(mut self) -> Self {
        self.unpinned = Unpinned::TrustAnyone;
        self
    }

    settings_of_both_ends!();
}
