//! What happens in the game, as Bevy's messages and state.

use bevy::prelude::*;
use replicate_runtime::{ClientEvent, ConnectionId, Login, NetMode, Problem, ServerEvent, SpawnParams};

use crate::net::{Net, NetState};

/// A message with a [`ServerEvent`], a [`ClientEvent`], a [`Problem`] or a
/// [`DemoError`](replicate_runtime::demo::DemoError).
#[derive(Message, Clone, Debug, Deref)]
pub struct NetMessage<T: Send + Sync + 'static>(pub T);

/// A message on the authority for each player, the one who hosts or plays alone included.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerJoined {
    /// `None` for the player at this machine.
    pub connection: Option<ConnectionId>,
    /// Likewise.
    pub login: Option<Login>,
}

impl PlayerJoined {
    /// What to spawn this player's controller with.
    pub fn spawn_params(&self) -> SpawnParams {
        self.connection.map_or_else(SpawnParams::local_player, SpawnParams::player)
    }
}

pub(crate) fn follow_state(
    mut net: ResMut<Net>,
    mut shown: Local<NetState>,
    mut next: ResMut<NextState<NetState>>,
    mut joins: ResMut<Messages<PlayerJoined>>,
) {
    let (is_new, state) = (net.take_is_new(), net.state());
    if is_new {
        // The players of the game before are not this one's.
        joins.clear();
        if net.server().is_some() && net.net_mode() != NetMode::DedicatedServer {
            joins.write(PlayerJoined { connection: None, login: None });
        }
    }
    if std::mem::replace(&mut *shown, state) != state || is_new && state != NetState::Offline {
        next.set(state);
    }
}

pub(crate) fn write_events(
    mut net: ResMut<Net>,
    mut joins: MessageWriter<PlayerJoined>,
    mut of_server: MessageWriter<NetMessage<ServerEvent>>,
    mut of_client: MessageWriter<NetMessage<ClientEvent>>,
    mut problems: MessageWriter<NetMessage<Problem>>,
) {
    for event in net.server_mut().map(|server| server.take_events()).unwrap_or_default() {
        if let ServerEvent::Joined { connection, login, .. } = &event {
            joins.write(PlayerJoined { connection: Some(*connection), login: Some(login.clone()) });
        }
        of_server.write(NetMessage(event));
    }
    of_client.write_batch(net.client_mut().map(|client| client.take_events()).into_iter().flatten().map(NetMessage));
    problems.write_batch(net.take_problems().into_iter().map(NetMessage));
}
