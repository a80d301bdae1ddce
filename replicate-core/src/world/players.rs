//! The little that game code needs to know about connections.

use std::collections::BTreeMap;

use crate::role::ConnectionId;

/// Whether calls can go out on a connection.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkState {
    /// It is admitted, and has not ended.
    pub is_up: bool,
    /// It had more to send in the last tick than its budget allowed.
    pub is_saturated: bool,
}

/// One connection on a server.
#[derive(Debug, Default)]
pub struct Player {
    /// Whether calls can go out.
    pub link: LinkState,
    /// The slots of its controllers, oldest first.
    pub controllers: Vec<u32>,
}

/// A world's connections, kept up to date by the runtime.
#[derive(Debug, Default)]
pub struct Players {
    /// On a server, each connection from its admission until its controllers are destroyed.
    pub remote: BTreeMap<ConnectionId, Player>,
    /// Connections that are to end in this tick: with the game's reason, or with none after a panic.
    pub kicks: Vec<(ConnectionId, Option<String>)>,
    /// On a client, the connection to the server.
    pub server: LinkState,
    /// On a client, the id that the server gave it.
    pub own_id: Option<ConnectionId>,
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

    pub(crate) fn link(&self, connection: ConnectionId) -> LinkState {
        self.remote.get(&connection).map_or_else(LinkState::default, |player| player.link)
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
