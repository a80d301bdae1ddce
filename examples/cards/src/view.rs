//! What everyone at the table may know.

use crate::identity::Name;
use crate::round::{Discard, Move};
use replicate_runtime::prelude::*;

/// The public side of a seat.
#[derive(NetValue, Clone, Debug, PartialEq)]
pub struct SeatView {
    /// Whose it is.
    pub name: Name,
    /// Whether they want the next round to start.
    pub is_ready: bool,
    /// Whether they have no connection.
    pub is_away: bool,
    /// How many cards they hold, if they were dealt in.
    pub cards: Option<usize>,
}

/// The public side of a round.
#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
pub struct RoundView {
    /// The card to play on.
    pub top: Discard,
    /// The seat that is to move.
    pub turn: usize,
}

/// Something that happened. It goes as a call, because a client may skip a field's values.
#[derive(NetValue, Clone, Debug, PartialEq)]
pub enum News {
    /// Enough players are ready, so the round starts in this many seconds at the latest.
    DealingIn(u64),
    /// This player's time ran out, so the next move is made for them.
    OutOfTime(Name),
    /// This player took a turn.
    Moved(Name, Move),
    /// This player has no cards left, which ends the round.
    Won(Name),
    /// The round's players have all gone, and others are waiting for the table.
    Abandoned,
}
