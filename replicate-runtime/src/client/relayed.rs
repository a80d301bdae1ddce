//! A client's dealings with relays: a spectator's chat, and a relay's own client, which learns the game's classes.

use replicate_core::__private::engine::{BitBuf, Layout, Snapshot, receiving, relaying};
use replicate_core::{Classes, World};

use super::handshake::ToServerReply;
use super::{Client, ClientConfig};
use crate::disconnect::Ending;
use crate::protocol::control::{Catalogue, ClientControl, MOST_CHAT_BYTES};
use crate::protocol::update;

/// Why a line of chat was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatError {
    /// The client has not been admitted, or its connection has ended.
    #[error("the client is not connected")]
    NotConnected,
    /// The line is over 256 bytes.
    #[error("a line of chat may have {MOST_CHAT_BYTES} bytes at most")]
    TooLong,
}

impl Client {
    /// Says something to the spectators of the [`Relay`](crate::relay::Relay) that this client has joined. Each gets a
    /// [`ClientEvent::SpectatorChat`](crate::ClientEvent::SpectatorChat), this one too, unless the relay finds it
    /// too talkative. A game's server ignores it.
    ///
    /// # Errors
    /// If it is not connected, or the text is over 256 bytes.
    pub fn chat_with_spectators(&mut self, text: &str) -> Result<(), ChatError> {
        if text.len() > MOST_CHAT_BYTES {
            return Err(ChatError::TooLong);
        }
        self.is_connected().then_some(()).ok_or(ChatError::NotConnected)?;
        self.handshake.replies.push(ToServerReply::Control(ClientControl::Chat(text.into())));
        Ok(())
    }

    /// On a relay, the reason to kick its primary spectator with, if there is one. It must pass on no more of that
    /// spectator's calls.
    pub(crate) fn take_primary_kick(&mut self) -> Option<Option<String>> {
        let reason = self.handshake.primary_kick.take()?;
        self.handshake.replies.push(ToServerReply::Control(ClientControl::Relaying));
        Some(reason)
    }

    /// On a relay, the game's classes and version, once they have arrived.
    pub(crate) fn take_foreign_classes(&mut self) -> Option<(Classes, String)> {
        self.handshake.foreign_classes.take().map(|classes| (classes, self.handshake.server_version.clone()))
    }
}

/// Replaces a relay's world with one of the catalogue's classes. Returns those, and their default states.
pub fn learn(
    catalogue: Catalogue,
    world: &mut World,
    config: &ClientConfig,
) -> Result<(Classes, Vec<Snapshot>), Ending> {
    let Catalogue { schema, defaults } = catalogue;
    schema.check_foreign().map_err(Ending::violation)?;
    if !schema.0.is_sorted_by(|a, b| a.name < b.name) {
        return Err(Ending::violation("the server's classes are out of order"));
    }
    let mut bits = BitBuf::default();
    let defaults = schema.0.iter().enumerate().map(|(index, class)| {
        bits.set_bytes(defaults.get(index)?);
        update::read_all(&Layout::new(class), &bits, config.limits.values.value_bytes)
    });
    let defaults: Vec<_> =
        defaults.collect::<Option<_>>().ok_or_else(|| Ending::violation("a class's default does not decode"))?;
    let classes = relaying::classes(schema, defaults.clone());
    *world = receiving::new_world(classes.clone(), config.limits.values, config.limits.world_bytes)
        .map_err(|error| Ending::violation(&error.to_string()))?;
    Ok((classes, defaults))
}
