//! What a game may change about either end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;

use super::identity::Identity;
use super::tls::Unpinned;
use super::tuning::Tuning;

/// Settings for [`QuicServer::bind_with`](super::QuicServer::bind_with).
#[derive(Clone, Debug)]
#[must_use]
pub struct QuicServerConfig {
    pub(super) identity: IdentitySource,
    pub(super) public_address: Option<String>,
    pub(super) max_connections: usize,
    pub(super) max_pending_handshakes: usize,
    pub(super) provider: Option<Arc<CryptoProvider>>,
    pub(super) tuning: Tuning,
}

/// Settings for [`QuicClient::connect_with`](super::QuicClient::connect_with) and
/// [`start_with`](super::QuicClient::start_with).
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
        /// The silence after which a connection ends: 10 s by default, and kept between 100 ms and a day.
        ///
        /// The shorter of the two ends' settings applies to both. Keep-alives are sent for you.
        pub fn idle_timeout(mut self, timeout: Duration) -> Self {
            self.tuning.idle_timeout = Tuning::clamp_timeout(timeout);
            self
        }

        /// How long a connection may take to be made: 5 s by default, and kept between 100 ms and a day. A peer that
        /// is silent for the idle timeout is given up on sooner.
        pub fn handshake_timeout(mut self, timeout: Duration) -> Self {
            self.tuning.handshake_timeout = Tuning::clamp_timeout(timeout);
            self
        }

        /// Sizes the buffers for a byte budget above the default of 128 KiB a second. Set it at both ends.
        ///
        /// For each connection, an eighth of this may wait to be sent and half of it may wait for the next tick.
        /// Packets beyond that are lost.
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
            max_connections: 2560,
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

    /// The most connections at once; 2,560 by default. Further clients are refused.
    ///
    /// Keep it above twice [`Limits::connections`](crate::Limits::connections), which counts the admitted ones alone.
    /// Otherwise strangers who connect and never log in can hold every place.
    pub fn max_connections(mut self, limit: usize) -> Self {
        self.max_connections = limit;
        self
    }

    /// The most unfinished handshakes at once; 512 by default, and at least 2. Further clients wait and try again.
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
