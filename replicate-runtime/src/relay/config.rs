//! A relay's settings.

use std::fmt;
use std::time::Duration;

use crate::limits::DEFAULT_BUDGET;
use crate::{Limits, Login};

pub(super) type Approve = dyn FnMut(&Login) -> SpectatorApproval + Send + Sync;

/// How a [`Relay`](super::Relay) runs. It starts as one that admits anyone, and nobody as the primary spectator.
/// `Debug` leaves the login out.
#[must_use]
pub struct RelayConfig {
    pub(super) delay: Duration,
    pub(super) login: Vec<u8>,
    pub(super) approve: Option<Box<Approve>>,
    pub(super) limits: Limits,
    pub(super) budget: u32,
    pub(super) linger: Duration,
    pub(super) memory: usize,
    #[cfg(feature = "metrics")]
    pub(super) metrics: Option<String>,
}

/// A relay's decision on a spectator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpectatorApproval {
    /// Admit it, to watch and chat.
    Admit,
    /// Admit it as the primary spectator, in place of any other. It alone sees the actors that the relay owns in the
    /// game, and its calls on them are passed on.
    AdmitAsPrimary,
    /// Refuse it, and tell it this reason.
    Refuse(String),
}

impl RelayConfig {
    /// Shows spectators nothing until this long after it has reached the relay.
    pub fn new(delay: Duration) -> Self {
        Self {
            delay,
            login: Vec::new(),
            approve: None,
            limits: Limits::default(),
            budget: DEFAULT_BUDGET,
            linger: Duration::from_secs(5),
            memory: 1 << 30,
            #[cfg(feature = "metrics")]
            metrics: None,
        }
    }

    /// The credential for which the game's approval hook says [`AdmitSeeingAll`](crate::Approval::AdmitSeeingAll).
    pub fn login(self, payload: impl Into<Vec<u8>>) -> Self {
        Self { login: payload.into(), ..self }
    }

    /// Decides on each spectator whose classes, version and map match the game's.
    pub fn approve(self, hook: impl FnMut(&Login) -> SpectatorApproval + Send + Sync + 'static) -> Self {
        Self { approve: Some(Box::new(hook)), ..self }
    }

    /// The bounds on sizes, rates and time, on both sides. Use the game's, with the `connections` that you want.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The most that each spectator is sent in a second: 100,000 bytes. Less is sent while its link is congested.
    pub fn bytes_per_second(self, budget: u32) -> Self {
        Self { budget, ..self }
    }

    /// How long spectators stay after the end of the game has been shown, so that slow ones get it too: 5 s.
    pub fn linger(self, linger: Duration) -> Self {
        Self { linger, ..self }
    }

    /// The bytes that may be held back, and that the game's actors may hold: 1 GiB each. Past that it leaves the game.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Publishes the statistics of its spectators' side, as [`ServerConfig::metrics`](crate::ServerConfig::metrics)
    /// does a server's. They begin once it has heard from the game's server.
    #[cfg(feature = "metrics")]
    pub fn metrics(self, name: impl Into<String>) -> Self {
        Self { metrics: Some(name.into()), ..self }
    }
}

impl fmt::Debug for RelayConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { delay, limits, budget, .. } = self;
        let mut fields = f.debug_struct("RelayConfig");
        fields.field("delay", delay).field("limits", limits).field("budget", budget).finish_non_exhaustive()
    }
}
