//! Playing cards. Ranks and suits are enums, so no packet can hold a card that does not exist.

use replicate_runtime::prelude::*;
use std::fmt;

/// A card's suit.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Suit {
    Clubs,
    Diamonds,
    Hearts,
    Spades,
}

impl Suit {
    /// Every suit.
    pub const ALL: [Self; 4] = [Self::Clubs, Self::Diamonds, Self::Hearts, Self::Spades];

    /// Its name, such as `hearts`.
    pub fn name(self) -> &'static str {
        ["clubs", "diamonds", "hearts", "spades"][self as usize]
    }
}

/// A card's rank.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names say it all")]
#[rustfmt::skip]
pub enum Rank { Ace, Two, Three, Four, Five, Six, Seven, Eight, Nine, Ten, Jack, Queen, King }

impl Rank {
    /// Every rank.
    pub const ALL: [Self; 13] = {
        use Rank::*;
        [Ace, Two, Three, Four, Five, Six, Seven, Eight, Nine, Ten, Jack, Queen, King]
    };

    /// What a card has in its corner, such as `10` or `Q`.
    pub fn index(self) -> &'static str {
        ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"][self as usize]
    }

    /// Its name, such as `ten` or `queen`.
    pub fn name(self) -> &'static str {
        ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "jack", "queen", "king"]
            [self as usize]
    }
}

/// One of the 52. It is shown as it can be typed: `10h`, `Qs`.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Card {
    /// Its suit, by which hands are sorted first.
    pub suit: Suit,
    /// Its rank.
    pub rank: Rank,
}

impl Card {
    /// A whole deck, in order.
    pub fn deck() -> impl Iterator<Item = Self> {
        Suit::ALL.into_iter().flat_map(|suit| Rank::ALL.map(|rank| Self { suit, rank }))
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.rank.index(), &self.suit.name()[..1])
    }
}
