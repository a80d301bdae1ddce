//! The server's record of who sits where. A seat outlives the connections that use it.

use crate::identity::{Claim, Name, Token};
use crate::player::Player;
use replicate_runtime::prelude::*;

/// The most players at a table.
pub const MAX_SEATS: usize = 6;

/// A place at the table. It holds a token, so clients get a [`SeatView`](crate::view::SeatView) in its place.
#[derive(Debug)]
pub(crate) struct Seat {
    pub name: Name,
    pub token: Token,
    pub is_ready: bool,
    /// The one controller that may act for it, or `NONE` while its player is away.
    pub player: ActorRef<Player>,
}

/// The index of the seat that a claim would get. For a new seat, that is one past the last.
pub(crate) fn find(seats: &[Seat], claim: &Claim) -> Result<usize, String> {
    match claim {
        Claim::OldSeat(token) => (seats.iter().position(|seat| seat.token == *token))
            .ok_or_else(|| "no seat has that token; seats are kept until the round ends".into()),
        Claim::NewSeat(name) if seats.iter().any(|seat| seat.name.resembles(name)) => {
            Err("that name is taken; if the seat is yours, come back with its token".into())
        }
        Claim::NewSeat(_) if seats.len() == MAX_SEATS => Err("the table is full".into()),
        Claim::NewSeat(_) => Ok(seats.len()),
    }
}

/// Grants a claim, and gives the seat.
pub(crate) fn take(seats: &mut Vec<Seat>, claim: Claim) -> Result<&mut Seat, String> {
    let index = find(seats, &claim)?;
    if let Claim::NewSeat(name) = claim {
        seats.push(Seat { name, token: Token::random(), is_ready: false, player: ActorRef::NONE });
    }
    Ok(&mut seats[index])
}
