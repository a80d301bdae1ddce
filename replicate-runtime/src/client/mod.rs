//! The client: it holds a copy of the part of the server's world that is relevant to it.

mod channels;
mod config;
mod event;
mod handshake;
mod recorder;
mod rejoining;
mod session;

use std::time::Duration;
use std::{fmt, mem};

pub use config::ClientConfig;
pub use event::{ChatError, ClientEvent, MapNotNeeded};
use handshake::Handshake;
use recorder::RecordingState;
use rejoining::Rejoining;
use replicate_core::__private::engine::{Engine, LinkState, MAX_TICK, Replica};
use replicate_core::{ClassError, Classes, ConnectionId, Map, World};
use session::{Scope, Session};

use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::link::StreamId;
use crate::protocol::control::{ClientControl, MAX_CHAT_BYTES};
use crate::stats::ConnectionStats;
use crate::traffic::{Meter, Traffic};
use crate::transport::{STILL_HERE, Transport, TransportEvent, TransportSettings};

/// No tick counts for longer toward a timeout: a client that stalls was not waiting for the server.
const MAX_WAIT_PER_TICK: Duration = Duration::from_secs(1);

/// One connection to a server, and the world that it fills. If the server [allows it](crate::ServerConfig::rejoin_within),
/// it rejoins by itself when its link drops. Once it has ended, make a new one.
///
/// It has no clock or thread of its own: call [`tick`](Self::tick) each frame with the time that has passed. Only
/// [`disconnect_blocking`](Self::disconnect_blocking) blocks. Once the connection has ended, the world stays as it
/// was and can still be ticked. Dropping the client leaves at once; [`disconnect`](Self::disconnect) delivers its
/// reliable calls first.
///
/// ```
/// use replicate_runtime::sim::{Link, Network};
/// use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig, prelude::*};
///
/// #[derive(Actor, Default)]
/// #[actor(always_relevant)]
/// struct Score {
///     #[replicated]
///     goals: u32,
/// }
///
/// let classes = Classes::new().with::<Score>();
/// let (network, listener) = Network::new(1); // in a real game, a `QuicServer` and a `QuicClient`
/// let mut server = Server::new(classes.clone(), ServerConfig::default(), listener)?;
/// let mut client = Client::new(classes, ClientConfig::default(), network.connect(Link::perfect()))?;
/// let score = server.world_mut().spawn(Score { goals: 3 }, SpawnParams::default());
///
/// let dt = std::time::Duration::from_millis(16);
/// for _frame in 0..10 {
///     server.tick(dt);
///     client.begin_tick(dt);
///     // Read input, make calls and draw here.
///     client.end_tick();
/// }
/// assert_eq!(client.world().get(score).unwrap().goals, 3);
/// # Ok::<(), replicate_runtime::ClassError>(())
/// ```
pub struct Client {
    world: World,
    handshake: Handshake,
    session: Option<Session>,
    transport: Box<dyn Transport>,
    now: Duration,
    /// The time since the last flush.
    dt: Duration,
    /// How long it has waited to be admitted, and for the server's next packet.
    joining_for: Duration,
    silent_for: Duration,
    /// That of the last link that the transport ended.
    round_trip: Duration,
    rejoining: Option<Rejoining>,
    leaves_by: Option<Duration>,
    ended: Option<DisconnectReason>,
    /// If this is left set, game code panicked half-way through a packet that counts as received.
    is_receiving: bool,
    meter: Meter,
    recording: RecordingState,
}

impl Client {
    /// A client that joins the server at the other end of `transport`.
    ///
    /// # Errors
    /// If two classes have the same name, or one has a field or argument that cannot be sent.
    pub fn new(classes: Classes, config: ClientConfig, mut transport: impl Transport) -> Result<Self, ClassError> {
        config.login_error.clone().map_or(Ok(()), Err)?;
        let world = Replica::new_world(classes, config.limits.values, config.limits.world_bytes)?;
        transport.configure(TransportSettings::new(&config.limits));
        Ok(Self {
            handshake: Handshake::new(config, &world),
            world,
            session: None,
            transport: Box::new(transport),
            now: Duration::ZERO,
            dt: Duration::ZERO,
            joining_for: Duration::ZERO,
            silent_for: Duration::ZERO,
            round_trip: Duration::ZERO,
            rejoining: None,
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

    /// Whether it has been admitted, and is not rejoining, leaving or at an end.
    pub fn is_connected(&self) -> bool {
        self.handshake.is_admitted() && self.ended.is_none() && self.leaves_by.is_none()
    }

    /// Whether its link has dropped, and it is trying to get back.
    pub fn is_rejoining(&self) -> bool {
        self.rejoining.is_some()
    }

    /// The id that the server gave it, once it has been admitted.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.world.players().own_id()
    }

    /// Why the connection ended, once it has.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.ended.as_ref()
    }

    /// How the connection is doing, while there is one.
    pub fn stats(&self) -> Option<ConnectionStats> {
        self.session.as_ref().map(Session::stats)
    }

    /// Starts or stops counting bytes by class, field and call. It is off at first.
    pub fn measure_traffic(&mut self, on: bool) {
        self.meter.switch(on);
    }

    /// Takes what has been counted since the last call, or since [`measure_traffic`](Self::measure_traffic) began. It
    /// is empty while that is off.
    pub fn take_traffic(&mut self) -> Traffic {
        self.meter.take()
    }

    /// Takes what has happened since the last call. Past 256, the oldest chat makes way, or else the oldest event, and
    /// that is reported as a [`ProblemKind::Overflow`](crate::ProblemKind::Overflow).
    pub fn take_events(&mut self) -> Vec<ClientEvent> {
        self.handshake.events().take(&mut self.world)
    }

    /// One whole tick: [`begin_tick`](Self::begin_tick), then [`end_tick`](Self::end_tick).
    pub fn tick(&mut self, dt: Duration) {
        self.begin_tick(dt);
        self.end_tick();
    }

    /// Lets `dt` pass, applies what has arrived, and ticks the world. However long `dt` is, it counts for a second at
    /// most toward a timeout, and skews no statistic.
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
            outcome.unwrap_or_else(|ending| self.lose_link(ending));
            self.keep_trying(dt.min(MAX_WAIT_PER_TICK));
        }
        self.world.tick(dt);
    }

    /// Sends the calls that have been made.
    pub fn end_tick(&mut self) {
        let _span = tracing::debug_span!("client_end_tick").entered();
        let dt = mem::take(&mut self.dt);
        self.end_recorded_tick();
        let Some(session) = &mut self.session else { return };
        let scope = Scope { world: &mut self.world, handshake: &mut self.handshake, meter: &self.meter, now: self.now };
        let peer = session.peer();
        session.flush(scope, dt, &mut |packet| {
            self.meter.sent(packet);
            self.transport.send(peer, packet);
        });
        self.transport.flush();
        let unacked = session.link().stream(StreamId::MAIN).unacked();
        let max = self.handshake.config().limits.reliable_bytes;
        if self.leaves_by.is_some_and(|deadline| unacked == 0 || self.now >= deadline) {
            self.end(DisconnectReason::Left.into());
        } else if unacked > max {
            self.end(Ending::over_limit("too much reliable data is unacknowledged", "reliable_bytes", max));
        }
    }

    fn receive(&mut self) -> Result<(), Ending> {
        let _span = tracing::debug_span!("receive").entered();
        let Self { world, handshake, meter, now, .. } = self;
        while let Some(event) = self.transport.poll() {
            let reason = match (event, &mut self.session) {
                (TransportEvent::Connected(peer, _), None) => {
                    let ClientConfig { budget, login, limits, .. } = handshake.config();
                    (self.session, self.silent_for) = (Some(Session::new(peer, *budget, *now)), Duration::ZERO);
                    if login.len() > limits.login_bytes {
                        return Err(Ending::over_limit("the login is too large", "login_bytes", limits.login_bytes));
                    }
                    continue;
                }
                (TransportEvent::Packet(_, bytes), Some(session)) => {
                    self.silent_for = Duration::ZERO;
                    if bytes != STILL_HERE {
                        meter.received(bytes);
                        session.receive(bytes, Scope { world, handshake, meter, now: *now })?;
                    }
                    continue;
                }
                (TransportEvent::Connected(..) | TransportEvent::Packet(..), _) => continue,
                (TransportEvent::Closed(_, farewell), _) => DisconnectReason::from_farewell(farewell, Side::Server),
                (TransportEvent::TimedOut(_), _) => DisconnectReason::TimedOut,
                (TransportEvent::Failed(_, cause), _) => DisconnectReason::Transport(cause),
            };
            self.round_trip = self.session.take().map_or(self.round_trip, |session| session.link().round_trip());
            return Err(reason.into());
        }
        let limits = &self.handshake.config().limits;
        let is_silent = self.session.is_some() && self.silent_for > limits.silence;
        let is_late = !self.handshake.is_admitted() && self.joining_for > limits.handshake;
        if is_silent || is_late { Err(DisconnectReason::TimedOut.into()) } else { Ok(()) }
    }

    /// Starts to rejoin, or goes on with that, or else ends.
    fn lose_link(&mut self, ending: Ending) {
        // An attempt can reach the old server's transport as that is dropped, which gives no reason.
        let is_too_early = self.is_rejoining() && ending.here == DisconnectReason::Shutdown(String::new());
        let may_rejoin =
            (is_too_early || ending.here.is_interruption()) && self.leaves_by.is_none() && self.connection().is_some();
        let Some(within) = self.handshake.rejoins_within().filter(|_| may_rejoin) else { return self.end(ending) };
        let round_trip = self.session.as_ref().map_or(self.round_trip, |session| session.link().round_trip());
        let was_admitted = self.handshake.is_admitted();
        self.hang_up(&ending);
        self.handshake.start_over(&self.world);
        self.recording.start_over();
        self.joining_for = Duration::ZERO;
        match &mut self.rejoining {
            Some(rejoining) if !was_admitted => rejoining.note_failure(),
            _ if self.transport.reconnect() => {
                self.rejoining = Some(Rejoining::new(ending.here.clone(), within, round_trip));
                self.handshake.events().push(ClientEvent::Rejoining(ending.here));
                self.abandon_requests();
            }
            _ => self.end(ending),
        }
    }

    fn keep_trying(&mut self, dt: Duration) {
        self.rejoining.take_if(|_| self.handshake.is_admitted());
        match self.rejoining.as_mut().map(|rejoining| rejoining.advance(dt, self.session.is_some())) {
            Some(Ok(true)) => _ = self.transport.reconnect(),
            Some(Err(cause)) => self.end(cause.into()),
            Some(Ok(false)) | None => {}
        }
    }

    fn end(&mut self, ending: Ending) {
        self.close(ending);
        self.abandon_requests();
    }

    /// Answers them now, since the game may never tick it again.
    fn abandon_requests(&mut self) {
        self.world.replica().abandon_requests();
        self.world.replica().deliver_replies();
    }

    /// Runs no game code, so that it is safe in `drop`.
    fn close(&mut self, ending: Ending) {
        self.hang_up(&ending);
        self.handshake.events().push(ClientEvent::Disconnected(ending.here.clone()));
        (self.ended, self.rejoining) = (Some(ending.here), None);
    }

    fn hang_up(&mut self, ending: &Ending) {
        if let Some(session) = self.session.take() {
            self.transport.close(session.peer(), &ending.farewell());
        }
        self.world.replica().set_link(LinkState::default());
        *self.world.outbox() = Default::default();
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
        let outcome = self.handshake.provide_map(map, &mut self.world).ok_or(MapNotNeeded)?;
        outcome.unwrap_or_else(|ending| self.end(ending));
        Ok(())
    }

    /// Says something to the spectators of the [`Relay`](crate::relay::Relay) that this client has joined. Each gets a
    /// [`ClientEvent::SpectatorChat`], this one too, unless the relay finds it too talkative. A game's server ignores it.
    ///
    /// # Errors
    /// If it is not connected, or the text is over 256 bytes.
    pub fn chat_with_spectators(&mut self, text: &str) -> Result<(), ChatError> {
        if text.len() > MAX_CHAT_BYTES {
            return Err(ChatError::TooLong);
        }
        self.is_connected()
            .then(|| self.handshake.send(ClientControl::Chat(text.into())))
            .ok_or(ChatError::NotConnected)
    }

    /// On a relay, the game's classes and version, once they have arrived.
    pub(crate) fn take_foreign_classes(&mut self) -> Option<(Classes, String)> {
        self.handshake.take_foreign_game()
    }

    /// On a relay, the reason to kick its primary spectator with, if there is one. It must pass on no more of that
    /// spectator's calls.
    pub(crate) fn take_primary_kick(&mut self) -> Option<Option<String>> {
        // The server has ignored the calls that were on their way.
        self.handshake.take_primary_kick().inspect(|_| self.world.replica().abandon_requests())
    }

    /// Leaves, after the reliable calls made so far. Keep ticking until there is a
    /// [`disconnect_reason`](Self::disconnect_reason), which takes a round trip, and at most ten seconds.
    pub fn disconnect(&mut self) {
        match &self.session {
            Some(session) => {
                self.leaves_by.get_or_insert(self.now + session.link().parting_time());
                self.world.replica().set_link(LinkState::default());
            }
            None if self.ended.is_none() => self.end(DisconnectReason::Left.into()),
            None => {}
        }
    }

    /// As [`disconnect`](Self::disconnect), but ticks in real time until the server has been told, so that the program
    /// can exit. That takes about a round trip, and at most some ten seconds. A browser cannot block, and lacks it.
    #[cfg(not(target_family = "wasm"))]
    pub fn disconnect_blocking(&mut self) {
        const STEP: Duration = Duration::from_millis(10);
        self.disconnect();
        while self.ended.is_none() {
            std::thread::sleep(STEP);
            self.tick(STEP);
        }
        self.transport.wait_for_farewells();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.session.is_some() {
            self.close(DisconnectReason::Left.into());
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Client");
        fields
            .field("world", &self.world)
            .field("connection", &self.connection())
            .field("ended", &self.ended)
            .finish_non_exhaustive()
    }
}
