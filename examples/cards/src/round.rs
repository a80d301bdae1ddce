//! The rules of Crazy Eights. Nothing here knows of connections.

use crate::card::{Card, Rank, Suit};
use rand::{rngs::StdRng, seq::SliceRandom};
use replicate_runtime::prelude::*;
use std::fmt;

/// The cards that each player is dealt.
pub const HAND_SIZE: usize = 5;

/// A card on the discard pile, and the suit that it asks for. Only an eight can ask for another than its own.
#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
pub struct Discard {
    /// The card.
    pub card: Card,
    /// The suit to follow.
    pub suit: Suit,
}

impl Discard {
    /// A card that asks for its own suit.
    pub fn plain(card: Card) -> Self {
        Self { card, suit: card.suit }
    }

    /// Whether `card` may be played on this.
    pub fn takes(self, card: Card) -> bool {
        card.rank == Rank::Eight || card.rank == self.card.rank || card.suit == self.suit
    }
}

impl fmt::Display for Discard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.card.rank {
            Rank::Eight => write!(f, "{}, calling {}", self.card, self.suit.name()),
            _ => self.card.fmt(f),
        }
    }
}

/// What a player does with a turn.
#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// Puts a card on the pile.
    Play(Discard),
    /// Takes one card, if there is one left.
    Draw,
}

impl Move {
    /// Plays the first card that fits, or else draws.
    pub fn obvious(hand: &[Card], top: Discard) -> Self {
        hand.iter().find(|&&card| top.takes(card)).map_or(Self::Draw, |&card| Self::Play(Discard::plain(card)))
    }
}

/// Why the server would not do as a player asked.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it all")]
pub enum Refusal {
    #[error("no round is being played; type `ready`")]
    NoRound,
    #[error("a round is being played; wait for its end")]
    RoundUnderWay,
    #[error("it is not your turn")]
    NotYourTurn,
    #[error("you do not have {0}")]
    NotInHand(Card),
    #[error("{0} does not go on {1}; match the rank or the suit, play an eight, or draw")]
    NoMatch(Card, Discard),
    #[error("only an eight can call another suit")]
    NotAnEight,
}

/// One deal, with all its secrets. It is no `NetValue`, so marking it `#[replicated]` would not compile.
#[derive(Debug)]
pub struct Round {
    hands: Vec<Vec<Card>>,
    stock: Vec<Card>,
    covered: Vec<Card>,
    top: Discard,
    turn: usize,
    shuffler: StdRng,
}

impl Round {
    /// Deals to the first `players` seats.
    ///
    /// # Panics
    /// If there are too many players for one deck.
    pub fn deal(players: usize, mut shuffler: StdRng) -> Self {
        let mut stock: Vec<_> = Card::deck().collect();
        stock.shuffle(&mut shuffler);
        let mut hands: Vec<_> = (0..players).map(|_| stock.split_off(stock.len() - HAND_SIZE)).collect();
        hands.iter_mut().for_each(|hand| hand.sort());
        let top = Discard::plain(stock.remove(0));
        Self { hands, stock, covered: Vec::new(), top, turn: 0, shuffler }
    }

    /// A seat's cards, if it was dealt in.
    pub fn hand(&self, seat: usize) -> Option<&[Card]> {
        self.hands.get(seat).map(Vec::as_slice)
    }

    /// The top of the discard pile.
    pub fn top(&self) -> Discard {
        self.top
    }

    /// The seat that is to move.
    pub fn turn(&self) -> usize {
        self.turn
    }

    /// Makes a seat's move and passes the turn on, or refuses it and changes nothing.
    pub fn make_move(&mut self, seat: usize, chosen: Move) -> Result<(), Refusal> {
        if seat != self.turn {
            return Err(Refusal::NotYourTurn);
        }
        match chosen {
            Move::Play(discard) => self.play(discard)?,
            Move::Draw => self.draw(),
        }
        self.turn = (self.turn + 1) % self.hands.len();
        Ok(())
    }

    fn play(&mut self, discard: Discard) -> Result<(), Refusal> {
        let (hand, card) = (&mut self.hands[self.turn], discard.card);
        let place = hand.iter().position(|&held| held == card).ok_or(Refusal::NotInHand(card))?;
        if !self.top.takes(card) {
            return Err(Refusal::NoMatch(card, self.top));
        }
        if discard.suit != card.suit && card.rank != Rank::Eight {
            return Err(Refusal::NotAnEight);
        }
        hand.remove(place);
        self.covered.push(std::mem::replace(&mut self.top, discard).card);
        Ok(())
    }

    fn draw(&mut self) {
        if self.stock.is_empty() {
            self.stock.append(&mut self.covered);
            self.stock.shuffle(&mut self.shuffler);
        }
        let hand = &mut self.hands[self.turn];
        hand.extend(self.stock.pop());
        hand.sort();
    }
}
