//! A relay: one see-all client of a game's server, and a server to any number of spectators, who see the game late.
//!
//! It needs no game code. Spectators are the game's ordinary [`Client`]s.

mod chat;
mod config;
mod delay;
mod mirror;
mod spectators;

use std::fmt;
use std::time::Duration;

pub use config::{RelayConfig, SpectatorApproval};
use delay::DelayLine;
use replicate_core::__private::engine::{Engine, ForeignCall, MAX_TICK};
use replicate_core::{ClassError, Classes, NotRun};
use spectators::SpectatorServer;

use crate::transport::Transport;
use crate::{Client, ClientConfig, DisconnectReason, Server, ServerConfig};

type StartServer = dyn FnOnce(Classes, ServerConfig) -> Result<Server, ClassError> + Send + Sync;

/// Passes one game on to spectators, after a delay. It ends when that game's server does.
///
/// It has no clock or thread of its own: call [`tick`](Self::tick) at the game's rate with the time that has passed,
/// until it [`is_finished`](Self::is_finished). No method blocks.
///
/// ```
/// # use replicate_runtime::relay::{Relay, RelayConfig};
/// # use replicate_runtime::sim::{Link, Network};
/// # use replicate_runtime::{Approval, Classes, Client, ClientConfig, Server, ServerConfig, prelude::*};
/// # use std::time::Duration;
/// # #[derive(Actor, Default)]
/// # #[actor(always_relevant)]
/// # struct Score {
/// #     #[replicated]
/// #     goals: u32,
/// # }
/// # let classes = Classes::new().with::<Score>();
/// let ((game, for_players), (stands, for_spectators)) = (Network::new(1), Network::new(2));
/// let config = ServerConfig::default().approve(|_, login| match login.text() {
///     Some("the relay's secret") => Approval::AdmitSeeingAll,
///     _ => Approval::Admit,
/// });
/// let mut server = Server::new(classes.clone(), config, for_players)?;
/// let score = server.world_mut().spawn(Score { goals: 3 }, SpawnParams::default());
///
/// let config = RelayConfig::new(Duration::from_secs(2)).login("the relay's secret");
/// let mut relay = Relay::new(config, game.connect(Link::perfect()), for_spectators);
/// let mut spectator = Client::new(classes, ClientConfig::default(), stands.connect(Link::perfect()))?;
///
/// let dt = Duration::from_millis(50);
/// for second in 1..=3 {
///     for _ in 0..20 {
///         server.tick(dt);
///         relay.tick(dt);
///         spectator.tick(dt);
///     }
///     assert_eq!(spectator.world().contains(score), second > 2);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Relay {
    config: RelayConfig,
    upstream: Client,
    /// Until the game's classes are known, there is nothing to serve.
    start_server: Option<Box<StartServer>>,
    serving: Option<(DelayLine, SpectatorServer)>,
    now: Duration,
    /// Why nothing more comes from upstream, and when spectators are sent away.
    ending: Option<(DisconnectReason, Duration)>,
}

impl Relay {
    /// A relay that joins the server or relay at the other end of `upstream`, for the clients that `spectators` brings.
    pub fn new(mut config: RelayConfig, upstream: impl Transport, spectators: impl Transport) -> Self {
        let client = ClientConfig::default().login(std::mem::take(&mut config.login)).limits(config.limits.clone());
        Self {
            upstream: Client::new(Classes::new(), client.for_relay(), upstream).expect("no classes have no faults"),
            config,
            start_server: Some(Box::new(|classes, config| Server::new(classes, config, spectators))),
            serving: None,
            now: Duration::ZERO,
            ending: None,
        }
    }

    /// Lets `dt` pass, takes in what the game has sent, and serves what is old enough.
    pub fn tick(&mut self, dt: Duration) {
        let dt = dt.min(MAX_TICK);
        self.now += dt;
        if let Some((line, _)) = &mut self.serving {
            line.listen(self.upstream.world_mut(), self.now);
        }
        self.upstream.begin_tick(dt);
        self.upstream.take_events();
        if let Err(reason) = self.take_in() {
            self.end(reason, self.config.delay.saturating_add(self.config.linger));
        }
        if let Some((line, served)) = &mut self.serving {
            if let Some(reason) = self.upstream.take_primary_kick() {
                served.kick_primary(reason);
            }
            for call in served.begin_tick(dt, self.now) {
                forward(&mut self.upstream, &call).unwrap_or_else(|why| served.refuse(&call, why));
            }
            let mut outcome = Ok(());
            while let Some(segment) = self.now.checked_sub(self.config.delay).and_then(|time| line.release(time)) {
                outcome = outcome.and_then(|()| served.show(segment, self.now));
            }
            while let Some(reply) = self.now.checked_sub(self.config.delay).and_then(|time| line.release_reply(time)) {
                served.reply(reply);
            }
            if let Some((reason, _)) = self.ending.as_ref().filter(|(_, time)| *time <= self.now) {
                served.server_mut().shutdown(farewell(reason));
            }
            served.end_tick();
            if let Err(reason) = outcome {
                line.clear();
                self.end(reason, Duration::ZERO);
            }
        }
        self.upstream.end_tick();
    }

    fn take_in(&mut self) -> Result<(), DisconnectReason> {
        if let Some((line, _)) = &mut self.serving {
            line.collect(self.upstream.world_mut(), self.now, self.config.memory)?;
        } else if let Some((classes, version)) = self.upstream.take_foreign_classes()
            && let Some(start_server) = self.start_server.take()
        {
            let line = DelayLine::new(self.upstream.world());
            let served =
                SpectatorServer::new(&mut self.config, version, line.header(), |config| start_server(classes, config));
            self.serving = Some((line, served.map_err(|error| DisconnectReason::Protocol(error.to_string()))?));
        }
        self.upstream.disconnect_reason().cloned().map_or(Ok(()), Err)
    }

    /// Stops taking the game in, and sends the spectators away after this much longer.
    fn end(&mut self, reason: DisconnectReason, after: Duration) {
        self.upstream.disconnect();
        self.start_server = None;
        // One that was never admitted has nothing to show.
        let after = if self.upstream.connection().is_some() { after } else { Duration::ZERO };
        let time = self.now.saturating_add(after);
        let (_, earlier) = self.ending.get_or_insert((reason, time));
        *earlier = time.min(*earlier);
        if let Some((line, _)) = &mut self.serving {
            line.close();
        }
    }

    /// Whether it has been admitted upstream, and that connection is up.
    pub fn is_connected(&self) -> bool {
        self.upstream.is_connected()
    }

    /// Why nothing more comes from upstream, once that is so. Spectators go on watching for the length of the delay.
    pub fn disconnect_reason(&self) -> Option<&DisconnectReason> {
        self.ending.as_ref().map(|(reason, _)| reason)
    }

    /// How many spectators it has. A relay that has joined it counts as one.
    pub fn spectators(&self) -> usize {
        self.serving.as_ref().map_or(0, |(_, served)| served.server().world().connections().count())
    }

    /// The bytes of the game that are being held back.
    pub fn delayed_bytes(&self) -> usize {
        self.serving.as_ref().map_or(0, |(line, _)| line.bytes())
    }

    /// Leaves the game, and sends the spectators away with this reason, without waiting for the delay. Keep ticking
    /// until it [`is_finished`](Self::is_finished), which takes a round trip, and at most ten seconds.
    pub fn shutdown(&mut self, reason: impl Into<String>) {
        if let Some((_, served)) = &mut self.serving {
            served.server_mut().shutdown(reason);
        }
        self.end(DisconnectReason::Left, Duration::ZERO);
    }

    /// Whether the game has ended, and every spectator has seen that and been sent away.
    pub fn is_finished(&self) -> bool {
        self.upstream.disconnect_reason().is_some()
            && self.serving.as_ref().is_none_or(|(_, served)| served.server().is_shut_down())
    }
}

/// Sends one of the primary spectator's calls upstream, unless its actor has gone there during the delay.
fn forward(upstream: &mut Client, call: &ForeignCall) -> Result<(), NotRun> {
    let slots = upstream.world().slots();
    let slot = slots.find(call.actor).filter(|&slot| {
        upstream.is_connected() && slots[slot].connection.is_some() && call.call < slots[slot].class.calls.len()
    });
    upstream.world_mut().mirror().forward(slot.ok_or(NotRun::Absorbed)?, call)
}

/// What spectators are told. Why the relay was kicked or refused is the operator's business.
fn farewell(reason: &DisconnectReason) -> &str {
    if let DisconnectReason::Shutdown(text) = reason { text } else { "the relay has lost the game's server" }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Relay");
        fields.field("config", &self.config).field("upstream", self.upstream.world());
        fields.field("server", &self.serving.as_ref().map(|(_, served)| served.server())).finish_non_exhaustive()
    }
}
