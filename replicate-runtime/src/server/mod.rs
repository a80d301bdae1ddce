//! The server: it owns the true world, and keeps each client's copy of it up to date.

mod bit_set;
mod channels;
mod conditions;
mod config;
mod connection;
mod dispatch;
mod encoder;
mod event;
mod explain;
mod gateway;
mod geometry;
mod interest;
mod looks;
#[cfg(feature = "metrics")]
mod metrics;
mod openings;
mod recorder;
mod records;
mod relevancy;
mod replicator;
mod schedule;
mod waiting;

use std::fmt;
use std::time::Duration;

pub use config::ServerConfig;
pub use event::{Approval, Login, ServerEvent};
pub use explain::{ChannelState, Explanation, FieldExplanation, Freshness};
use gateway::{Gateway, OnChat, Scope};
pub use geometry::{Geometry, Sight};
pub use relevancy::Relevancy;
use replicate_core::__private::engine::{ActorId, MAX_TICK, sending};
use replicate_core::{ActorRef, ClassError, Classes, ConnectionId, NetMode, Refused, World};
use replicator::Replicator;

use crate::link::MAIN;
use crate::protocol::control::ToClient;
use crate::stats::ConnectionStats;
use crate::traffic::Traffic;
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
pub struct Server {
    replicator: Replicator,
    gateway: Gateway,
    pub(crate) transport: Box<dyn Transport>,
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
        let mut world = sending::new_world(classes, net_mode, config.limits.values)?;
        if let Some(map) = config.map.take() {
            world.travel(map).expect("only a client cannot travel");
        }
        transport.configure(TransportSettings::new(&config.limits));
        #[cfg(feature = "metrics")]
        let transport = metrics::count_packets(&config, transport);
        let gateway = Gateway::new(&world, &mut config);
        Ok(Self { replicator: Replicator::new(world, config), gateway, transport })
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.replicator.world
    }

    /// The world, to change. It must not be swapped for another.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.replicator.world
    }

    /// One whole tick: [`begin_tick`](Self::begin_tick), then [`end_tick`](Self::end_tick).
    pub fn tick(&mut self, dt: Duration) {
        self.begin_tick(dt);
        self.end_tick();
    }

    /// Lets `dt` pass, runs the calls that have arrived, and ticks the world.
    ///
    /// A long `dt` is the server's own stall, and counts for a second at most towards any client's timeout.
    pub fn begin_tick(&mut self, dt: Duration) {
        self.begin_tick_with(dt, &mut |_, _| {});
    }

    pub(crate) fn begin_tick_with(&mut self, dt: Duration, on_chat: &mut OnChat<'_>) {
        let _span = tracing::debug_span!("server_begin_tick").entered();
        let (replicator, dt) = (&mut self.replicator, dt.min(MAX_TICK));
        replicator.now += dt;
        replicator.dt += dt;
        replicator.meter.time(dt);
        replicator.connections.prefetch();
        self.gateway.receive(&mut scope(replicator), dt, &mut *self.transport, on_chat);
        follow_gateway(replicator);
        replicator.world.tick(dt);
    }

    /// Sends each client this tick's calls, and as much of what has changed as its budget allows.
    pub fn end_tick(&mut self) {
        let _span = tracing::debug_span!("server_end_tick").entered();
        let (replicator, gateway) = (&mut self.replicator, &mut self.gateway);
        replicator.begin_flush();
        replicator.connections.flushed_at = replicator.time;
        gateway.dismiss(&mut scope(replicator));
        follow_gateway(replicator);
        replicator.find_work();
        let (meter, sending) = (replicator.meter.clone(), tracing::debug_span!("send").entered());
        for seat in 0..replicator.connections.end() {
            if let Some(peer) = replicator.connections.get(seat).map(|connection| connection.peer) {
                replicator.serve(seat, &mut |packet| {
                    meter.sent(packet);
                    self.transport.send(peer, packet);
                });
            }
        }
        replicator.encoder.clear();
        replicator.dt = Duration::ZERO;
        gateway.finish_tick(&mut scope(replicator), &mut *self.transport);
        follow_gateway(replicator);
        drop(sending);
        gateway.run_event_hook(&mut replicator.world);
    }

    /// Takes what has happened to connections since the last call, whether or not [`ServerConfig::on_event`] has had it.
    ///
    /// The newest 4,096 are kept, or four for each of [`Limits::connections`](crate::Limits::connections). A call that
    /// comes too late for older ones reports a [`ProblemKind::Overflow`](crate::ProblemKind::Overflow).
    pub fn take_events(&mut self) -> Vec<ServerEvent> {
        self.gateway.take_events(&mut self.replicator.world)
    }

    /// Kicks a client for a call that it made. If it is a relay, its primary spectator goes instead.
    pub(crate) fn kick_caller(&mut self, connection: ConnectionId, reason: Option<String>) {
        self.gateway.kick_caller(&mut scope(&mut self.replicator), connection, reason);
    }

    /// Sends a message to each client that has no more reliable data outstanding than `max_backlog`.
    pub(crate) fn broadcast(&mut self, message: &ToClient, max_backlog: usize) {
        let Replicator { connections, composer, .. } = &mut self.replicator;
        for seat in connections.admitted.clone() {
            if connections[seat].link.outgoing[MAIN].unacked() <= max_backlog {
                connections[seat].send_control(message, composer);
            }
        }
    }

    /// Says why a connection has, or does not have, an actor and each of its values.
    ///
    /// # Errors
    /// If the actor or the connection is gone.
    pub fn explain(&self, actor: ActorRef<impl ?Sized>, connection: ConnectionId) -> Result<Explanation, Refused> {
        self.replicator.explain(ActorId::of(actor), connection)
    }

    /// How a connection is doing, unless it has ended.
    pub fn stats(&self, connection: ConnectionId) -> Option<ConnectionStats> {
        let connection = &self.replicator.connections[self.replicator.connections.seat_of(connection)?];
        Some(connection.link.stats(connection.channels.len(), connection.is_saturated))
    }

    /// Starts or stops counting bytes by class, field and call, over all connections. It is off at first.
    pub fn measure_traffic(&mut self, on: bool) {
        self.replicator.meter.switch(on);
    }

    /// Takes what has been counted since the last call, or since [`measure_traffic`](Self::measure_traffic) began. It
    /// is empty while that is off.
    pub fn take_traffic(&mut self) -> Traffic {
        self.replicator.meter.take()
    }

    /// Gives one connection its own budget, in place of [`ServerConfig::bytes_per_second`].
    ///
    /// # Errors
    /// [`Refused::NoSuchConnection`] if it has ended.
    pub fn set_bytes_per_second(&mut self, connection: ConnectionId, budget: u32) -> Result<(), Refused> {
        let seat = self.replicator.connections.seat_of(connection).ok_or(Refused::NoSuchConnection)?;
        self.replicator.connections[seat].link.set_budget(budget);
        Ok(())
    }

    /// Admits nobody more, and ends every connection with this reason after its reliable calls. Keep ticking until
    /// [`is_shut_down`](Self::is_shut_down), which takes a round trip, and at most ten seconds.
    pub fn shutdown(&mut self, reason: impl Into<String>) {
        self.gateway.shut_down(reason.into());
    }

    /// Whether a [`shutdown`](Self::shutdown) has finished.
    pub fn is_shut_down(&self) -> bool {
        self.gateway.is_shut_down()
    }
}

fn scope(replicator: &mut Replicator) -> Scope<'_> {
    let Replicator { world, connections, meter, now, .. } = replicator;
    Scope { world, connections, meter, now: *now }
}

/// Starts and stops replicating to those that the gateway has let in and out.
fn follow_gateway(replicator: &mut Replicator) {
    while let Some(seat) = replicator.connections.joined.pop() {
        replicator.judge_all_for(seat);
    }
    while let Some(seat) = replicator.connections.dismissed.pop() {
        replicator.forget_connection(seat);
        replicator.connections.free_if_removed(seat);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.gateway.close_all(&mut *self.transport);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let connections = self.replicator.connections.admitted.len();
        f.debug_struct("Server").field("world", self.world()).field("connections", &connections).finish_non_exhaustive()
    }
}
