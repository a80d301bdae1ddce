//! A server's settings and hooks.

use std::fmt;
use std::time::Duration;

use replicate_core::{Map, World};

use super::event::{Approval, Approve, Login, OnEvent, ServerEvent};
use super::geometry::Geometry;
#[cfg(feature = "inspector")]
use crate::inspector::Inspector;
use crate::limits::{DEFAULT_BUDGET, Limits};

/// How a [`Server`](crate::Server) runs. The default is a dedicated server that admits anyone.
///
/// Nearly every game gives each client a *controller* as it joins: the actor that stands for that player. Without one, a
/// client owns nothing, and is sent only what is `always_relevant`.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, ServerConfig, ServerEvent, prelude::*};
///
/// #[derive(Actor, Default)]
/// #[actor(kind = controller)]
/// struct Player;
///
/// let config = ServerConfig::default().bytes_per_second(50_000).on_event(|world, event| {
///     if let ServerEvent::Joined { connection, .. } = event {
///         world.spawn(Player, SpawnParams::player(connection));
///     }
/// });
/// let mut sim = Sim::builder(Classes::new().with::<Player>()).server(config).build().unwrap();
/// let ann = sim.join(Link::perfect());
/// sim.step();
/// assert!(sim.client(ann).local_player::<Player>().is_some());
/// ```
#[must_use]
pub struct ServerConfig {
    pub(super) is_listen: bool,
    pub(super) version: String,
    pub(super) map: Option<Map>,
    pub(super) limits: Limits,
    pub(super) budget: u32,
    pub(super) send_threads: usize,
    pub(super) relevancy_timeout: Duration,
    pub(super) relevancy_interval: Duration,
    pub(super) relevancy_checks: usize,
    pub(super) rejoin_within: Option<Duration>,
    pub(super) geometry: Option<Box<dyn Geometry>>,
    pub(super) approve: Option<Box<Approve>>,
    pub(super) on_event: Option<Box<OnEvent>>,
    #[cfg(feature = "metrics")]
    pub(super) metrics: Option<String>,
    #[cfg(feature = "inspector")]
    pub(super) inspector: Option<Inspector>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            is_listen: false,
            version: String::new(),
            map: None,
            limits: Limits::default(),
            budget: DEFAULT_BUDGET,
            send_threads: 1,
            relevancy_timeout: Duration::from_secs(5),
            relevancy_interval: Duration::from_millis(250),
            relevancy_checks: 500_000,
            rejoin_within: None,
            geometry: None,
            approve: None,
            on_event: None,
            #[cfg(feature = "metrics")]
            metrics: None,
            #[cfg(feature = "inspector")]
            inspector: None,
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

    /// The most threads that write a tick's packets, the caller's among them: 1, and at most 64. The packets are the same with any
    /// number, and no game code runs on the others.
    ///
    /// A tick uses one for about every 8,000 updates that it has to send, so this is for hundreds of players who see each other.
    /// It uses one alone while traffic is being measured or inspected.
    #[cfg(not(target_family = "wasm"))]
    pub fn send_threads(self, threads: usize) -> Self {
        Self { send_threads: threads.min(64), ..self }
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

    /// Holds the place of a player whose link drops for this long, in which their client rejoins by itself. They keep their
    /// id and their actors, and count toward [`Limits::connections`]. [`approve`](Self::approve) is not asked again.
    ///
    /// A reliable call that was on its way, in either direction, has run once or not at all. It is not sent again, and if it
    /// has a reply that says [`Disconnected`](crate::NoReply::Disconnected).
    ///
    /// By default a dropped link is a player leaving, unless the server [keeps its world](crate::Server::keep_in).
    #[cfg(not(target_family = "wasm"))]
    pub fn rejoin_within(self, within: Duration) -> Self {
        Self { rejoin_within: Some(within), ..self }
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
    /// Install the recorder before the server is made, or it gets nothing.
    ///
    /// | Series, after `replicate_` | Type | Meaning |
    /// |---|---|---|
    /// | `connections` | gauge | clients that are admitted |
    /// | `joins_total`, `leaves_total{reason}` | counters | clients that have been admitted, and those of them that have gone |
    /// | `refusals_total{reason}` | counter | clients that went unadmitted, but for those that the transport or a shutdown turned away |
    /// | `sent_bytes_total`, `received_bytes_total`, `sent_packets_total`, `received_packets_total` | counters | without the transport's own |
    /// | `round_trip_seconds`, `loss_ratio` | histograms | each connection's [figures](crate::ConnectionStats) |
    /// | `saturated_connections`, `unacknowledged_bytes`, `channels` | gauges | likewise, added up |
    /// | `actors` | gauge | actors in the server's world |
    /// | `problems_total{kind}` | counter | what [`World::problem_count`] counts |
    /// | `class_bytes_total{class, kind}`, `class_openings_total{class}` | counters | [`Traffic`](crate::Traffic), while it is measured |
    ///
    /// A `reason` or `kind` is a variant of [`DisconnectReason`](crate::DisconnectReason),
    /// [`ProblemKind`](crate::ProblemKind) or [`MemberKind`](crate::MemberKind) in snake case; no label names a connection
    /// or holds a peer's text. Comings and goings are counted at once, packets each tick, and the rest each second.
    ///
    /// Servers that share a name are added up. A dropped server takes its share out of the gauges, but its series stay
    /// with the exporter, so name servers by mode or slot, and not by match.
    #[cfg(feature = "metrics")]
    pub fn metrics(self, name: impl Into<String>) -> Self {
        Self { metrics: Some(name.into()), ..self }
    }

    /// Shows the server, with all its secrets, to whoever opens the inspector's [link](Inspector::link).
    #[cfg(feature = "inspector")]
    pub fn inspector(self, inspector: Inspector) -> Self {
        Self { inspector: Some(inspector), ..self }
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
