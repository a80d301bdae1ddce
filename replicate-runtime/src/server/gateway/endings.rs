//! Connections' ends: kicks, shutdown, deadlines and farewells.

use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::Engine;
use replicate_core::ConnectionId;

use super::scope::Scope;
use super::{Gateway, Peer, Phase, peer_at};
use crate::disconnect::{DisconnectReason, Ending};
use crate::limits::Limits;
use crate::link::StreamId;
use crate::server::connection::Connection;
use crate::server::event::ServerEvent;
use crate::server::ids::ConnectionIndex;
use crate::transport::Transport;

impl Gateway {
    /// The stage after the game's calls are queued: starts to part from those who are kicked, or in a shutdown from all.
    pub fn dismiss(&mut self, scope: &mut Scope<'_>) {
        for (id, reason) in mem::take(scope.world.authority().kicks()) {
            if self.seats.is_away(id) {
                self.leave(scope, id, reason.map_or(DisconnectReason::Panicked, DisconnectReason::Kicked));
            } else if let Some(index) = scope.connections.by_id(id)
                // A relay's moves are its primary spectator's, as its calls are.
                && (reason.is_some() || !peer_at(&mut self.peers, index).caller.kick_spectator(scope, None))
            {
                self.part(scope, index, reason.map_or(DisconnectReason::Panicked, DisconnectReason::Kicked));
            }
        }
        if let Some(reason) = self.shutdown.clone() {
            for index in (0..self.peers.len()).map(ConnectionIndex::from_usize) {
                self.part(scope, index, reason.clone());
            }
            for id in self.seats.away().filter(|_| !reason.is_interruption()).collect::<Vec<_>>() {
                self.leave(scope, id, reason.clone());
            }
        }
    }

    /// The last stage of a tick: ends the connections that have run out of time or room, and flushes the transport.
    pub fn finish_tick(&mut self, scope: &mut Scope<'_>, transport: &mut dyn Transport) {
        for index in (0..self.peers.len()).map(ConnectionIndex::from_usize) {
            if let Some(peer) = &mut self.peers[index.as_usize()]
                && let Some(ending) = peer.expiry(&scope.connections[index], &self.limits, self.clock)
            {
                self.end(scope, index, ending);
            } else if let Some(Peer { rejoined_at: Some(time), .. }) = self.peers[index.as_usize()] {
                self.see_back_in(scope, index, time);
            }
        }
        #[cfg(feature = "metrics")]
        if let Some(metrics) = &mut self.metrics {
            metrics.sample_if_due(scope.world, scope.connections, scope.meter, scope.now);
        }
        self.flush(transport);
    }

    /// Ends every connection at once, for a server that is dropped.
    pub fn close_all(&mut self, transport: &mut dyn Transport) {
        let ending = Ending::from(self.shutdown.take().unwrap_or(DisconnectReason::Shutdown(String::new())));
        self.farewells.extend(self.peers.drain(..).flatten().map(|peer| (peer.id, peer.farewell(&ending))));
        self.flush(transport);
    }

    /// Ends at once the connections that are still being parted from.
    #[cfg(not(target_family = "wasm"))]
    pub fn finish_parting(&mut self, scope: &mut Scope<'_>, transport: &mut dyn Transport) {
        for index in (0..self.peers.len()).map(ConnectionIndex::from_usize) {
            if let Some(Peer { phase: Phase::Parting { .. }, .. }) = self.peers[index.as_usize()] {
                self.end(scope, index, DisconnectReason::TimedOut.into());
            }
        }
        self.flush(transport);
    }

    fn flush(&mut self, transport: &mut dyn Transport) {
        transport.flush();
        for (peer, farewell) in self.farewells.drain(..) {
            transport.close(peer, &farewell);
        }
    }

    /// Kicks a client for a call that it made. If it is a relay, its primary spectator goes instead.
    pub fn kick_caller(&mut self, scope: &mut Scope<'_>, id: ConnectionId, reason: Option<String>) {
        if let Some(index) = scope.connections.by_id(id)
            && !peer_at(&mut self.peers, index).caller.kick_spectator(scope, reason.clone())
        {
            scope.world.authority().kicks().push((id, reason));
        }
    }

    /// Ends a connection for the game now, and for the client once it has had its reliable calls.
    fn part(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, reason: DisconnectReason) {
        match self.peers[index.as_usize()].as_ref().map(|peer| &peer.phase) {
            Some(Phase::Handshake { .. } | Phase::Undecided(_)) => self.end(scope, index, reason.into()),
            Some(Phase::Admitted) => {
                self.announce_end(scope, index, reason.clone());
                let until = self.clock + scope.connections[index].link().parting_time();
                peer_at(&mut self.peers, index).phase =
                    Phase::Parting { until, farewell: Ending::from(reason).farewell() };
            }
            Some(Phase::Parting { .. }) | None => {}
        }
    }

    /// Ends a connection at once.
    pub(super) fn end(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, ending: Ending) {
        let peer = peer_at(&mut self.peers, index);
        self.farewells.push((peer.id, peer.farewell(&ending)));
        self.remove(scope, index, ending.here);
    }

    /// Forgets a connection that has ended.
    pub(super) fn remove(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, reason: DisconnectReason) {
        self.announce_end(scope, index, reason);
        self.sources.remove(peer_at(&mut self.peers, index).address, index);
        self.peers[index.as_usize()] = None;
        scope.connections.remove(index);
    }

    /// Takes a connection out of the game, unless it is out already.
    fn announce_end(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, reason: DisconnectReason) {
        let Peer { address, ref phase, .. } = *peer_at(&mut self.peers, index);
        if phase.is_joining() {
            self.raise(ServerEvent::NotAdmitted { address, reason }, scope.now);
        } else if let Some(id) = scope.connections.dismiss(index) {
            self.sources.dismiss(address, index);
            self.lose(scope, id, reason);
        }
    }
}

impl Peer {
    fn farewell(&self, ending: &Ending) -> Vec<u8> {
        if let Phase::Parting { farewell, .. } = &self.phase { farewell.clone() } else { ending.farewell() }
    }

    /// Why the connection has to end now, if it has to. A client that may be loading a map has its deadline, and need
    /// not be heard from before that.
    #[inline]
    fn expiry(&mut self, connection: &Connection, limits: &Limits, clock: Duration) -> Option<Ending> {
        let unacked = connection.link().stream(StreamId::MAIN).unacked();
        let (waited, is_silent) = (clock - self.since, clock - self.heard_at > limits.silence);
        let is_timed_out = match self.phase {
            Phase::Handshake { .. } => waited > limits.handshake,
            Phase::Undecided(_) => waited > limits.handshake || is_silent,
            Phase::Admitted if !connection.is_loading() => {
                self.since = clock;
                is_silent
            }
            Phase::Admitted if waited > limits.loading_time() => {
                let limit = format!("{:?}", limits.loading_time());
                return Some(Ending::over_limit("the map was not loaded in time", "loading", limit));
            }
            Phase::Admitted => false,
            Phase::Parting { until, .. } => unacked == 0 || clock >= until || is_silent,
        };
        if is_timed_out {
            return Some(DisconnectReason::TimedOut.into());
        }
        (unacked > limits.reliable_bytes).then(|| {
            Ending::over_limit("too much reliable data is unacknowledged", "reliable_bytes", limits.reliable_bytes)
        })
    }
}
