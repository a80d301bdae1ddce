//! Connections' beginnings: the offer, and the decision on a login.

use std::net::SocketAddr;

use replicate_core::__private::engine::{Engine, nth_connection};

use replicate_core::ConnectionId;

use super::caller::Caller;
use super::scope::Scope;
use super::{Gateway, Peer, Phase, peer_at};
use crate::disconnect::{DisconnectReason, Ending, Side};
use crate::link::Link;
use crate::protocol::control::{MapStamp, Pass, ToClient};
use crate::server::event::{Approval, Login, ServerEvent};
use crate::server::ids::ConnectionIndex;
use crate::transport::PeerId;

impl Gateway {
    pub(super) fn connect(&mut self, scope: &mut Scope<'_>, id: PeerId, address: Option<SocketAddr>) {
        if let Some(reason) = &self.shutdown {
            return self.farewells.push((id, Ending::from(reason.clone()).farewell()));
        }
        if scope.connections.by_peer(id).is_some() {
            return;
        }
        if let Some((index, reason)) = self.sources.displaced_by(address, &self.limits) {
            self.end(scope, index, DisconnectReason::Refused(reason).into());
        }
        let epoch = scope.world.map_epoch();
        if self.offer.map.epoch != epoch {
            self.offer.map = MapStamp::of(scope.world.map(), epoch);
        }
        let index = scope.connections.insert(id, Link::new(Side::Server, self.budget, scope.now), scope.now, epoch);
        scope.connections[index].send_control(&ToClient::Offer(self.offer.clone()), &mut self.composer);
        self.sources.add(address, index);
        self.peers.resize_with(self.peers.len().max(index.as_usize() + 1), || None);
        let (phase, caller) = (Phase::Handshake { has_catalogue: false }, Caller::new(index));
        self.peers[index.as_usize()] = Some(Peer {
            id,
            address,
            phase,
            since: self.clock,
            heard_at: self.clock,
            rejoined_at: None,
            has_unread: false,
            caller,
        });
    }

    pub(super) fn hello(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        payload: Vec<u8>,
    ) -> Result<(), Ending> {
        if payload.len() > self.limits.login_bytes {
            return Err(Ending::over_limit("the login is too large", "login_bytes", self.limits.login_bytes));
        }
        let login = Login::new(payload, peer_at(&mut self.peers, index).address, self.limits.values);
        self.consider(scope, index, login)
    }

    /// Admits a client, refuses it, or leaves it to the next tick.
    pub(super) fn consider(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        login: Login,
    ) -> Result<(), Ending> {
        // So that the approval hook sees the world as those who came and went before have left it.
        self.events.run_hook(scope.world);
        let most = self.limits.connections;
        let is_full = scope.connections.admitted().len() + self.seats.away().len() >= most;
        let full = is_full.then(|| format!("the server is full, at {most} connections"));
        let approval = match (full.or_else(|| self.sources.refusal(login.address(), &self.limits)), &mut self.approve) {
            (Some(reason), _) => Approval::Refuse(reason),
            (None, None) => Approval::Admit,
            (None, Some(approve)) => scope
                .world
                .authority()
                .isolate(("ServerConfig", "approve"), None, |world| {
                    let approval = approve(world, &login);
                    login.resume_panic();
                    approval
                })
                .ok_or(DisconnectReason::Panicked)?,
        };
        match approval {
            Approval::Refuse(reason) => return Err(DisconnectReason::Refused(reason).into()),
            Approval::Undecided => peer_at(&mut self.peers, index).phase = Phase::Undecided(Box::new(login)),
            Approval::Admit => self.admit(scope, index, login, false),
            Approval::AdmitSeeingAll => self.admit(scope, index, login, true),
        }
        Ok(())
    }

    fn admit(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, login: Login, sees_all: bool) {
        let id = nth_connection(scope.world.players().admitted());
        self.welcome(scope, index, id, sees_all, None);
        scope.world.authority().add_player(id);
        self.raise(ServerEvent::Joined { connection: id, login }, scope.now);
    }

    /// Puts a connection in the game. `shown` is the pass of one that has been in it before.
    pub(super) fn welcome(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        id: ConnectionId,
        sees_all: bool,
        shown: Option<Pass>,
    ) {
        let peer = peer_at(&mut self.peers, index);
        (peer.phase, peer.since) = (Phase::Admitted, self.clock);
        self.sources.admit(peer.address, index);
        if let Some((pass, within)) = self.seats.issue(id, sees_all, shown) {
            let millis = within.as_millis().try_into().unwrap_or(u64::MAX);
            scope.connections[index].send_control(&ToClient::Pass(pass, millis), &mut self.composer);
        }
        scope.connections.admit(index, id, sees_all, scope.world.is_mirror(), &mut self.composer);
        if scope.world.time_shift() != 0 {
            scope.connections[index].send_control(&ToClient::TimeShift(scope.world.time_shift()), &mut self.composer);
        }
    }
}
