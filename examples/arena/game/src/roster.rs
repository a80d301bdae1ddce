//! Teams, and what everyone may know of a player.

use std::fmt;

use replicate_runtime::prelude::*;

use crate::Player;

/// One of the two sides.
#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Team {
    /// Starts on the left.
    #[default]
    Red,
    /// Starts on the right.
    Blue,
}

impl fmt::Display for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Red => "red",
            Self::Blue => "blue",
        })
    }
}

/// A row of the scoreboard. A [`Player`] reaches its own client only; this reaches all of them.
#[derive(Actor, Debug, Default)]
#[actor(kind = info, replicate_movement = false)]
pub struct PlayerInfo {
    /// As the player wrote it. Show it through [`Printable`](replicate_runtime::Printable).
    #[replicated]
    pub name: String,
    /// The player's side.
    #[replicated]
    pub team: Team,
    /// Enemies killed in this round.
    #[replicated]
    pub kills: u16,
    /// Lives lost in this round.
    #[replicated]
    pub deaths: u16,
    /// Where the player is while alive, walls or not. The other team is never sent it.
    #[replicated(precision = 8.0, if = world.get_as::<Player>(viewer).is_ok_and(|player| player.team == self.team))]
    pub beacon: Option<Vector>,
}
