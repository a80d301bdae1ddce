//! All that comes from clients, and who is let in: admission, calls and their rates, deadlines and events.
//!
//! A server's tick calls three stages: [`receive`](Gateway::receive), [`dismiss`](Gateway::dismiss) and
//! [`finish_tick`](Gateway::finish_tick). Game code that runs here runs for one client, and a panic in it ends that
//! client's connection and nothing else.

mod absences;
mod admission;
mod caller;
mod endings;
mod events;
mod inbox;
mod rates;
mod scope;
mod seats;
mod sources;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use caller::Caller;
use events::Events;
pub use inbox::OnChat;
use rates::RateTime;
use replicate_core::__private::engine::{BitBuf, Engine, serde_bridge};
use replicate_core::{ConnectionId, World};
pub use scope::Scope;
pub use seats::SavedSeats;
use seats::Seats;
use sources::Sources;

use super::config::ServerConfig;
use super::event::{Approve, Login, ServerEvent};
use super::ids::ConnectionIndex;
#[cfg(feature = "metrics")]
use super::metrics::Metrics;
use crate::disconnect::DisconnectReason;
use crate::limits::Limits;
use crate::link::ReceivedPacket;
use crate::protocol::control::{Catalogue, MapStamp, Offer, ToClient};
use crate::protocol::message::Composer;
use crate::transport::PeerId;

pub struct Gateway {
    limits: Limits,
    max_call_bytes: usize,
    budget: u32,
    offer: Offer,
    catalogue: ToClient,
    approve: Option<Box<Approve>>,
    /// The time that deadlines are measured in. It leaves out the server's own stalls, when nobody could be heard.
    clock: Duration,
    rate_time: RateTime,
    /// By index.
    peers: Vec<Option<Peer>>,
    sources: Sources,
    seats: Seats,
    /// The connections whose controllers the next tick destroys.
    ended: Vec<ConnectionId>,
    /// Those that have started or stopped recording in this tick.
    recording_changed: BTreeSet<ConnectionId>,
    /// What the transport has yet to be told to close.
    farewells: Vec<(PeerId, Vec<u8>)>,
    /// Why the server is shutting down.
    shutdown: Option<DisconnectReason>,
    events: Events,
    #[cfg(feature = "metrics")]
    metrics: Option<Metrics>,
    packet: ReceivedPacket,
    message: BitBuf,
    composer: Composer,
}

/// What the gateway keeps for one connection.
struct Peer {
    id: PeerId,
    address: Option<SocketAddr>,
    phase: Phase,
    /// When it connected, or once admitted, when it last had no map to load or finished one.
    since: Duration,
    heard_at: Duration,
    /// Until it has caught up.
    rejoined_at: Option<Duration>,
    /// Whether something in its main stream may be waiting for its rates.
    has_unread: bool,
    caller: Caller,
}

enum Phase {
    /// It has been sent the offer, and has yet to say hello.
    Handshake {
        has_catalogue: bool,
    },
    /// The approval hook has yet to decide on this login.
    Undecided(Box<Login>),
    Admitted,
    /// It has ended for the game. Its last reliable calls are being delivered.
    Parting {
        until: Duration,
        farewell: Vec<u8>,
    },
}

impl Phase {
    fn is_joining(&self) -> bool {
        matches!(self, Self::Handshake { .. } | Self::Undecided(_))
    }
}

#[inline]
fn peer_at(peers: &mut [Option<Peer>], index: ConnectionIndex) -> &mut Peer {
    peers[index.as_usize()].as_mut().expect("an index is used only while its connection lasts")
}

impl Gateway {
    /// Takes the hooks out of `config`.
    pub fn new(world: &World, config: &mut ServerConfig) -> Self {
        let (limits, catalogue) = (config.limits.clone(), Catalogue::of(world));
        Self {
            max_call_bytes: limits.values.server_call_bytes.max(inbox::largest_call(world)),
            budget: config.budget,
            offer: Offer {
                serde_format: serde_bridge::FORMAT.into(),
                version: config.version.clone(),
                catalogue_digest: catalogue.digest(),
                map: MapStamp::of(world.map(), world.map_epoch()),
            },
            catalogue: ToClient::Catalogue(catalogue),
            approve: config.approve.take(),
            clock: Duration::ZERO,
            rate_time: RateTime::default(),
            peers: Vec::new(),
            sources: Sources::default(),
            seats: Seats::new(config.rejoin_within),
            ended: Vec::new(),
            recording_changed: BTreeSet::new(),
            farewells: Vec::new(),
            shutdown: None,
            events: Events::new(config.on_event.take(), &limits),
            #[cfg(feature = "metrics")]
            metrics: config.metrics.as_deref().map(Metrics::register),
            packet: ReceivedPacket::default(),
            message: BitBuf::default(),
            composer: Composer::default(),
            limits,
        }
    }

    fn advance(&mut self, now: Duration, dt: Duration) {
        let longest_tick = (self.limits.silence / 4).clamp(Duration::from_millis(100), Duration::from_secs(1));
        self.clock += dt.min(longest_tick);
        self.rate_time = RateTime::new(now, dt, &self.limits);
    }

    fn raise(&mut self, event: ServerEvent, now: Duration) {
        #[cfg(feature = "metrics")]
        if let Some(metrics) = &mut self.metrics {
            metrics.count(&event);
        }
        self.events.raise(event, now);
    }

    /// Gives the game's hook the events that it has not had.
    pub fn run_event_hook(&mut self, world: &mut World) {
        self.events.run_hook(world);
    }

    pub fn take_events(&mut self, world: &mut World) -> Vec<ServerEvent> {
        self.events.take(world)
    }

    pub fn shut_down(&mut self, reason: DisconnectReason) {
        self.shutdown.get_or_insert(reason);
    }

    /// Lets clients in again after a restart that has failed.
    #[cfg(not(target_family = "wasm"))]
    pub fn call_off_restart(&mut self) {
        self.shutdown.take_if(|reason| *reason == DisconnectReason::Restarting);
    }

    /// Destroys the controllers of those who have left.
    pub fn remove_ended(&mut self, world: &mut World) {
        self.ended.drain(..).for_each(|connection| world.authority().remove_player(connection));
    }

    pub fn seats(&mut self) -> &mut Seats {
        &mut self.seats
    }

    pub fn is_shut_down(&self) -> bool {
        let is_settled = |reason: &DisconnectReason| reason.is_interruption() || self.seats.away().len() == 0;
        self.shutdown.as_ref().is_some_and(is_settled) && self.peers.iter().all(Option::is_none)
    }
}
