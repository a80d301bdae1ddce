//! A server on a real socket.

use arena_game::RelayKey;
use replicate_runtime::Server;
use replicate_runtime::demo::{Recording, Saving};
use replicate_runtime::inspector::Inspector;
use replicate_runtime::quic::{Fingerprint, QuicServer, QuicServerConfig};
use replicate_runtime::transport::Transport;

use crate::Options;

/// A running server.
#[derive(Debug)]
pub struct Host {
    /// Tick it at [`arena_game::TICK_RATE`].
    pub server: Server,
    join_string: String,
    fingerprint: Fingerprint,
}

impl Host {
    /// Opens the socket and loads the map.
    ///
    /// # Errors
    /// If the address cannot be bound, the identity file cannot be used, or the recording cannot be made.
    pub fn start(options: &Options, relay_key: Option<RelayKey>) -> anyhow::Result<Self> {
        let quic = options.identity.iter().fold(QuicServerConfig::default(), QuicServerConfig::identity_file);
        let socket = QuicServer::bind_with(&options.bind, quic)?;
        Self::start_on(socket, |socket| socket, options, relay_key)
    }

    /// Likewise, on a transport that is or holds a `QuicServer`.
    ///
    /// # Errors
    /// If the recording cannot be made, or the inspector cannot start.
    pub fn start_on<T: Transport>(
        socket: T,
        quic: fn(&T) -> &QuicServer,
        options: &Options,
        relay_key: Option<RelayKey>,
    ) -> anyhow::Result<Self> {
        let (join_string, fingerprint) = (quic(&socket).join_string(), quic(&socket).fingerprint());
        let config = arena_game::server_config(relay_key);
        let mut config = if options.metrics.is_some() { config.metrics("arena") } else { config };
        if options.inspect {
            let inspector = Inspector::bind(0)?;
            println!("inspect at {}", inspector.link());
            config = config.inspector(inspector);
        }
        let mut server = Server::new(arena_game::classes(), config, socket)?;
        server.measure_traffic(options.metrics.is_some());
        if let Some(path) = &options.record {
            server.start_recording(Recording::create(path)?);
        }
        Ok(Self { server, join_string, fingerprint })
    }

    /// What clients join with.
    pub fn join_string(&self) -> &str {
        &self.join_string
    }

    /// The part of the join string that is the same whatever address the server is reached at.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Tells every client why the server is going, and waits until they have heard.
    ///
    /// # Errors
    /// If the recording could not be written to its end.
    pub fn shut_down(mut self, reason: &str) -> anyhow::Result<()> {
        let saving = self.server.stop_recording();
        self.server.shutdown_blocking(reason);
        Ok(saving.map_or(Ok(()), Saving::wait)?)
    }
}
