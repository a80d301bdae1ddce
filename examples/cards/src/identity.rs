//! Who a player is: a public name, and a secret token.

use replicate_runtime::{Login, Printable, prelude::*};
use std::{fmt, str::FromStr};
use subtle::ConstantTimeEq;

/// What a player is called. It is a stranger's text, so `Display` escapes it.
#[derive(NetValue, Clone, Debug, PartialEq)]
pub struct Name(String);

impl Name {
    const MAX_CHARS: usize = 20;

    /// Whether the two differ in letter case at most.
    pub fn resembles(&self, other: &Self) -> bool {
        self.0.to_lowercase() == other.0.to_lowercase()
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match name.chars().count() {
            1..=Self::MAX_CHARS => Ok(Self(name)),
            _ => Err(format!("a name has 1 to {} characters", Self::MAX_CHARS)),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Printable(&self.0).fmt(f)
    }
}

/// The key to a seat. `Debug` leaves it out, to keep it from logs.
#[derive(NetValue, Clone, Copy)]
pub struct Token([u8; 16]);

impl Token {
    /// One that nobody can guess: `rand`'s thread generator is a secure one, seeded by the system.
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl PartialEq for Token {
    /// Takes as long however much of a guess is right.
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits: String = text.split_whitespace().collect();
        match u128::from_str_radix(&digits, 16) {
            Ok(number) if digits.len() == 32 => Ok(Self(number.to_be_bytes())),
            _ => Err("a token is the 32 hexadecimal digits that you were shown on joining".into()),
        }
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

/// What a client logs in with.
#[derive(NetValue, Clone, Debug)]
pub enum Claim {
    /// It wants a seat under this name.
    NewSeat(Name),
    /// It wants back the seat that has this token.
    OldSeat(Token),
}

impl Claim {
    /// Reads a login, which may be anything at all.
    pub fn from_login(login: &Login) -> Result<Self, String> {
        match login.value().ok_or("log in with a name or a token")? {
            // A modified client need not have made its name with `parse`.
            Self::NewSeat(Name(unchecked)) => unchecked.parse().map(Self::NewSeat),
            claim @ Self::OldSeat(_) => Ok(claim),
        }
    }
}
