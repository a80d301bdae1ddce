//! What a client tells its game.

use std::collections::VecDeque;
use std::mem;

use replicate_core::__private::engine::Engine;
use replicate_core::{ConnectionId, ProblemKind, World};

use crate::disconnect::DisconnectReason;
use crate::protocol::control::MAX_CHAT_BYTES;

const MAX_EVENTS: usize = 256;

/// Something that has happened to a client's connection.
///
/// ```
/// use replicate_runtime::sim::{Link, Sim};
/// use replicate_runtime::{Classes, ClientEvent};
///
/// let mut sim = Sim::new(Classes::new(), 1);
/// let id = sim.join(Link::perfect());
/// for event in sim.client_endpoint(id).take_events() {
///     match event {
///         ClientEvent::Connected(own) => assert_eq!(own, id),
///         ClientEvent::Disconnected(reason) => println!("back to the menu: {reason}"),
///         _ => {}
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server has admitted it, under this id, and the map is loaded. Actors arrive in the ticks that follow.
    Connected(ConnectionId),
    /// The server has a map of this name, which the game is to load and give to
    /// [`Client::provide_map`](crate::Client::provide_map). The name comes from the server: do not use it as a path
    /// unchecked.
    MapNeeded(String),
    /// It has followed the server to the map of this name.
    Travelled(String),
    /// A spectator of the same relay has said something with
    /// [`Client::chat_with_spectators`](crate::Client::chat_with_spectators).
    #[non_exhaustive]
    SpectatorChat {
        /// That spectator's id on the relay.
        from: ConnectionId,
        /// A stranger's text: escape it before it goes to a terminal, a log or a page.
        text: String,
    },
    /// The link has dropped for this reason, and the server [holds its place](crate::ServerConfig::rejoin_within). The world
    /// stays as it is while it tries to get back, and calls are not sent.
    Rejoining(DisconnectReason),
    /// It is back, under the same id, and calls are sent again. Each actor is brought up to date as it arrives.
    Rejoined,
    /// After that, all have arrived, and those that the server did not send again are gone.
    CaughtUp,
    /// The connection has ended, or could not be made. This is the last event.
    Disconnected(DisconnectReason),
}

/// [`Client::provide_map`](crate::Client::provide_map) was given a map that had not been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the server has not asked for a map of that name")]
#[non_exhaustive]
pub struct MapNotNeeded;

/// Why a line of chat was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatError {
    /// The client has not been admitted, or its connection has ended.
    #[error("the client is not connected")]
    NotConnected,
    /// The line is over 256 bytes.
    #[error("a line of chat may have {MAX_CHAT_BYTES} bytes at most")]
    TooLong,
}

/// The events that the game has yet to take.
#[derive(Debug, Default)]
pub struct Events {
    untaken: VecDeque<ClientEvent>,
    dropped: usize,
}

impl Events {
    pub fn push(&mut self, event: ClientEvent) {
        // Each happens once, so no server can flood the log.
        match &event {
            ClientEvent::Connected(id) => tracing::info!("admitted as {id}"),
            ClientEvent::Disconnected(reason) => tracing::info!("disconnected: {reason}"),
            _ => {}
        }
        if self.untaken.len() == MAX_EVENTS {
            // Strangers' chat must not push out what the game has to act on.
            let chat = self.untaken.iter().position(|event| matches!(event, ClientEvent::SpectatorChat { .. }));
            self.untaken.remove(chat.unwrap_or(0));
            self.dropped += 1;
        }
        self.untaken.push_back(event);
    }

    /// Dropped events are reported only here, because a game that never takes any has lost nothing.
    pub fn take(&mut self, world: &mut World) -> Vec<ClientEvent> {
        if let count @ 1.. = mem::take(&mut self.dropped) {
            let detail = format!("{count} events were dropped; take them after each tick");
            world.problems().report(ProblemKind::Overflow, ("Client", "take_events"), None, detail);
        }
        self.untaken.drain(..).collect()
    }
}
