//! The settings of a server and of a client, whatever carries their packets.

use std::time::Duration;

use replicate_runtime::demo::PlaybackConfig;
use replicate_runtime::{Approval, Classes, ClientConfig, Limits, Login, Map, ServerConfig, ServerEvent, SpawnParams};
use subtle::ConstantTimeEq;

use crate::text::{self, NAME_CHARS};
use crate::{Door, Ferry, Game, Pickup, Player, PlayerInfo, Rocket, Tank, level};

/// The server's ticks a second.
pub const TICK_RATE: u32 = 30;

/// The secret that a relay logs in with. Whoever has it sees through walls.
pub struct RelayKey(String);

impl RelayKey {
    /// The key in this text, without the space around it.
    ///
    /// # Errors
    /// If it is as short as a name. A mistyped key would then join as a player, and be shown to everyone.
    pub fn new(text: &str) -> Result<Self, String> {
        let (key, least) = (text.trim(), 2 * NAME_CHARS);
        let is_long = key.chars().count() >= least;
        is_long.then(|| Self(key.into())).ok_or(format!("a relay's key must have at least {least} characters"))
    }

    fn is_in(&self, login: &Login) -> bool {
        self.0.as_bytes().ct_eq(login.payload().trim_ascii()).into()
    }
}

impl std::fmt::Debug for RelayKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RelayKey").finish_non_exhaustive()
    }
}

/// Every class that travels. A tank brings its base, the pawn.
pub fn classes() -> Classes {
    let people = Classes::new().with::<Game>().with::<Player>().with::<PlayerInfo>();
    people.with::<Tank>().with::<Rocket>().with::<Door>().with::<Ferry>().with::<Pickup>()
}

fn map() -> Map {
    let mut map = level::map();
    map.place(SpawnParams::default(), Game::default);
    map
}

/// A server that gives a player to everyone who logs in with a name, and shows everything to a relay with the key.
pub fn server_config(relay_key: Option<RelayKey>) -> ServerConfig {
    ServerConfig::default()
        .version(env!("CARGO_PKG_VERSION"))
        .map(map())
        .geometry(level::Walls)
        // In a shooter, an enemy must appear at once and must not be followed far behind a wall.
        .relevancy_interval(Duration::ZERO)
        .relevancy_timeout(Duration::from_millis(400))
        .approve(move |_, login| match name_in(login) {
            _ if relay_key.as_ref().is_some_and(|key| key.is_in(login)) => Approval::AdmitSeeingAll,
            Ok(_) => Approval::Admit,
            Err(_) if login.payload().is_empty() => {
                Approval::Refuse("players need a name, and spectators a relay".into())
            }
            Err(cause) => Approval::Refuse(format!("{cause}, and this is no relay's key either")),
        })
        .on_event(|world, event| match event {
            // A relay has no name, and gets no player.
            ServerEvent::Joined { connection, login, .. } => {
                if let Ok(name) = name_in(&login) {
                    Player::join(world, connection, name);
                }
            }
            for_the_log => world.emit(for_the_log),
        })
}

fn name_in(login: &Login) -> Result<&str, String> {
    text::checked("a name", login.text().ok_or("a name must be UTF-8")?, NAME_CHARS)
}

/// A client that joins under this name. A relay's spectator needs none.
pub fn client_config(name: &str) -> ClientConfig {
    ClientConfig::default().version(env!("CARGO_PKG_VERSION")).map(map()).login(name)
}

/// What plays a recorded match.
pub fn playback_config() -> PlaybackConfig {
    // Demos get passed around, and a real match needs a thousandth of this.
    PlaybackConfig::default().map(map()).limits(Limits::default().world_bytes(64 << 20))
}
