//! Counts connections' ends by the kind of reason. Its text may be a peer's, so that is never a label.

use metrics::{Counter, Unit};

use super::series::ServerLabel;
use crate::DisconnectReason;

/// A counter for each kind of [`DisconnectReason`]. All are there from the start, so that a first rise shows as one.
#[derive(Debug)]
pub struct ByReason {
    left: Counter,
    pub shutdown: Counter,
    kicked: Counter,
    refused: Counter,
    mismatch: Counter,
    timed_out: Counter,
    over_limit: Counter,
    protocol: Counter,
    panicked: Counter,
    transport: Counter,
}

impl ByReason {
    pub fn register(server: &ServerLabel, name: &'static str, help: &'static str) -> Self {
        let counter = |reason| server.counter(name, &[("reason", reason)], Unit::Count, help);
        Self {
            left: counter("left"),
            shutdown: counter("shutdown"),
            kicked: counter("kicked"),
            refused: counter("refused"),
            mismatch: counter("mismatch"),
            timed_out: counter("timed_out"),
            over_limit: counter("over_limit"),
            protocol: counter("protocol"),
            panicked: counter("panicked"),
            transport: counter("transport"),
        }
    }

    pub fn count(&self, reason: &DisconnectReason) {
        let counter = match reason {
            DisconnectReason::Left => &self.left,
            DisconnectReason::Shutdown(_) => &self.shutdown,
            DisconnectReason::Kicked(_) => &self.kicked,
            DisconnectReason::Refused(_) => &self.refused,
            DisconnectReason::Mismatch(_) => &self.mismatch,
            DisconnectReason::TimedOut => &self.timed_out,
            DisconnectReason::OverLimit(_) => &self.over_limit,
            DisconnectReason::Protocol(_) => &self.protocol,
            DisconnectReason::Panicked => &self.panicked,
            DisconnectReason::Transport(_) => &self.transport,
        };
        counter.increment(1);
    }
}
