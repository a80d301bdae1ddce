//! What can be carried, and what can go wrong.

use std::str::FromStr;

use replicate_runtime::prelude::*;

#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// Heals.
    Potion,
    /// Doubles damage for a while.
    Elixir,
    /// Halves harm for a while.
    Charm,
}

impl Item {
    pub const ALL: [Self; 3] = [Self::Potion, Self::Elixir, Self::Charm];

    pub fn price(self) -> u32 {
        [10, 25, 20][self as usize]
    }
}

impl FromStr for Item {
    type Err = Why;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|item| format!("{item:?}") == name).ok_or(Why::NoSuchItem)
    }
}

/// Why the server says no.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Why {
    #[error("it is not here")]
    NotHere,
    #[error("it is too far away")]
    TooFar,
    #[error("that takes {0} more gold")]
    TooDear(u32),
    #[error("the item is not in the bag")]
    NoSuchItem,
    #[error("the bag is full")]
    BagFull,
    #[error("there is no such offer")]
    NoOffer,
    #[error("not yet")]
    NotYet,
}

impl From<AccessError> for Why {
    fn from(_: AccessError) -> Self {
        Self::NotHere
    }
}
