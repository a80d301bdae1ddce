//! What actors emit for the program around them to show.

use std::fmt;

use replicate_runtime::Printable;
use replicate_runtime::prelude::*;

use crate::Team;

/// Something to draw for a moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// A bullet's path.
    Tracer(Vector, Vector),
    /// A rocket's end.
    Explosion(Vector),
    /// A pawn at this place lost this much health.
    Hurt(Vector, u16),
    /// A pickup at this place was taken.
    Taken(Vector),
}

/// A line of the feed. `Display` is safe for a terminal or a log.
#[derive(NetValue, Clone, Debug, PartialEq)]
pub enum Notice {
    /// The player of this name has joined this team.
    Joined(String, Team),
    /// The player of this name has gone.
    Left(String),
    /// The first name has become the second.
    Renamed(String, String),
    /// A player has died.
    Killed {
        /// Who did it, unless it was the victim or someone who has left.
        killer: Option<String>,
        /// Who died.
        victim: String,
    },
    /// Chat.
    Said {
        /// Who spoke.
        name: String,
        /// Their team.
        team: Team,
        /// Whether the other team was kept from hearing.
        is_private: bool,
        /// What they said.
        text: String,
    },
    /// This team has won the round.
    Won(Team),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Joined(name, team) => write!(f, "* {} joined {team}", Printable(name)),
            Self::Left(name) => write!(f, "* {} left", Printable(name)),
            Self::Renamed(old, new) => write!(f, "* {} is now {}", Printable(old), Printable(new)),
            Self::Killed { killer: Some(killer), victim } => {
                write!(f, "* {} killed {}", Printable(killer), Printable(victim))
            }
            Self::Killed { killer: None, victim } => write!(f, "* {} died", Printable(victim)),
            Self::Said { name, is_private, text, .. } => {
                write!(f, "<{}>{} {}", Printable(name), if *is_private { " (team)" } else { "" }, Printable(text))
            }
            Self::Won(team) => write!(f, "* {team} wins the round"),
        }
    }
}
