//! The server: it owns the true world, and keeps each client's copy of it up to date.
//!
//! [`tick`] lists the stages of a tick. Each module here may use only those to its left:
//!
//! `ids`, `chains`, `conditions`, `relevancy` < `encode` < `connection` < `gateway`, `send`, `flush` < `interest` < `diff` <
//! `lifecycle` < `calls`, `groups`, `recorder` < `tick`, `saving`, `keeping`

mod bit_set;
mod calls;
mod chains;
mod conditions;
mod config;
mod connection;
mod diff;
mod encode;
mod event;
mod explain;
mod flush;
mod gateway;
mod geometry;
mod groups;
mod ids;
mod interest;
#[cfg(not(target_family = "wasm"))]
mod keeping;
mod lifecycle;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "inspector")]
mod probe;
mod recorder;
mod relevancy;
mod saving;
mod send;
mod tick;

use std::fmt;

use conditions::Conditions;
pub use config::ServerConfig;
use connection::Connections;
pub use event::{Approval, Login, ServerEvent};
pub use explain::{ChannelState, Explanation, FieldExplanation, Freshness};
use flush::{Activity, Outcome};
use gateway::Gateway;
pub use geometry::{Geometry, Sight};
use groups::Groups;
use ids::Clock;
use interest::Interest;
#[cfg(not(target_family = "wasm"))]
pub use keeping::SaveFileError;
use lifecycle::Lifecycle;
use recorder::Recorder;
pub use relevancy::Relevancy;
use replicate_core::__private::engine::{ActorId, Authority, ChangeTracker, Engine, Tracking};
use replicate_core::{ActorRef, ClassError, Classes, ConnectionId, NetMode, Refused, Rotator, Vector, World};
use send::{Crew, Shared};

use crate::demo::{Recording, Saving};
use crate::disconnect::DisconnectReason;
use crate::link::StreamId;
use crate::protocol::control::ToClient;
use crate::protocol::delta::HISTORY_MS;
use crate::protocol::message::Composer;
use crate::stats::ConnectionStats;
use crate::traffic::{Meter, Traffic};
use crate::transport::{PeerId, Transport, TransportEvent, TransportSettings};

/// A dedicated server, a listen server, or a standalone game.
///
/// It has no clock or thread of its own: call [`tick`](Self::tick) at a steady rate with the time that has passed. Only
/// [`shutdown_blocking`](Self::shutdown_blocking) blocks. Between ticks, change the [`world`](Self::world_mut) as you
/// like. Dropping it ends every connection at once; [`shutdown`](Self::shutdown) delivers their reliable calls first.
///
/// A panic in game code that runs for one client (a call, its validator or arguments, a predicted step, a hook, or what
/// those defer) does not leave the tick: it is reported as [`ProblemKind::Panicked`](crate::ProblemKind::Panicked),
/// and ends that client's connection. Any other does. A game that catches one from an actor's `tick` may go on; after
/// one from a condition, a verdict or the [`Geometry`], drop the server.
///
/// ```
/// use std::time::Duration;
/// use replicate_runtime::{Classes, Server, ServerConfig, ServerEvent, prelude::*};
///
/// #[derive(Actor, Default)]
/// struct Player;
///
/// // `Server::new` takes a transport too, such as a `quic::QuicServer`.
/// let mut server = Server::standalone(Classes::new().with::<Player>(), ServerConfig::default())?;
/// for _ in 0..30 {
///     server.tick(Duration::from_secs(1) / 30);
///     for event in server.take_events() {
///         // A client sees the world from its controller, so give each one.
///         if let ServerEvent::Joined { connection, .. } = event {
///             server.world_mut().spawn(Player, SpawnParams::player(connection));
///         }
///     }
/// }
/// assert!((server.world().time() - 1.0).abs() < 1e-6);
/// # Ok::<(), replicate_runtime::ClassError>(())
/// ```
pub struct Server {
    world: World,
    clock: Clock,
    gateway: Gateway,
    connections: Connections,
    tracker: ChangeTracker,
    conditions: Conditions,
    interest: Interest,
    lifecycle: Lifecycle,
    groups: Groups,
    crew: Crew,
    forward: Vector,
    recorder: Option<Box<Recorder>>,
    #[cfg(feature = "inspector")]
    probe: Option<Box<probe::Probe>>,
    #[cfg(not(target_family = "wasm"))]
    keeper: Option<Box<keeping::Keeper>>,
    meter: Meter,
    /// What a recording starts from.
    version: String,
    /// These are kept between ticks for their memory.
    activity: Activity,
    outcomes: Vec<Outcome>,
    composer: Composer,
    transport: Box<dyn Transport>,
}

/// The transport of a game with no network.
struct NoTransport;

impl Transport for NoTransport {
    fn poll(&mut self) -> Option<TransportEvent<'_>> {
        None
    }

    fn send(&mut self, _: PeerId, _: &[u8]) {}

    fn close(&mut self, _: PeerId, _: &[u8]) {}
}

impl Server {
    /// A server for the clients that `transport` brings.
    ///
    /// # Errors
    /// If two classes have the same name, or one has a field or argument that cannot be sent.
    pub fn new(classes: Classes, config: ServerConfig, transport: impl Transport) -> Result<Self, ClassError> {
        let net_mode = if config.is_listen { NetMode::ListenServer } else { NetMode::DedicatedServer };
        Self::with_mode(classes, config, net_mode, Box::new(transport))
    }

    /// A game with no network, driven in the same way.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn standalone(classes: Classes, config: ServerConfig) -> Result<Self, ClassError> {
        Self::with_mode(classes, config, NetMode::Standalone, Box::new(NoTransport))
    }

    fn with_mode(
        classes: Classes,
        mut config: ServerConfig,
        net_mode: NetMode,
        mut transport: Box<dyn Transport>,
    ) -> Result<Self, ClassError> {
        let mut world = Authority::new_world(classes, net_mode, config.limits.values)?;
        if let Some(map) = config.map.take() {
            world.travel(map).expect("only a client cannot travel");
        }
        transport.configure(TransportSettings::new(&config.limits));
        #[cfg(feature = "metrics")]
        let transport = metrics::count_packets(&config, transport);
        let server = Self {
            clock: Clock::default(),
            gateway: Gateway::new(&world, &mut config),
            connections: Connections::default(),
            tracker: world.new_tracker(Tracking::Network(HISTORY_MS)),
            conditions: Conditions::new(&world),
            interest: Interest::new(&mut config),
            lifecycle: Lifecycle::default(),
            groups: Groups::default(),
            crew: Crew::new(config.send_threads),
            forward: Rotator::ZERO.forward(),
            recorder: None,
            #[cfg(not(target_family = "wasm"))]
            keeper: None,
            #[cfg(feature = "inspector")]
            probe: None,
            meter: Meter::default(),
            version: config.version,
            activity: Activity::default(),
            outcomes: Vec::new(),
            composer: Composer::default(),
            world,
            transport,
        };
        #[cfg(feature = "inspector")]
        let server = server.probed_for(config.inspector);
        Ok(server)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change. It must not be swapped for another.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Takes what has happened to connections since the last call, whether or not [`ServerConfig::on_event`] has had it.
    ///
    /// The newest 4,096 are kept, or four for each of [`Limits::connections`](crate::Limits::connections). A call that
    /// comes too late for older ones reports a [`ProblemKind::Overflow`](crate::ProblemKind::Overflow).
    pub fn take_events(&mut self) -> Vec<ServerEvent> {
        self.gateway.take_events(&mut self.world)
    }

    /// Sends a message to each client that has no more reliable data outstanding than `max_backlog`.
    pub(crate) fn broadcast(&mut self, message: &ToClient, max_backlog: usize) {
        for connection in self.connections.iter_mut().filter(|connection| connection.id().is_some()) {
            if connection.link().stream(StreamId::MAIN).unacked() <= max_backlog {
                connection.send_control(message, &mut self.composer);
            }
        }
    }

    /// Says why a connection has, or does not have, an actor and each of its values.
    ///
    /// # Errors
    /// If the actor or the connection is gone.
    pub fn explain(&self, actor: ActorRef<impl ?Sized>, connection: ConnectionId) -> Result<Explanation, Refused> {
        let index = self.connections.by_id(connection).ok_or(Refused::NoSuchConnection)?;
        let Self { world, tracker, conditions, meter, .. } = self;
        let slot = world.slots().find(ActorId::of(actor)).ok_or(Refused::Gone)?;
        let shared =
            Shared { slots: world.slots(), tracker, conditions, meter, clock: self.clock, forward: self.forward };
        Ok(explain::explain((world, &shared), &self.interest, (index, &self.connections[index]), slot))
    }

    /// How a connection is doing, unless it has ended.
    pub fn stats(&self, connection: ConnectionId) -> Option<ConnectionStats> {
        self.connections.by_id(connection).map(|index| self.connections[index].stats())
    }

    /// Records every actor that is not kept to its owner or by its class, from the end of this tick on. A recording
    /// that was under way is stopped, and returned.
    pub fn start_recording(&mut self, recording: Recording) -> Option<Saving> {
        let earlier = self.stop_recording();
        self.recorder = Some(Box::new(Recorder::new(recording, &self.world, &self.version)));
        self.world.set_recording(true);
        earlier
    }

    /// Ends the recording, if one was started. It does not block. Dropping the server ends it too, and waits up to two
    /// seconds for it to be written.
    pub fn stop_recording(&mut self) -> Option<Saving> {
        self.world.set_recording(false);
        self.recorder.take().map(|recorder| recorder.stop())
    }

    /// Whether it is recording. This turns false by itself if writing fails, and
    /// [`stop_recording`](Self::stop_recording) then leads to the error.
    pub fn is_recording(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.is_running())
    }

    /// Starts or stops counting bytes by class, field and call, over all connections. It is off at first.
    pub fn measure_traffic(&mut self, on: bool) {
        self.meter.switch(on);
    }

    /// Takes what has been counted since the last call, or since [`measure_traffic`](Self::measure_traffic) began. It
    /// is empty while that is off.
    pub fn take_traffic(&mut self) -> Traffic {
        self.meter.take()
    }

    /// Gives one connection its own budget, in place of [`ServerConfig::bytes_per_second`].
    ///
    /// # Errors
    /// [`Refused::NoSuchConnection`] if it has ended.
    pub fn set_bytes_per_second(&mut self, connection: ConnectionId, budget: u32) -> Result<(), Refused> {
        let index = self.connections.by_id(connection).ok_or(Refused::NoSuchConnection)?;
        self.connections[index].link_mut().set_budget(budget);
        Ok(())
    }

    /// Says which way an actor faces before it is turned. That is along X at first, as [`Rotator::forward`] has it.
    ///
    /// Under a tight budget, what a player looks at is sent more often. With [`Vector::ZERO`], nothing counts as looked at.
    pub fn set_forward(&mut self, forward: Vector) {
        self.forward = forward.normalize_or_zero();
    }

    /// Admits nobody more, and ends every connection with this reason after its reliable calls. Keep ticking until
    /// [`is_shut_down`](Self::is_shut_down), which takes a round trip, and at most ten seconds.
    pub fn shutdown(&mut self, reason: impl Into<String>) {
        self.gateway.shut_down(DisconnectReason::Shutdown(reason.into()));
    }

    /// As [`shutdown`](Self::shutdown), but ticks in real time until every client has been told, so that the program can
    /// exit. That takes about a round trip, and at most some ten seconds.
    #[cfg(not(target_family = "wasm"))]
    pub fn shutdown_blocking(&mut self, reason: impl Into<String>) {
        const STEP: std::time::Duration = std::time::Duration::from_millis(10);
        self.shutdown(reason);
        while !self.is_shut_down() {
            std::thread::sleep(STEP);
            self.tick(STEP);
        }
        self.stop_keeping();
        self.transport.wait_for_farewells();
    }

    /// Whether a [`shutdown`](Self::shutdown) has finished.
    pub fn is_shut_down(&self) -> bool {
        self.gateway.is_shut_down()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        #[cfg(not(target_family = "wasm"))]
        self.stop_keeping();
        self.gateway.close_all(&mut *self.transport);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let connections = self.connections.admitted().len();
        f.debug_struct("Server").field("world", self.world()).field("connections", &connections).finish_non_exhaustive()
    }
}
