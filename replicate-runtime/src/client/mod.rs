//! The client: it holds a copy of the part of the server's world that is relevant to it.

mod channels;
mod config;
mod handshake;
mod metering;
mod recorder;
mod relayed;
mod session;

use std::time::Duration;
use std::{fmt, mem};

pub use config::ClientConfig;
use handshake::Handshake;
use recorder::RecordingState;
pub use relayed::ChatError;
use replicate_core::__private::engine::{LinkState, MAX_TICK, receiving, sending};
use replicate_core::{ClassError, Classes, ConnectionId, Map, World};
use session::{Session, Surroundings};

use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::link::StreamId;
use crate::stats::ConnectionStats;
use crate::traffic::Meter;
use crate::transport::{Transport, TransportEvent, TransportSettings};

/// No tick counts for longer toward a timeout: a client that stalls was not waiting for the server.
const MAX_WAIT_PER_TICK: Duration = Duration::from_secs(1);

/// One connection to a server, and the world that it fills. To reconnect, make a new one.
///
/// It has no clock or thread of its own: call [`tick`](Self::tick) each frame with the time that has passed. Only
/// [`disconnect_blocking`](Self::disconnect_blocking) blocks. Once the connection has ended, the world stays as it
/// was and can still be ticked. Dropping the client leaves at once; [`disconnect`](Self::disconnect) delivers its
/// reliable calls first.
pub struct Client {
    world: World,
    config: ClientConfig,
    handshake: Handshake,
    session: Option<Session>,
    pub(crate) transport: Box<dyn Transport>,
    now: Duration,
    /// The time since the last flush.
    dt: Duration,
    /// How long it has waited to be admitted, and for the server's next packet.
    joining_for: Duration,
    silent_for: Duration,
    id: Option<ConnectionId>,
    leaves_by: Option<Duration>,
    ended: Option<DisconnectReason>,
    /// If this is left set, game code panicked half-way through a packet that counts as received.
    is_receiving: bool,
    meter: Meter,
    recording: RecordingState,
}

/// Something that has happened to a client's connection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server has admitted it, under this id, and the map is loaded.
    Connected(ConnectionId),
    /// The server has a map of this name, which the game is to load and give to [`Client::provide_map`]. The name comes
    /// from the server: do not use it as a path unchecked.
    MapNeeded(String),
    /// It has followed the server to the map of this name.
    Travelled(String),
    /// A spectator of the same relay has said something with [`Client::chat_with_spectators`].
    #[non_exhaustive]
    SpectatorChat {
        /// That spectator's id on the relay.
        from: ConnectionId,
        /// A stranger's text: escape it before it goes to a terminal, a log or a page.
        text: String,
    },
    /// The connection has ended, or could not be made. This is the last event.
    Disconnected(DisconnectReason),
}

/// [`Client::provide_map`] was given a map that had not been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the server has not asked for a map of that name")]
#[non_exhaustive]
pub struct MapNotNeeded;

impl Client {
    /// A client that joins the server at the other end of `transport`.
    ///
    /// # Errors
    /// If two classes have the same name, or one has a field or argument that cannot be sent.
    pub fn new(classes: Classes, config: ClientConfig, mut transport: impl Transport) -> Result<Self, ClassError> {
        config.login_error.clone().map_or(Ok(()), Err)?;
        let world = receiving::new_world(classes, config.limits.values, config.limits.world_bytes)?;
        transport.configure(TransportSettings::new(&config.limits));
        Ok(Self {
            handshake: Handshake::new(&world),
            world,
            config,
            session: None,
            transport: Box::new(transport),
            now: Duration::ZERO,
            dt: Duration::ZERO,
            joining_for: Duration::ZERO,
            silent_for: Duration::ZERO,
            id: None,
            leaves_by: None,
            ended: None,
            is_receiving: false,
            meter: Meter::default(),
            recording: RecordingState::default(),
        })
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to make calls and local changes in. It must not be swapped for another.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Whether it has been admitted, and has neither ended nor begun to leave.
    pub fn is_connected(&self) -> bool {
        self.id.is_some() && self.ended.is_none() && self.leaves_by.is_none()
    }

    /// The id that the server gave it, once it has been admitted.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.id
    }

    /// Why the connection ended, once it has.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    /// How the connection is doing, while there is one.
    pub fn stats(&self) -> Option<ConnectionStats> {
        self.session
            .as_ref()
            .map(|session| session.link.stats(session.channels.open, sending::server_link(&self.world).is_saturated))
    }

    /// Takes what has happened since the last call. Only the newest 256 are kept.
    pub fn take_events(&mut self) -> Vec<ClientEvent> {
        self.handshake.events.drain(..).collect()
    }

    /// One whole tick: [`begin_tick`](Self::begin_tick), then [`end_tick`](Self::end_tick).
    pub fn tick(&mut self, dt: Duration) {
        self.begin_tick(dt);
        self.end_tick();
    }

    /// Lets `dt` pass, applies what has arrived, and ticks the world.
    pub fn begin_tick(&mut self, dt: Duration) {
        let _span = tracing::debug_span!("client_begin_tick").entered();
        let dt = dt.min(MAX_TICK);
        self.now += dt;
        self.joining_for += dt.min(MAX_WAIT_PER_TICK);
        self.silent_for += dt.min(MAX_WAIT_PER_TICK);
        self.dt += dt;
        self.meter.time(dt);
        self.begin_recorded_tick(dt);
        if self.ended.is_none() {
            let outcome = match mem::replace(&mut self.is_receiving, true) {
                true => Err(DisconnectReason::Panicked.into()),
                false => self.receive(),
            };
            self.is_receiving = false;
            outcome.unwrap_or_else(|ending| self.end(ending));
        }
        self.world.tick(dt);
    }

    /// Sends the calls that have been made.
    pub fn end_tick(&mut self) {
        let _span = tracing::debug_span!("client_end_tick").entered();
        let dt = mem::take(&mut self.dt);
        self.end_recorded_tick();
        let Some(session) = &mut self.session else { return };
        let mut around = Surroundings {
            world: &mut self.world,
            handshake: &mut self.handshake,
            config: &self.config,
            meter: &self.meter,
            now: self.now,
        };
        let peer = session.peer;
        session.flush(&mut around, dt, &mut |packet| {
            self.meter.sent(packet);
            self.transport.send(peer, packet);
        });
        self.transport.flush();
        let (unacked, most) = (session.link.stream(StreamId::MAIN).unacked(), self.config.limits.reliable_bytes);
        if self.leaves_by.is_some_and(|deadline| unacked == 0 || self.now >= deadline) {
            self.end(DisconnectReason::Left.into());
        } else if unacked > most {
            self.end(Ending::over_limit("too much reliable data is unacknowledged", "reliable_bytes", most));
        }
    }

    fn receive(&mut self) -> Result<(), Ending> {
        let _span = tracing::debug_span!("receive").entered();
        let mut around = Surroundings {
            world: &mut self.world,
            handshake: &mut self.handshake,
            config: &self.config,
            meter: &self.meter,
            now: self.now,
        };
        let limits = &self.config.limits;
        let mut outcome = Ok(());
        while outcome.is_ok()
            && let Some(event) = self.transport.poll()
        {
            let lost = match (event, &mut self.session) {
                (TransportEvent::Connected(peer, _), session @ None) => {
                    *session = Some(Session::new(peer, &self.config, self.now));
                    self.silent_for = Duration::ZERO;
                    if self.config.login.len() > limits.login_bytes {
                        outcome = Err(Ending::over_limit("the login is too large", "login_bytes", limits.login_bytes));
                    }
                    continue;
                }
                (TransportEvent::Packet(_, bytes), Some(session)) => {
                    self.meter.received(bytes);
                    self.silent_for = Duration::ZERO;
                    outcome = session.receive(bytes, &mut around);
                    continue;
                }
                (TransportEvent::Connected(..) | TransportEvent::Packet(..), _) => continue,
                (TransportEvent::Closed(_, farewell), _) => DisconnectReason::from_farewell(farewell, Side::Server),
                (TransportEvent::TimedOut(_), _) => DisconnectReason::TimedOut,
                (TransportEvent::Failed(_, cause), _) => DisconnectReason::Transport(cause),
            };
            self.session = None;
            outcome = Err(lost.into());
        }
        self.id = sending::players(around.world).own_id;
        let is_silent = self.session.is_some() && self.silent_for > limits.silence;
        if outcome.is_ok() && (is_silent || self.id.is_none() && self.joining_for > limits.handshake) {
            return Err(DisconnectReason::TimedOut.into());
        }
        outcome
    }

    fn end(&mut self, ending: Ending) {
        if let Some(session) = self.session.take() {
            self.transport.close(session.peer, &ending.farewell());
        }
        sending::players(&mut self.world).server = LinkState::default();
        *sending::outbox(&mut self.world) = Default::default();
        self.handshake.raise(ClientEvent::Disconnected(ending.here.clone()));
        self.ended = Some(ending.here);
    }

    /// The name of the map that the game has been asked for and has yet to provide.
    pub fn needed_map(&self) -> Option<&str> {
        self.handshake.needed_map().filter(|_| self.ended.is_none())
    }

    /// Goes on with the map that [`ClientEvent::MapNeeded`] named. Keep ticking while you load it. If its actors are
    /// not the server's, the connection ends.
    ///
    /// # Errors
    /// If no map of this name is needed.
    pub fn provide_map(&mut self, map: Map) -> Result<(), MapNotNeeded> {
        self.needed_map().ok_or(MapNotNeeded)?;
        match self.handshake.provide_map(map, &mut self.world) {
            Ok(was_needed) => return was_needed.then_some(()).ok_or(MapNotNeeded),
            Err(ending) => self.end(ending),
        }
        Ok(())
    }

    /// Leaves, after the reliable calls made so far. Keep ticking until there is a
    /// [`disconnect_reason`](Self::disconnect_reason), which takes a round trip, and at most ten seconds.
    pub fn disconnect(&mut self) {
        match &self.session {
            Some(session) => {
                self.leaves_by.get_or_insert(self.now + session.link.parting_time());
                sending::players(&mut self.world).server.is_up = false;
            }
            None if self.ended.is_none() => self.end(DisconnectReason::Left.into()),
            None => {}
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.session.is_some() {
            self.end(DisconnectReason::Left.into());
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Client");
        fields
            .field("world", &self.world)
            .field("connection", &self.id)
            .field("ended", &self.ended)
            .finish_non_exhaustive()
    }
}
