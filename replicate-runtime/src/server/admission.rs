//! Connections' beginnings and ends.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::num::NonZeroU64;
use std::time::Duration;

use replicate_core::__private::engine::{LinkState, Player, nth_connection, sending, serde_bridge};
use replicate_core::ConnectionId;

use super::connection::{Connection, Phase, Seat};
use super::event::{Approval, Login, ServerEvent};
#[cfg(feature = "metrics")]
use super::metrics::Metrics;
use super::replicator::Replicator;
use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::link::{Link, MAIN};
use crate::protocol::control::{self, Catalogue, Offer, ToClient, ToServer};
use crate::transport::PeerId;

/// Events are kept until they are taken: this many, or two for each possible connection.
const FEWEST_EVENTS_KEPT: usize = 4096;
/// There is always room for so many connections that are not admitted.
const FEWEST_HANDSHAKES: usize = 64;

/// Keeps clients that come and go from filling the log: a burst of lines, and then one a second.
#[derive(Debug, Default)]
struct LogAllowance {
    used_until: Duration,
    left_out: u64,
}

impl LogAllowance {
    const BURST: Duration = Duration::from_secs(256);

    /// If a line may be logged, how many were left out before it, if any.
    fn take(&mut self, now: Duration) -> Option<Option<NonZeroU64>> {
        if self.used_until.saturating_sub(now) >= Self::BURST {
            self.left_out += 1;
            return None;
        }
        self.used_until = self.used_until.max(now).saturating_add(Duration::from_secs(1));
        Some(NonZeroU64::new(std::mem::take(&mut self.left_out)))
    }
}

/// Decides who is in, and tells the game.
#[derive(Debug)]
pub struct Admission {
    catalogue: ToClient,
    catalogue_digest: u64,
    admitted_so_far: u64,
    not_admitted_so_far: u64,
    log: LogAllowance,
    pub events: VecDeque<ServerEvent>,
    /// The connections whose controllers the next tick destroys.
    pub ended: Vec<ConnectionId>,
    /// What the transport has yet to be told to close.
    pub farewells: Vec<(PeerId, Vec<u8>)>,
    /// Why the server is shutting down.
    pub shutdown: Option<String>,
    #[cfg(feature = "metrics")]
    pub metrics: Option<Metrics>,
}

impl Admission {
    pub fn new(replicator: &Replicator) -> Self {
        let catalogue = Catalogue::of(&replicator.world);
        Self {
            catalogue_digest: catalogue.digest(),
            catalogue: ToClient::Catalogue(catalogue),
            admitted_so_far: 0,
            not_admitted_so_far: 0,
            log: LogAllowance::default(),
            events: VecDeque::new(),
            ended: Vec::new(),
            farewells: Vec::new(),
            shutdown: None,
            #[cfg(feature = "metrics")]
            metrics: replicator.config.metrics.as_deref().map(Metrics::register),
        }
    }

    pub fn connect(&mut self, replicator: &mut Replicator, peer: PeerId, address: Option<SocketAddr>) {
        if let Some(reason) = &self.shutdown {
            return self.farewells.push((peer, Ending::from(DisconnectReason::Shutdown(reason.clone())).farewell()));
        }
        let connections = &replicator.connections;
        if connections.seat_of_peer(peer).is_some() {
            return;
        }
        // The oldest makes way, since an honest client is through in two round trips.
        if connections.len() - connections.admitted.len() >= replicator.config.limits.connections.max(FEWEST_HANDSHAKES)
        {
            let outside = (0..connections.end())
                .filter(|&seat| connections.get(seat).is_some_and(|other| other.phase != Phase::Admitted));
            if let Some(oldest) = outside.min_by_key(|&seat| connections[seat].peer) {
                self.end(
                    replicator,
                    oldest,
                    DisconnectReason::Refused("too many clients are joining at once".into()).into(),
                );
            }
        }
        let offer = Offer {
            serde_format: serde_bridge::FORMAT.into(),
            version: replicator.config.version.clone(),
            catalogue_digest: self.catalogue_digest,
            map: replicator.current_map().clone(),
        };
        let link = Link::new(Side::Server, replicator.config.budget, replicator.now);
        let origin = replicator.time.max((replicator.now.as_millis() as u64).saturating_sub(1));
        let mut connection = Connection::new(peer, address, link, replicator.now, origin, offer.map.epoch);
        control::push(&ToClient::Offer(offer), &mut replicator.composer, &mut connection.link.outgoing[MAIN]);
        replicator.connections.insert(connection);
    }

    pub fn continue_handshake(
        &mut self,
        replicator: &mut Replicator,
        seat: Seat,
        message: ToServer,
    ) -> Result<(), Ending> {
        let connection = &mut replicator.connections[seat];
        match message {
            _ if connection.undecided.is_some() => Err(Ending::violation("a client's message is out of turn")),
            ToServer::WantCatalogue if connection.phase == (Phase::Handshake { has_catalogue: false }) => {
                connection.phase = Phase::Handshake { has_catalogue: true };
                control::push(&self.catalogue, &mut replicator.composer, &mut connection.link.outgoing[MAIN]);
                Ok(())
            }
            ToServer::Hello { login } => {
                let login =
                    Login { payload: login, address: connection.address, limits: replicator.config.limits.values };
                // So that the hook sees the world as those who came and went before have left it.
                self.hand_over_events(replicator);
                self.admit(replicator, seat, login)
            }
            _ => Err(Ending::violation("a client's message is out of turn")),
        }
    }

    fn admit(&mut self, replicator: &mut Replicator, seat: Seat, login: Login) -> Result<(), Ending> {
        let limits = &replicator.config.limits;
        if login.payload.len() > limits.login_bytes {
            return Err(Ending::over_limit("the login is too large", "login_bytes", limits.login_bytes));
        }
        if replicator.connections.admitted.len() >= limits.connections {
            return Err(DisconnectReason::Refused(format!(
                "the server is full, at {} connections",
                limits.connections
            ))
            .into());
        }
        let sees_all = match replicator.config.approve.as_mut().map(|approve| approve(&replicator.world, &login)) {
            Some(Approval::Refuse(reason)) => return Err(DisconnectReason::Refused(reason).into()),
            Some(Approval::Undecided) => {
                replicator.connections[seat].undecided = Some(Box::new(login));
                return Ok(());
            }
            approval => approval == Some(Approval::AdmitSeeingAll),
        };
        let id = nth_connection(self.admitted_so_far);
        self.admitted_so_far += 1;
        #[cfg(feature = "metrics")]
        self.metrics.iter_mut().for_each(Metrics::count_join);
        replicator.connections.admit(seat, id);
        replicator.judge_all_for(seat);
        let connection = &mut replicator.connections[seat];
        let welcome = ToClient::Welcome(id, connection.origin);
        connection.sees_all = sees_all;
        connection.welcome_end = control::push(&welcome, &mut replicator.composer, &mut connection.link.outgoing[MAIN]);
        let player = Player { link: LinkState { is_up: true, is_saturated: false }, controllers: Vec::new() };
        sending::players(&mut replicator.world).remote.insert(id, player);
        if let Some(left_out) = self.log.take(replicator.now) {
            tracing::info!(address = login.address.map(display), left_out, "{id} joined");
        }
        self.raise(replicator, ServerEvent::Joined { connection: id, login });
        Ok(())
    }

    /// Ends a connection at once.
    pub fn end(&mut self, replicator: &mut Replicator, seat: Seat, ending: Ending) {
        let connection = &replicator.connections[seat];
        let farewell =
            if let Phase::Parting { farewell, .. } = &connection.phase { farewell.clone() } else { ending.farewell() };
        self.farewells.push((connection.peer, farewell));
        self.lose(replicator, seat, ending.here);
    }

    /// Forgets a connection that the transport has ended.
    pub fn lose(&mut self, replicator: &mut Replicator, seat: Seat, reason: DisconnectReason) {
        self.dismiss(replicator, seat, reason);
        replicator.connections.remove(seat);
    }

    /// Ends a connection for the game now, and for the client once it has had its reliable calls.
    pub fn part(&mut self, replicator: &mut Replicator, seat: Seat, reason: DisconnectReason) {
        match replicator.connections[seat].phase {
            Phase::Handshake { .. } => self.end(replicator, seat, reason.into()),
            Phase::Admitted => {
                self.dismiss(replicator, seat, reason.clone());
                let until = replicator.now + replicator.connections[seat].link.parting_time();
                replicator.connections[seat].phase =
                    Phase::Parting { until, farewell: Ending::from(reason).farewell() };
            }
            Phase::Parting { .. } => {}
        }
    }

    fn dismiss(&mut self, replicator: &mut Replicator, seat: Seat, reason: DisconnectReason) {
        if let Some(id) = replicator.connections.dismiss(seat) {
            replicator.forget_connection(seat);
            sending::players(&mut replicator.world)
                .remote
                .entry(id)
                .and_modify(|player| player.link = LinkState::default());
            self.ended.push(id);
            #[cfg(feature = "metrics")]
            self.metrics.iter_mut().for_each(|metrics| metrics.count_leave(&reason));
            if let Some(left_out) = self.log.take(replicator.now) {
                tracing::info!(left_out, "{id} ended: {reason}");
            }
            let controllers = replicator.world.controllers(id).collect();
            self.raise(replicator, ServerEvent::Left { connection: id, reason, controllers });
        } else if let Connection { phase: Phase::Handshake { .. }, address, .. } = replicator.connections[seat] {
            self.not_admitted_so_far += 1;
            #[cfg(feature = "metrics")]
            self.metrics.iter().for_each(|metrics| metrics.count_refusal(&reason));
            // Anyone can cause these, so after the first few only the 32nd, 64th.. are logged.
            if self.not_admitted_so_far <= 16 || self.not_admitted_so_far.is_power_of_two() {
                tracing::warn!(
                    address = address.map(display),
                    count = self.not_admitted_so_far,
                    "a client was not admitted: {reason}"
                );
            }
            if self.events.len() < FEWEST_EVENTS_KEPT / 4 {
                self.events.push_back(ServerEvent::NotAdmitted { address, reason });
            }
        }
    }

    fn raise(&mut self, replicator: &Replicator, event: ServerEvent) {
        if self.events.len() >= FEWEST_EVENTS_KEPT.max(2 * replicator.config.limits.connections) {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Gives the events so far to the game's hook, if it has one.
    pub fn hand_over_events(&mut self, replicator: &mut Replicator) {
        while let Some(hook) = &mut replicator.config.on_event
            && let Some(event) = self.events.pop_front()
        {
            hook(&mut replicator.world, event);
        }
    }

    /// Ends a connection if it has run out of time or room, or has finished parting.
    #[inline]
    pub fn check(&mut self, replicator: &mut Replicator, seat: Seat) {
        let (connection, limits, now) = (&replicator.connections[seat], &replicator.config.limits, replicator.now);
        let unacked = connection.link.outgoing[MAIN].unacked();
        let is_over = match connection.phase {
            Phase::Handshake { .. } => now - connection.connected_at > limits.handshake,
            Phase::Admitted => false,
            Phase::Parting { until, .. } => unacked == 0 || now >= until,
        };
        if is_over || connection.link.silence(now) > limits.silence {
            self.end(replicator, seat, DisconnectReason::TimedOut.into());
        } else if unacked > limits.reliable_bytes {
            let ending =
                Ending::over_limit("too much reliable data is unacknowledged", "reliable_bytes", limits.reliable_bytes);
            self.end(replicator, seat, ending);
        }
    }
}
