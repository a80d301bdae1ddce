//! The little that game code needs to know about connections.

use rustc_hash::FxHashMap;

use super::slots::SlotIndex;
use crate::role::ConnectionId;

/// Whether calls can go out on a connection.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkState {
    /// It is admitted, and has not ended.
    pub is_up: bool,
    /// It had more to send in the last tick than its budget allowed.
    pub is_saturated: bool,
}

#[derive(Debug, Default)]
struct Player {
    link: LinkState,
    /// It is still in the game, and has no link just now.
    is_away: bool,
    /// Oldest first.
    controllers: Vec<SlotIndex>,
}

/// A world's connections, kept up to date by the runtime.
#[derive(Debug, Default)]
pub struct Players {
    /// On a server, each connection from its admission until its controllers are destroyed.
    remote: FxHashMap<ConnectionId, Player>,
    /// The number of the newest that there has been.
    admitted: u64,
    /// Whether a save has brought connections that the server has not been told of.
    has_restored: bool,
    /// Connections that are to end in this tick: with the game's reason, or with none after a panic.
    kicks: Vec<(ConnectionId, Option<String>)>,
    /// On a client, the connection to the server.
    server: LinkState,
    /// On a client, the id that the server gave it.
    own_id: Option<ConnectionId>,
}

impl Players {
    /// On a client, the state of its connection.
    #[inline]
    pub fn server(&self) -> LinkState {
        self.server
    }

    /// On a client, the id that the server gave it.
    #[inline]
    pub fn own_id(&self) -> Option<ConnectionId> {
        self.own_id
    }

    /// Gives a client its id.
    pub(super) fn admit(&mut self, id: ConnectionId) {
        self.own_id = Some(id);
        self.server = LinkState { is_up: true, is_saturated: false };
    }

    pub(super) fn set_server(&mut self, link: LinkState) {
        self.server = link;
    }

    pub(super) fn add(&mut self, connection: ConnectionId) {
        self.remote.entry(connection).or_default().link.is_up = true;
        self.admitted = self.admitted.max(connection.get());
    }

    /// How many connections a server has admitted.
    pub fn admitted(&self) -> u64 {
        self.admitted
    }

    /// Takes the connections of a save, which are all away.
    pub(super) fn restore(&mut self, connections: &[ConnectionId], admitted: u64) {
        for &connection in connections {
            self.add(connection);
            self.set_away(connection, true);
        }
        (self.admitted, self.has_restored) = (self.admitted.max(admitted), true);
    }

    pub(super) fn take_restored(&mut self) -> bool {
        std::mem::take(&mut self.has_restored)
    }

    pub(super) fn is_away(&self, connection: ConnectionId) -> bool {
        self.remote.get(&connection).is_some_and(|player| player.is_away && player.link.is_up)
    }

    pub(super) fn set_away(&mut self, connection: ConnectionId, is_away: bool) {
        self.remote
            .entry(connection)
            .and_modify(|player| (player.is_away, player.link.is_saturated) = (is_away, false));
    }

    pub(super) fn remove(&mut self, connection: ConnectionId) {
        self.remote.remove(&connection);
    }

    /// Oldest first. Those that have ended are among them until their controllers are destroyed.
    pub(super) fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        let mut all: Vec<_> = self.remote.keys().copied().collect();
        all.sort_unstable();
        all.into_iter()
    }

    pub(super) fn count(&self) -> usize {
        self.remote.len()
    }

    pub(super) fn contains(&self, connection: ConnectionId) -> bool {
        self.remote.contains_key(&connection)
    }

    pub(super) fn link(&self, connection: ConnectionId) -> LinkState {
        self.remote.get(&connection).map_or_else(LinkState::default, |player| player.link)
    }

    #[inline]
    pub(super) fn set_link(&mut self, connection: ConnectionId, link: LinkState) {
        self.remote.entry(connection).and_modify(|player| player.link = link);
    }

    pub(super) fn controllers(&self, connection: ConnectionId) -> &[SlotIndex] {
        self.remote.get(&connection).map_or(&[], |player| &player.controllers)
    }

    pub(super) fn controllers_mut(&mut self, connection: Option<ConnectionId>) -> Option<&mut Vec<SlotIndex>> {
        self.remote.get_mut(&connection?).map(|player| &mut player.controllers)
    }

    pub(super) fn kicks_mut(&mut self) -> &mut Vec<(ConnectionId, Option<String>)> {
        &mut self.kicks
    }

    /// Returns whether the connection is up.
    pub(crate) fn kick(&mut self, connection: ConnectionId, reason: impl Into<Option<String>>) -> bool {
        let is_up = self.link(connection).is_up;
        if is_up && !self.is_being_kicked(connection) {
            self.kicks.push((connection, reason.into()));
        }
        is_up
    }

    /// Whether the game has asked to end a connection in this tick.
    pub fn is_being_kicked(&self, connection: ConnectionId) -> bool {
        self.kicks.iter().any(|(kicked, _)| *kicked == connection)
    }
}
