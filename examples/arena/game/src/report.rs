//! The match in words, for programs without a window.

use std::cmp::Reverse;
use std::fmt::Write;

use replicate_runtime::{Printable, World};

use crate::{Game, PlayerInfo, all};

/// The players, by team and then best first.
pub fn standings(world: &World) -> Vec<&PlayerInfo> {
    let mut rows: Vec<_> = all::<PlayerInfo>(world).map(|(_, info)| info).collect();
    rows.sort_by_key(|info| (info.team as u8, Reverse(info.kills), info.deaths, &info.name));
    rows
}

/// The score and the standings, as lines of text.
pub fn scoreboard(world: &World) -> String {
    let [red, blue] = all::<Game>(world).next().map_or([0, 0], |(_, game)| game.score);
    let mut text = format!("red {red} : {blue} blue\nteam  {:16}  kills  deaths", "name");
    for PlayerInfo { team, name, kills, deaths, .. } in standings(world) {
        write!(text, "\n{team:4}  {:16}  {kills:5}  {deaths:6}", Printable(name)).expect("a string takes any text");
    }
    text
}
