//! Serves the library's metrics, and the game's own, for Prometheus to scrape.

use std::net::{SocketAddr, TcpListener};

use anyhow::Context;
use metrics::{Histogram, Unit};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};

const TICK_DURATION: &str = "arena_tick_duration_seconds";

/// Without buckets the exporter makes summaries, which cannot be added up over a fleet.
const BUCKETS: [(&str, &[f64]); 3] = [
    // A tick has 33 ms.
    (TICK_DURATION, &[0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.033, 0.1, 1.0]),
    ("replicate_round_trip_seconds", &[0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0]),
    ("replicate_loss_ratio", &[0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]),
];

/// Installs the process's recorder, and returns the address that a thread of its own now serves.
pub fn serve(address: SocketAddr) -> anyhow::Result<SocketAddr> {
    let install = || {
        // The exporter does not tell which port it got, so a free one is found for it.
        let address = if address.port() == 0 { TcpListener::bind(address)?.local_addr()? } else { address };
        let mut exporter = PrometheusBuilder::new().with_http_listener(address);
        for (name, bounds) in BUCKETS {
            exporter = exporter.set_buckets_for_metric(Matcher::Full(name.into()), bounds)?;
        }
        exporter.install()?;
        anyhow::Ok(address)
    };
    install().with_context(|| format!("cannot serve metrics at {address}"))
}

/// Where to record how long each tick took. It does nothing unless metrics are served.
pub fn tick_duration() -> Histogram {
    metrics::describe_histogram!(TICK_DURATION, Unit::Seconds, "The time that a tick took, without the wait for it.");
    metrics::histogram!(TICK_DURATION)
}
