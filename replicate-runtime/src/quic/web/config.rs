//! What a game may change about how browsers are served.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;

use super::certificates::LONGEST_TURN;
use crate::quic::config::QuicServerConfig;

/// Settings for [`WebServer::bind_with`](super::WebServer::bind_with).
///
/// ```
/// use replicate_runtime::web::{WebConfig, WebServer};
///
/// let config = WebConfig::default().allow_origin("https://games.example.com").file("index.html", "<h1>Soon</h1>");
/// let server = WebServer::bind_with("127.0.0.1:0", config)?;
/// # Ok::<(), replicate_runtime::quic::BindError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct WebConfig {
    pub(super) quic: QuicServerConfig,
    /// `None` allows any.
    pub(super) origins: Option<Vec<String>>,
    pub(super) files: BTreeMap<String, Bytes>,
    pub(super) certificate_turn: Duration,
}

impl Default for WebConfig {
    fn default() -> Self {
        Self {
            quic: QuicServerConfig::default(),
            origins: Some(Vec::new()),
            files: BTreeMap::new(),
            certificate_turn: LONGEST_TURN,
        }
    }
}

impl WebConfig {
    /// The identity, the public address and the rest, for every kind of client. Its caps on connections and handshakes
    /// count UDP and TCP apart.
    pub fn quic(self, quic: QuicServerConfig) -> Self {
        Self { quic, ..self }
    }

    /// Lets pages from this site join, such as `https://games.example.com`. A path after it is ignored.
    ///
    /// By default only the server's own page may, and pages on the player's own machine. Otherwise any site could have
    /// its visitors join your server, also one on their own network.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        if let Some(origins) = self.origins.as_mut() {
            origins.push(origin.into());
        }
        self
    }

    /// Lets pages from every site join.
    pub fn allow_any_origin(self) -> Self {
        Self { origins: None, ..self }
    }

    /// Serves a file of the game's page at this path. The link opens `index.html`.
    ///
    /// It is meant for a few files: they are kept in memory, and sent uncompressed, within two minutes.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        // As a browser will ask for it.
        let mut url = url::Url::parse("https://localhost").expect("it is well formed");
        url.set_path(path);
        self.files.insert(url.path().into(), content.into().into());
        self
    }

    /// How long each of WebTransport's certificates is served: 10 days, which is also the most, and a second at least.
    pub fn renew_every(self, period: Duration) -> Self {
        Self { certificate_turn: period.clamp(Duration::from_secs(1), LONGEST_TURN), ..self }
    }
}

impl std::fmt::Debug for WebConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("WebConfig");
        fields.field("quic", &self.quic).field("origins", &self.origins).field("files", &self.files.keys());
        fields.finish_non_exhaustive()
    }
}
