//! Counts connections' ends by the kind of reason. Its text may be a peer's, so that is never a label.

use metrics::{Counter, Unit};

use super::series::ServerLabel;
use crate::DisconnectReason;

const LABELS: [&str; 10] = [
    "left",
    "shutdown",
    "kicked",
    "refused",
    "mismatch",
    "timed_out",
    "over_limit",
    "protocol",
    "panicked",
    "transport",
];

/// A counter for each kind of [`DisconnectReason`]. All are there from the start, so that a first rise shows as one.
#[derive(Debug)]
pub struct ByReason([Counter; LABELS.len()]);

impl ByReason {
    pub fn register(server: &ServerLabel, name: &'static str, help: &'static str) -> Self {
        Self(LABELS.map(|reason| server.counter(name, &[("reason", reason)], Unit::Count, help)))
    }

    pub fn of(&self, reason: &DisconnectReason) -> &Counter {
        let [left, shutdown, kicked, refused, mismatch, timed_out, over_limit, protocol, panicked, transport] = &self.0;
        match reason {
            DisconnectReason::Left => left,
            DisconnectReason::Shutdown(_) | DisconnectReason::Restarting => shutdown,
            DisconnectReason::Kicked(_) => kicked,
            DisconnectReason::Refused(_) => refused,
            DisconnectReason::Mismatch(_) => mismatch,
            DisconnectReason::TimedOut => timed_out,
            DisconnectReason::OverLimit(_) => over_limit,
            DisconnectReason::Protocol(_) => protocol,
            DisconnectReason::Panicked => panicked,
            DisconnectReason::Transport(_) => transport,
        }
    }
}
