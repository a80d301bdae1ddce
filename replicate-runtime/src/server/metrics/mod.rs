//! Publishes a server's statistics through the `metrics` crate. `ServerConfig::metrics` lists the series.

mod classes;
mod packets;
mod reasons;
mod series;

use std::time::Duration;

use classes::ByClass;
use metrics::{Counter, Histogram, Unit};
pub use packets::count_packets;
use reasons::ByReason;
use replicate_core::__private::engine::{Engine, PROBLEM_KINDS};
use replicate_core::{ProblemKind, World};
use series::{Level, ServerLabel, Total};

use super::connection::Connections;
use super::event::ServerEvent;
use crate::disconnect::DisconnectReason;
use crate::traffic::Meter;

/// How much of the server's time passes between samples of its connections and its world.
const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Metrics {
    server: ServerLabel,
    next_sample: Duration,
    connections: Level,
    joins: Counter,
    leaves: ByReason,
    refusals: ByReason,
    round_trip: Histogram,
    loss: Histogram,
    saturated: Level,
    unacknowledged: Level,
    channels: Level,
    actors: Level,
    problems: Vec<(ProblemKind, Total)>,
    classes: ByClass,
}

impl Metrics {
    pub fn register(name: &str) -> Self {
        let server = ServerLabel::new(name);
        let problems = PROBLEM_KINDS.iter().map(|&(kind, label)| {
            let help = "Things that went wrong where no caller could be told.";
            (kind, Total::new(server.counter("replicate_problems_total", &[("kind", label)], Unit::Count, help)))
        });
        Self {
            next_sample: Duration::ZERO,
            connections: server.level("replicate_connections", Unit::Count, "Clients that are admitted."),
            joins: server.counter("replicate_joins_total", &[], Unit::Count, "Clients that have been admitted."),
            leaves: ByReason::register(&server, "replicate_leaves_total", "Admitted clients that have gone."),
            refusals: ByReason::register(&server, "replicate_refusals_total", "Clients that went unadmitted."),
            round_trip: server.histogram(
                "replicate_round_trip_seconds",
                Some(Unit::Seconds),
                "Each connection's smoothed round trip, sampled once a second.",
            ),
            // `Unit` has no ratio, and its percent would mislead by a hundredfold.
            loss: server.histogram(
                "replicate_loss_ratio",
                None,
                "The share of recent packets to each connection that were lost, sampled once a second.",
            ),
            saturated: server.level(
                "replicate_saturated_connections",
                Unit::Count,
                "Connections with more to send than their budget allows.",
            ),
            unacknowledged: server.level(
                "replicate_unacknowledged_bytes",
                Unit::Bytes,
                "Reliable data that is queued or in flight.",
            ),
            channels: server.level(
                "replicate_channels",
                Unit::Count,
                "Actors that a client has or is about to get, added up over clients.",
            ),
            actors: server.level("replicate_actors", Unit::Count, "Actors in the server's world."),
            problems: problems.collect(),
            classes: ByClass::default(),
            server,
        }
    }

    pub fn count(&mut self, event: &ServerEvent) {
        match event {
            ServerEvent::Joined { .. } => {
                self.joins.increment(1);
                self.connections.set(self.connections.get() + 1);
            }
            ServerEvent::Left { reason, .. } => {
                self.leaves.of(reason).increment(1);
                self.connections.set(self.connections.get() - 1);
            }
            ServerEvent::Away { .. } | ServerEvent::Rejoined { .. } => {}
            ServerEvent::NotAdmitted { reason, .. } => self.refusals.of(reason).increment(1),
        }
    }

    pub fn sample_if_due(&mut self, world: &World, connections: &Connections, meter: &Meter, now: Duration) {
        if now < self.next_sample {
            return;
        }
        self.next_sample = now + SAMPLE_INTERVAL;
        self.sample_connections(connections);
        self.actors.set(world.actor_count());
        for (kind, total) in &mut self.problems {
            total.raise_to(world.problem_count(*kind));
        }
        self.classes.publish(&self.server, meter);
    }

    fn sample_connections(&mut self, connections: &Connections) {
        let (mut saturated, mut unacknowledged, mut channels) = (0, 0, 0);
        for &index in connections.admitted() {
            let connection = &connections[index];
            let stats = connection.stats();
            self.round_trip.record(stats.round_trip);
            self.loss.record(stats.loss);
            saturated += usize::from(stats.is_saturated);
            unacknowledged += stats.unacknowledged_bytes;
            channels += stats.channels;
        }
        self.saturated.set(saturated);
        self.unacknowledged.set(unacknowledged);
        self.channels.set(channels);
    }
}

impl Drop for Metrics {
    /// A server that is dropped ends its connections, and joins must still equal leaves and connections.
    fn drop(&mut self) {
        self.leaves.of(&DisconnectReason::Shutdown(String::new())).increment(self.connections.get() as u64);
    }
}
