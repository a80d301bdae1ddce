//! Players whose links drop: holding their places, taking them back, and giving them up.

use std::time::Duration;

use replicate_core::__private::engine::{Engine, LinkState};
use replicate_core::ConnectionId;

use super::scope::Scope;
use super::{Gateway, peer_at};
use crate::disconnect::{DisconnectReason, Ending};
use crate::protocol::control::{Pass, ToClient};
use crate::server::connection::Stage;
use crate::server::event::ServerEvent;
use crate::server::ids::ConnectionIndex;

/// The least and the most that a client who is back is given to be sent its actors. The least lets all be judged.
const CATCHING_UP: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(5)];

impl Gateway {
    /// Holds the place of a player who has no link, or if it cannot be held, has them leave.
    pub(super) fn lose(&mut self, scope: &mut Scope<'_>, id: ConnectionId, reason: DisconnectReason) {
        if reason.is_interruption()
            && !scope.world.players().is_being_kicked(id)
            && self.seats.hold(id, self.clock, &reason)
        {
            scope.world.authority().set_away(id, true);
            self.raise(ServerEvent::Away { connection: id, reason }, scope.now);
        } else {
            self.leave(scope, id, reason);
        }
    }

    pub(super) fn leave(&mut self, scope: &mut Scope<'_>, id: ConnectionId, reason: DisconnectReason) {
        self.seats.forget(id);
        scope.world.authority().set_link(id, LinkState::default());
        self.ended.push(id);
        let controllers = scope.world.controllers(id).collect();
        self.raise(ServerEvent::Left { connection: id, reason, controllers }, scope.now);
    }

    /// Takes in the players of a save that has been loaded, and gives up on those who have been away for too long.
    #[inline]
    pub(super) fn review_absences(&mut self, scope: &mut Scope<'_>) {
        if scope.world.authority().take_restored() {
            for id in scope.world.connections() {
                self.lose(scope, id, DisconnectReason::Restarting);
            }
        }
        self.seats.overdue(self.clock).into_iter().for_each(|(id, reason)| self.leave(scope, id, reason));
    }

    pub(super) fn rejoin(
        &mut self,
        scope: &mut Scope<'_>,
        index: ConnectionIndex,
        id: ConnectionId,
        passes: &[Pass],
    ) -> Result<(), Ending> {
        let seat = self.seats.open(id, passes).filter(|_| !scope.world.players().is_being_kicked(id));
        let (shown, sees_all) = seat.ok_or_else(|| DisconnectReason::Refused("its place is no longer held".into()))?;
        // The client has given its old link up sooner than we have.
        if let Some(old) = scope.connections.by_id(id) {
            self.end(scope, old, DisconnectReason::TimedOut.into());
        }
        self.welcome(scope, index, id, sees_all, Some(shown));
        peer_at(&mut self.peers, index).rejoined_at = Some(self.clock);
        scope.world.authority().set_away(id, false);
        self.raise(ServerEvent::Rejoined { connection: id }, scope.now);
        Ok(())
    }

    /// Follows a client that came back at that time, until it has all its actors again.
    pub(super) fn see_back_in(&mut self, scope: &mut Scope<'_>, index: ConnectionIndex, rejoined_at: Duration) {
        let (connection, waited) = (&mut scope.connections[index], self.clock - rejoined_at);
        let Some(id) = connection.id().filter(|_| connection.is_welcomed()) else { return };
        self.seats.confirm(id);
        let is_opening =
            || connection.channels().iter().any(|channel| matches!(channel.stage, Stage::Waiting | Stage::Unconfirmed));
        if waited >= CATCHING_UP[1] || waited >= CATCHING_UP[0] && !is_opening() {
            connection.send_control(&ToClient::CaughtUp, &mut self.composer);
            peer_at(&mut self.peers, index).rejoined_at = None;
        }
    }
}
