//! The server: it owns the true world, and keeps each client's copy of it up to date.

mod admission;
mod asides;
mod bit_set;
mod channels;
mod conditions;
mod config;
mod connection;
mod dispatch;
mod encoder;
mod event;
mod explain;
mod geometry;
mod incoming;
mod interest;
mod looks;
#[cfg(feature = "metrics")]
mod metrics;
mod openings;
mod rates;
mod recorder;
mod records;
mod relevancy;
mod replicator;
mod schedule;
mod waiting;

use std::time::Duration;
use std::{fmt, mem};

use admission::Admission;
pub use config::ServerConfig;
use connection::Seat;
pub use event::{Approval, Login, ServerEvent};
pub use explain::{ChannelState, Explanation, FieldExplanation, Freshness};
pub use geometry::{Geometry, Sight};
use incoming::Inbox;
pub use relevancy::Relevancy;
use replicate_core::__private::engine::{ActorId, sending};
use replicate_core::{ActorRef, ClassError, Classes, ConnectionId, NetMode, Refused, World};
use replicator::Replicator;

use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::protocol::control::ToServer;
use crate::stats::ConnectionStats;
use crate::traffic::Traffic;
use crate::transport::{PeerId, Transport, TransportEvent};

/// A dedicated server, a listen server, or a standalone game.
///
/// It has no clock or thread of its own: call [`tick`](Self::tick) at a steady rate with the time that has passed. Only
/// [`shutdown_blocking`](Self::shutdown_blocking) blocks. Between ticks, change the [`world`](Self::world_mut) as you
/// like. Dropping it ends every connection at once; [`shutdown`](Self::shutdown) delivers their reliable calls first.
///
/// A game that catches a panic from [`begin_tick`](Self::begin_tick) may go on: if a client's call or login caused it,
/// that connection ends. After one from a condition, a verdict or the [`Geometry`], drop the server.
pub struct Server {
    replicator: Replicator,
    admission: Admission,
    inbox: Inbox,
    pub(crate) transport: Box<dyn Transport>,
    /// The connection being read from. If one is left here, game code panicked half-way through its data.
    reading: Option<Seat>,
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
        transport: Box<dyn Transport>,
    ) -> Result<Self, ClassError> {
        let mut world = sending::new_world(classes, net_mode, config.limits.values)?;
        if let Some(map) = config.map.take() {
            world.travel(map).expect("only a client cannot travel");
        }
        #[cfg(feature = "metrics")]
        let transport = metrics::count_packets(&config, transport);
        let replicator = Replicator::new(world, config);
        let (admission, inbox) = (Admission::new(&replicator), Inbox::new(&replicator));
        Ok(Self { replicator, admission, inbox, transport, reading: None })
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
    pub fn begin_tick(&mut self, dt: Duration) {
        let _span = tracing::debug_span!("server_begin_tick").entered();
        self.replicator.now = self.replicator.now.saturating_add(dt);
        self.replicator.dt += dt;
        self.replicator.meter.time(dt);
        for connection in self.admission.ended.drain(..) {
            sending::remove_player(&mut self.replicator.world, connection);
        }
        self.receive();
        self.admission.hand_over_events(&mut self.replicator);
        self.replicator.world.tick(dt);
    }

    /// Sends each client this tick's calls, and as much of what has changed as its budget allows.
    pub fn end_tick(&mut self) {
        let _span = tracing::debug_span!("server_end_tick").entered();
        let (replicator, admission) = (&mut self.replicator, &mut self.admission);
        replicator.begin_flush();
        for (connection, reason) in mem::take(&mut sending::players(&mut replicator.world).kicks) {
            if let Some(seat) = replicator.connections.seat_of(connection) {
                admission.part(replicator, seat, reason.map_or(DisconnectReason::Panicked, DisconnectReason::Kicked));
            }
        }
        replicator.find_work();
        let (meter, sending) = (replicator.meter.clone(), tracing::debug_span!("send").entered());
        for seat in 0..replicator.connections.end() {
            if let Some(reason) = admission.shutdown.clone().filter(|_| replicator.connections.get(seat).is_some()) {
                admission.part(replicator, seat, DisconnectReason::Shutdown(reason));
            }
            if let Some(peer) = replicator.connections.get(seat).map(|connection| connection.peer) {
                replicator.serve(seat, &mut |packet| {
                    meter.sent(packet);
                    self.transport.send(peer, packet);
                });
                admission.check(replicator, seat);
            }
        }
        replicator.encoder.clear();
        replicator.dt = Duration::ZERO;
        #[cfg(feature = "metrics")]
        admission.metrics.iter_mut().for_each(|metrics| metrics.sample_if_due(replicator));
        self.flush_transport();
        drop(sending);
        self.admission.hand_over_events(&mut self.replicator);
    }

    fn receive(&mut self) {
        let _span = tracing::debug_span!("receive").entered();
        self.replicator.connections.prefetch();
        let Self { replicator, admission, inbox, transport, reading } = self;
        if let Some(seat) = reading.take().filter(|&seat| replicator.connections.get(seat).is_some()) {
            admission.end(replicator, seat, DisconnectReason::Panicked.into());
        }
        // Calls that have waited for their rate come before those that arrive now.
        for seat in 0..replicator.connections.end() {
            if replicator.connections.get(seat).is_some() {
                *reading = Some(seat);
                let outcome = inbox.read_lanes(replicator, seat);
                let outcome = outcome.map(|message| message.or_else(|| replicator.connections[seat].repeat_hello()));
                follow_up(replicator, admission, seat, outcome);
                *reading = None;
            }
        }
        while let Some(event) = transport.poll() {
            let (peer, reason) = match event {
                TransportEvent::Connected(peer, address) => {
                    admission.connect(replicator, peer, address);
                    continue;
                }
                TransportEvent::Packet(peer, bytes) => {
                    replicator.meter.received(bytes);
                    if let Some(seat) = replicator.connections.seat_of_peer(peer) {
                        *reading = Some(seat);
                        let outcome = inbox.receive(replicator, seat, bytes);
                        follow_up(replicator, admission, seat, outcome);
                        *reading = None;
                    }
                    continue;
                }
                TransportEvent::Closed(peer, farewell) => {
                    (peer, DisconnectReason::from_farewell(farewell, Side::Client))
                }
                TransportEvent::TimedOut(peer) => (peer, DisconnectReason::TimedOut),
                TransportEvent::Failed(peer, cause) => (peer, DisconnectReason::Transport(cause)),
            };
            if let Some(seat) = replicator.connections.seat_of_peer(peer) {
                admission.lose(replicator, seat, reason);
            }
        }
    }

    fn flush_transport(&mut self) {
        self.transport.flush();
        for (peer, farewell) in self.admission.farewells.drain(..) {
            self.transport.close(peer, &farewell);
        }
    }

    /// Takes what has happened to connections since the last call, unless [`ServerConfig::on_event`] has. Call it after
    /// each tick: only the newest few thousand are kept.
    pub fn take_events(&mut self) -> Vec<ServerEvent> {
        self.admission.events.drain(..).collect()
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
        self.admission.shutdown.get_or_insert(reason.into());
    }

    /// Whether a [`shutdown`](Self::shutdown) has finished.
    pub fn is_shut_down(&self) -> bool {
        self.admission.shutdown.is_some() && self.replicator.connections.len() == 0
    }
}

/// Acts on what came of reading from a client.
#[inline]
fn follow_up(
    replicator: &mut Replicator,
    admission: &mut Admission,
    seat: Seat,
    outcome: Result<Option<ToServer>, Ending>,
) {
    let outcome = outcome
        .and_then(|message| message.map_or(Ok(()), |message| admission.continue_handshake(replicator, seat, message)));
    if let Err(ending) = outcome {
        admission.end(replicator, seat, ending);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let reason = DisconnectReason::Shutdown(self.admission.shutdown.take().unwrap_or_default());
        let farewell = Ending::from(reason).farewell();
        let connections = &self.replicator.connections;
        for connection in (0..connections.end()).filter_map(|seat| connections.get(seat)) {
            let farewell =
                if let connection::Phase::Parting { farewell, .. } = &connection.phase { farewell } else { &farewell };
            self.admission.farewells.push((connection.peer, farewell.clone()));
        }
        self.flush_transport();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let connections = self.replicator.connections.admitted.len();
        f.debug_struct("Server").field("world", self.world()).field("connections", &connections).finish_non_exhaustive()
    }
}
