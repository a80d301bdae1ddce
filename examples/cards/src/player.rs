//! The actor of one connection: what that player alone may know, and what they may ask for.

use crate::card::Card;
use crate::identity::Token;
use crate::round::{Move, Refusal};
use crate::table::Table;
use replicate_runtime::prelude::*;

/// A controller is sent to its own connection and no other, so these fields need no condition.
#[derive(Actor, Default, Debug)]
#[actor(kind = controller)]
pub struct Player {
    /// Where this player sits.
    #[replicated]
    pub table: ActorRef<Table>,
    /// The index of their seat.
    #[replicated]
    pub seat: usize,
    /// What brings them back to it.
    #[replicated]
    pub token: Option<Token>,
    /// Their cards.
    #[replicated]
    pub hand: Vec<Card>,
}

// The table writes to this actor, which is busy while its own call runs. So each call defers to the table.
#[actor]
impl Player {
    /// Says whether this player wants the next round to start.
    #[rpc(server, reliable, rate = 10)]
    pub fn server_set_ready(&mut self, cx: &mut Context<Self>, is_ready: bool) {
        let me = cx.this();
        cx.defer(self.table, move |table, cx| table.request(cx, me, |table, _, seat| table.set_ready(seat, is_ready)));
    }

    /// Takes this player's turn.
    #[rpc(server, reliable, rate = 10)]
    pub fn server_move(&mut self, cx: &mut Context<Self>, chosen: Move) {
        let me = cx.this();
        cx.defer(self.table, move |table, cx| {
            table.request(cx, me, |table, cx, seat| table.make_move(cx, seat, chosen));
        });
    }

    /// Emits the reason that a request came to nothing.
    #[rpc(client, reliable)]
    pub fn client_refuse(&mut self, cx: &mut Context<Self>, refusal: Refusal) {
        cx.emit(refusal);
    }
}
