//! The settings of a server and of a client, whatever carries their packets.

use std::time::Duration;

use replicate_runtime::{Approval, Classes, ClientConfig, Login, Map, ServerConfig, ServerEvent, SpawnParams};

use crate::text::{self, NAME_CHARS};
use crate::{Door, Game, Pickup, Player, PlayerInfo, Rocket, Tank, level};

/// The server's ticks a second.
pub const TICK_RATE: u32 = 30;

/// Every class that travels. A tank brings its base, the pawn.
pub fn classes() -> Classes {
    let people = Classes::new().with::<Game>().with::<Player>().with::<PlayerInfo>();
    people.with::<Tank>().with::<Rocket>().with::<Door>().with::<Pickup>()
}

fn map() -> Map {
    let mut map = level::map();
    map.place(SpawnParams::default(), Game::default);
    map
}

/// A server that gives a player to everyone who logs in with a name.
pub fn server_config() -> ServerConfig {
    ServerConfig::default()
        .version(env!("CARGO_PKG_VERSION"))
        .map(map())
        .geometry(level::Walls)
        // In a shooter, an enemy must appear at once and must not be followed far behind a wall.
        .relevancy_interval(Duration::ZERO)
        .relevancy_timeout(Duration::from_millis(400))
        .approve(|_, login| name_in(login).map_or_else(Approval::Refuse, |_| Approval::Admit))
        .on_event(|world, event| {
            if let ServerEvent::Joined { connection, login, .. } = event
                && let Ok(name) = name_in(&login)
            {
                Player::join(world, connection, name);
            }
        })
}

fn name_in(login: &Login) -> Result<&str, String> {
    text::checked("a name", login.text().ok_or("a name must be UTF-8")?, NAME_CHARS)
}

/// A client that joins under this name.
pub fn client_config(name: &str) -> ClientConfig {
    ClientConfig::default().version(env!("CARGO_PKG_VERSION")).map(map()).login(name)
}
