//! What the relay tells its operator: the log on stderr, and metrics.

use std::net::SocketAddr;
use std::time::Duration;
use std::{env, io, mem};

use metrics::{Gauge, Unit, describe_gauge, gauge};
use metrics_exporter_prometheus::PrometheusBuilder;
use replicate_runtime::relay::Relay;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// They suit round trips in seconds, and shares of packets lost.
const BUCKETS: &[f64] = &[0.001, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0];

pub struct Status {
    connected: Gauge,
    delayed_bytes: Gauge,
    was_connected: bool,
    has_ended: bool,
    spectators: usize,
    since_count: Duration,
}

impl Status {
    /// Installs the process's log, and its recorder of metrics if they are to be served.
    pub fn start(metrics: Option<SocketAddr>) -> Result<Self, String> {
        let wanted = env::var("RUST_LOG").unwrap_or_default().replace(',', " ");
        let filter = match wanted.split_whitespace().collect::<Vec<_>>().join(",") {
            none if none.is_empty() => Targets::new().with_default(tracing::Level::INFO),
            some => some.parse().map_err(|_| "RUST_LOG should be like `warn,replicate_runtime=debug`")?,
        };
        tracing_subscriber::registry()
            .with(filter)
            .with(tracing_subscriber::fmt::layer().with_writer(io::stderr))
            .init();
        if let Some(address) = metrics {
            let exporter = PrometheusBuilder::new().with_http_listener(address).set_buckets(BUCKETS);
            let installed = exporter.and_then(PrometheusBuilder::install);
            installed.map_err(|error| format!("cannot serve metrics at {address}: {error}"))?;
        }
        describe_gauge!("replicate_relay_connected", "1 while the relay is connected to the game.");
        describe_gauge!("replicate_relay_delayed_bytes", Unit::Bytes, "The part of the game that is held back.");
        Ok(Self {
            connected: gauge!("replicate_relay_connected"),
            delayed_bytes: gauge!("replicate_relay_delayed_bytes"),
            was_connected: false,
            has_ended: false,
            spectators: 0,
            since_count: Duration::ZERO,
        })
    }

    pub fn was_connected(&self) -> bool {
        self.was_connected
    }

    pub fn report(&mut self, relay: &Relay, dt: Duration) {
        self.connected.set(u8::from(relay.is_connected()));
        self.delayed_bytes.set(relay.delayed_bytes() as f64);
        if relay.is_connected() && !mem::replace(&mut self.was_connected, true) {
            tracing::info!("joined the game");
        }
        if let Some(reason) = relay.disconnect_reason().filter(|_| self.was_connected && !self.has_ended) {
            self.has_ended = true;
            tracing::info!("the game is over for the relay ({reason})");
        }
        // At most one line a second, however many come and go.
        self.since_count += dt;
        if self.since_count >= Duration::from_secs(1) && relay.spectators() != self.spectators {
            (self.spectators, self.since_count) = (relay.spectators(), Duration::ZERO);
            tracing::info!("{} watching", self.spectators);
        }
    }
}
