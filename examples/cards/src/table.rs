//! The actor that runs the game. Its plain fields are the truth, and its replicated fields what all may see of it.

use crate::identity::Claim;
use crate::player::Player;
use crate::round::{Move, Refusal, Round};
use crate::seats::{self, Seat};
use crate::view::{News, RoundView, SeatView};
use rand::{SeedableRng, rngs::StdRng};
use replicate_runtime::prelude::*;
use std::time::Duration;

/// What the host chooses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// How long a player may take before the table moves for them, or deals without them.
    pub turn_limit: Duration,
    /// Makes every deal the same, for tests.
    pub seed: Option<u64>,
}

/// The one table. Whatever must change together is in this one actor.
#[derive(Actor, Default, Debug)]
#[actor(always_relevant)]
pub struct Table {
    /// The seats, in the order of play.
    #[replicated]
    pub seat_views: Vec<SeatView>,
    /// The round, or `None` in the lobby.
    #[replicated]
    pub round_view: Option<RoundView>,

    settings: Settings,
    seats: Vec<Seat>,
    round: Option<Round>,
    turn_began: f64,
    /// Since when enough players have been ready for a round, while others were not.
    countdown_began: Option<f64>,
}

#[actor]
impl Table {
    /// Emits news on every machine.
    #[rpc(multicast, reliable)]
    fn announce(&mut self, cx: &mut Context<Self>, news: News) {
        cx.emit(news);
    }

    /// Keeps an absent or idle player from holding up the rest.
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, _dt: f32) {
        if self.countdown_began.is_some_and(|began| self.is_overdue(cx, began)) {
            return self.settle(cx);
        }
        let Some(round) = self.round.as_ref().filter(|_| self.is_overdue(cx, self.turn_began)) else { return };
        let first_present = self.seats.iter().position(|seat| seat.player.is_some());
        if first_present.is_some_and(|seat| round.hand(seat).is_none()) {
            self.round = None;
            self.announce(cx, News::Abandoned);
        } else {
            let seat = round.turn();
            let obvious = Move::obvious(round.hand(seat).unwrap_or_default(), round.top());
            self.announce(cx, News::OutOfTime(self.seats[seat].name.clone()));
            self.make_move(cx, seat, obvious).expect("the obvious move is legal");
        }
        self.settle(cx);
    }
}

impl Table {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The round with all its secrets, which only the server has.
    pub fn round(&self) -> Option<&Round> {
        self.round.as_ref()
    }

    pub(crate) fn check(&self, claim: &Claim) -> Result<(), String> {
        seats::find(&self.seats, claim).map(drop)
    }

    /// Gives a connection the seat that it claims, and ends any older connection to that seat.
    pub(crate) fn seat(&mut self, cx: &mut Context<Self>, newcomer: ConnectionId, claim: Claim) -> Result<(), String> {
        let seat = seats::take(&mut self.seats, claim)?;
        if let Some(old) = cx.info(seat.player).ok().and_then(|player| player.connection()) {
            // This fails only if that connection has ended already.
            cx.kick(old, "your seat was taken up from another connection").ok();
        }
        let player = Player { table: cx.this(), token: Some(seat.token), ..Player::default() };
        seat.player = cx.spawn(player, SpawnParams::player(newcomer));
        self.settle(cx);
        Ok(())
    }

    /// Marks a controller's seat as away, unless another controller has it by now.
    pub(crate) fn vacate(&mut self, cx: &mut Context<Self>, controller: ActorRef) {
        if let Some(seat) = self.seats.iter_mut().find(|seat| seat.player.is(controller)) {
            seat.player = ActorRef::NONE;
            self.settle(cx);
        }
    }

    /// Acts for a player's seat, or tells them why not. A controller that has been replaced has no seat.
    pub(crate) fn request(
        &mut self,
        cx: &mut Context<Self>,
        player: ActorRef<Player>,
        act: impl FnOnce(&mut Self, &mut Context<Self>, usize) -> Result<(), Refusal>,
    ) {
        let Some(seat) = self.seats.iter().position(|seat| seat.player == player) else { return };
        match act(self, cx, seat) {
            Ok(()) => self.settle(cx),
            Err(refusal) => cx.defer(player, move |player, cx| player.client_refuse(cx, refusal)),
        }
    }

    pub(crate) fn set_ready(&mut self, seat: usize, is_ready: bool) -> Result<(), Refusal> {
        if self.round.is_some() {
            return Err(Refusal::RoundUnderWay);
        }
        self.seats[seat].is_ready = is_ready;
        Ok(())
    }

    pub(crate) fn make_move(&mut self, cx: &mut Context<Self>, seat: usize, chosen: Move) -> Result<(), Refusal> {
        let round = self.round.as_mut().ok_or(Refusal::NoRound)?;
        round.make_move(seat, chosen)?;
        let has_won = round.hand(seat).is_some_and(<[_]>::is_empty);
        let name = self.seats[seat].name.clone();
        self.turn_began = cx.time();
        self.announce(cx, News::Moved(name.clone(), chosen));
        if has_won {
            self.round = None;
            self.announce(cx, News::Won(name));
        }
        Ok(())
    }

    fn is_overdue(&self, cx: &Context<Self>, since: f64) -> bool {
        cx.time() - since >= self.settings.turn_limit.as_secs_f64()
    }

    /// Follows every change: frees seats, deals if all are ready or time is up, and shows the result.
    fn settle(&mut self, cx: &mut Context<Self>) {
        // Seats with a hand come first and all stay, so their indices hold for the whole round.
        let mut hands = (0..).map(|seat| self.round.as_ref().and_then(|round| round.hand(seat)));
        self.seats.retain(|seat| hands.next().flatten().is_some() || seat.player.is_some());

        let ready = self.seats.iter().filter(|seat| seat.is_ready).count();
        if ready < 2 {
            self.countdown_began = None;
        } else if ready == self.seats.len() || self.countdown_began.is_some_and(|began| self.is_overdue(cx, began)) {
            self.deal(cx, ready);
        } else if self.countdown_began.is_none() {
            self.countdown_began = Some(cx.time());
            self.announce(cx, News::DealingIn(self.settings.turn_limit.as_secs()));
        }
        self.publish(cx);
    }

    /// Deals to those who are ready. The others move to the end of the table, and watch.
    fn deal(&mut self, cx: &Context<Self>, hands: usize) {
        let shuffler = self.settings.seed.map_or_else(rand::make_rng, StdRng::seed_from_u64);
        self.round = Some(Round::deal(hands, shuffler));
        (self.turn_began, self.countdown_began) = (cx.time(), None);
        self.seats.sort_by_key(|seat| !seat.is_ready);
        self.seats.iter_mut().for_each(|seat| seat.is_ready = false);
    }

    /// The only place where anything passes from the secret fields to replicated ones.
    fn publish(&mut self, cx: &mut Context<Self>) {
        self.round_view = self.round.as_ref().map(|round| RoundView { top: round.top(), turn: round.turn() });
        self.seat_views.clear();
        for (index, seat) in self.seats.iter().enumerate() {
            let hand = self.round.as_ref().and_then(|round| round.hand(index));
            self.seat_views.push(SeatView {
                name: seat.name.clone(),
                is_ready: seat.is_ready,
                is_away: seat.player.is_none(),
                cards: hand.map(<[_]>::len),
            });
            let hand = hand.unwrap_or_default().to_vec();
            // A player who is away is told on their return.
            _ = cx.atomically(seat.player, |player, _| (player.seat, player.hand) = (index, hand));
        }
    }
}
