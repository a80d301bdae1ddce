//! A server's settings and hooks.

use std::fmt;
use std::time::Duration;

use replicate_core::{Map, World};

use super::event::{Approval, Approve, Login, OnEvent, ServerEvent};
use super::geometry::Geometry;
use crate::limits::{DEFAULT_BUDGET, Limits};

/// How a [`Server`](crate::Server) runs. The default is a dedicated server that admits anyone.
#[must_use]
pub struct ServerConfig {
    pub(super) is_listen: bool,
    pub(super) version: String,
    pub(super) map: Option<Map>,
    pub(super) limits: Limits,
    pub(super) budget: u32,
    pub(super) relevancy_timeout: Duration,
    pub(super) relevancy_interval: Duration,
    pub(super) relevancy_checks: usize,
    pub(super) geometry: Option<Box<dyn Geometry>>,
    pub(super) approve: Option<Box<Approve>>,
    pub(super) on_event: Option<Box<OnEvent>>,
    #[cfg(feature = "metrics")]
    pub(super) metrics: Option<String>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            is_listen: false,
            version: String::new(),
            map: None,
            limits: Limits::default(),
            budget: DEFAULT_BUDGET,
            relevancy_timeout: Duration::from_secs(5),
            relevancy_interval: Duration::from_millis(250),
            relevancy_checks: 500_000,
            geometry: None,
            approve: None,
            on_event: None,
            #[cfg(feature = "metrics")]
            metrics: None,
        }
    }
}

impl ServerConfig {
    /// Makes it a listen server: one with players of its own, for whom `notify_host` fires.
    pub fn listen(self) -> Self {
        Self { is_listen: true, ..self }
    }

    /// The game's own version. A client with another is refused.
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// The first map. [`World::travel`] changes it later.
    pub fn map(self, map: Map) -> Self {
        Self { map: Some(map), ..self }
    }

    /// The bounds on sizes, rates and time.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The most that each connection is sent in a second: 100,000 bytes. Less is sent while its link is congested.
    pub fn bytes_per_second(self, budget: u32) -> Self {
        Self { budget, ..self }
    }

    /// How long an actor stays on a client after it has stopped being relevant: 5 s. It spares an actor that flits in
    /// and out of sight from being sent anew, and lets that client see it for so much longer.
    pub fn relevancy_timeout(self, relevancy_timeout: Duration) -> Self {
        Self { relevancy_timeout, ..self }
    }

    /// How soon a change of distance or sight is noticed: 250 ms. With zero, all is judged in every tick.
    pub fn relevancy_interval(self, relevancy_interval: Duration) -> Self {
        Self { relevancy_interval, ..self }
    }

    /// About how many pairs of actor and connection are judged for distance and sight in one tick: 500,000. Where more
    /// are due, the interval stretches. Lower it if your [`Geometry`] is dear.
    pub fn relevancy_checks_per_tick(self, relevancy_checks: usize) -> Self {
        Self { relevancy_checks, ..self }
    }

    /// The game's fog, walls and portals. Without it, nothing blocks sight.
    pub fn geometry(self, geometry: impl Geometry) -> Self {
        Self { geometry: Some(Box::new(geometry)), ..self }
    }

    /// Decides on each client whose classes, version and map match. Nothing is sent to it or run for it before.
    ///
    /// It runs inside the tick, so it must not block: see [`Approval::Undecided`]. If it panics, that client is refused
    /// with [`DisconnectReason::Panicked`](crate::DisconnectReason::Panicked).
    pub fn approve(self, hook: impl FnMut(&World, &Login) -> Approval + Send + Sync + 'static) -> Self {
        Self { approve: Some(Box::new(hook)), ..self }
    }

    /// Handles each event in the tick that it happens. [`Server::take_events`](crate::Server::take_events) gives it too.
    ///
    /// The hook has had every earlier event before [`approve`](Self::approve) is asked, so two clients cannot race for
    /// a place. If it panics, that is reported, and the client that the event is about is disconnected.
    pub fn on_event(self, hook: impl FnMut(&mut World, ServerEvent) + Send + Sync + 'static) -> Self {
        Self { on_event: Some(Box::new(hook)), ..self }
    }

    /// Publishes its statistics through version 0.25 of the `metrics` crate, with the label `server` set to `name`.
    /// Servers that share a name are added up. Install the recorder before the server is made, or it gets nothing.
    #[cfg(feature = "metrics")]
    pub fn metrics(self, name: impl Into<String>) -> Self {
        Self { metrics: Some(name.into()), ..self }
    }
}

impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, map, limits, budget, .. } = self;
        let mut fields = f.debug_struct("ServerConfig");
        fields.field("version", version).field("map", map).field("limits", limits).field("budget", budget);
        fields.finish_non_exhaustive()
    }
}
