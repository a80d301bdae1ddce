//! Puts a client's world into words.

use crate::player::Player;
use crate::round::Move;
use crate::table::Table;
use crate::view::{News, SeatView};
use replicate_runtime::World;

/// A client's player and table, once both have arrived.
pub fn seated(world: &World) -> Option<(&Player, &Table)> {
    let player = world.get(world.local_player::<Player>()).ok()?;
    Some((player, world.get(player.table).ok()?))
}

/// The table as this player sees it.
pub fn describe(player: &Player, table: &Table) -> String {
    let seats = table.seat_views.iter().map(|seat| describe_seat(seat, table.round_view.is_some()));
    let seats = seats.collect::<Vec<_>>().join(", ");
    let Some(round) = table.round_view else {
        return format!("Lobby: {seats}");
    };
    let hand = match &player.hand[..] {
        [] => "You are watching, and can play in the next round.".into(),
        cards => format!("Your hand: {}.", cards.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")),
    };
    let turn = match table.seat_views.get(round.turn) {
        Some(seat) if round.turn != player.seat => format!("Waiting for {}.", seat.name),
        _ => "Your turn.".into(),
    };
    format!("Table: {seats}\n  Top card: {}. {hand} {turn}", round.top)
}

fn describe_seat(seat: &SeatView, is_round_under_way: bool) -> String {
    let state = match seat.cards {
        Some(1) => "1 card".into(),
        Some(cards) => format!("{cards} cards"),
        None if is_round_under_way => "watching".into(),
        None if seat.is_ready => "ready".into(),
        None => "not ready".into(),
    };
    format!("{} ({state}{})", seat.name, if seat.is_away { ", away" } else { "" })
}

/// One line of news.
pub fn report(news: &News) -> String {
    match news {
        News::DealingIn(seconds) => format!("The cards are dealt in {seconds} s. Whoever is not ready will watch."),
        News::OutOfTime(name) => format!("{name} is out of time."),
        News::Moved(name, Move::Play(discard)) => format!("{name} plays {discard}."),
        News::Moved(name, Move::Draw) => format!("{name} draws."),
        News::Won(name) => format!("{name} wins! Type `ready` for another round."),
        News::Abandoned => "The players have all gone. Type `ready` for another round.".into(),
    }
}
