//! Reads what players type.

use crate::card::{Card, Rank, Suit};
use crate::round::{Discard, Move};
use std::io::BufRead;

/// What `help` prints.
pub const HELP: &str = "\
ready, not ready     the round starts when all are ready, or soon after two are
qh, queen of hearts  plays a card that matches the top card's rank or suit
8h spades            plays an eight, which goes on anything, and calls a suit
draw                 takes a card, and ends your turn
look                 shows the table again
quit                 leaves; your hand is kept until the round ends";

/// One typed line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// Says whether the player wants the next round to start.
    Ready(bool),
    /// Takes a turn.
    Move(Move),
    /// Half a move: an eight, with no suit called yet.
    Eight(Card),
    /// The other half: a suit alone.
    Call(Suit),
    /// Shows the table again.
    Look,
    /// Lists the commands.
    Help,
    /// Leaves.
    Quit,
}

impl Command {
    /// Reads a line, in any letter case and with any spacing or punctuation. A blank line is `Look`.
    pub fn parse(line: &str) -> Result<Self, String> {
        let spaced = space_out(line);
        let words: Vec<_> = spaced.split_whitespace().filter(|word| !FILLERS.contains(word)).collect();
        Ok(match words[..] {
            [] if line.trim().is_empty() => Self::Look,
            [] if line.contains('?') => Self::Help,
            ["ready" | "r"] => Self::Ready(true),
            ["not", "ready"] | ["unready"] => Self::Ready(false),
            ["draw" | "pass"] | ["draw", "card"] | ["draw", "a", "card"] => Self::Move(Move::Draw),
            ["look" | "hand"] => Self::Look,
            ["help"] => Self::Help,
            ["quit" | "exit"] => Self::Quit,
            _ => play(&words).ok_or_else(|| unknown(line))?,
        })
    }
}

/// The lines of `input`, each as soon as it ends. Terminals end one with LF, CR LF or a bare CR.
pub fn lines(input: impl BufRead) -> impl Iterator<Item = String> {
    let (mut bytes, mut previous) = (input.bytes().map_while(Result::ok), 0);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        for byte in bytes.by_ref() {
            match (std::mem::replace(&mut previous, byte), byte) {
                (b'\r', b'\n') => {}
                (_, b'\r' | b'\n') => return Some(line),
                _ => line.push(byte),
            }
        }
        (!line.is_empty()).then_some(line)
    })
    .map(|line| String::from_utf8_lossy(&line).into_owned())
}

/// Words that people add, and that change nothing.
const FILLERS: [&str; 6] = ["play", "the", "of", "and", "call", "calling"];

fn unknown(line: &str) -> String {
    format!("{:?} is no card or command; try `qh`, `queen of hearts`, `draw` or `help`", line.trim())
}

/// Lower case, with suit symbols as words and punctuation as spaces.
fn space_out(line: &str) -> String {
    let spell = |letter: char| match letter {
        '♣' | '♧' => " clubs ".into(),
        '♦' | '♢' => " diamonds ".into(),
        '♥' | '♡' => " hearts ".into(),
        '♠' | '♤' => " spades ".into(),
        _ if letter.is_alphanumeric() => letter.to_lowercase().to_string(),
        _ => " ".into(),
    };
    line.chars().map(spell).collect()
}

/// A card, a suit to call, or both.
fn play(words: &[&str]) -> Option<Command> {
    let (first, rest) = words.split_first()?;
    let (card, rest) = match (joined_card(first), rest) {
        (Some(card), _) => (card, rest),
        (None, [second, rest @ ..]) => (Card { rank: rank(first)?, suit: suit(second)? }, rest),
        (None, []) => return suit(first).map(Command::Call),
    };
    Some(match rest {
        [] if card.rank == Rank::Eight => Command::Eight(card),
        [] => Command::Move(Move::Play(Discard::plain(card))),
        [called] => Command::Move(Move::Play(Discard { card, suit: suit(called)? })),
        _ => return None,
    })
}

/// A card in one word: `10h`, `qhearts`.
fn joined_card(word: &str) -> Option<Card> {
    (1..word.len())
        .filter_map(|at| word.split_at_checked(at))
        .find_map(|(left, right)| Some(Card { rank: rank(left)?, suit: suit(right)? }))
}

fn rank(word: &str) -> Option<Rank> {
    let word = if word == "t" { "10" } else { word };
    Rank::ALL.into_iter().find(|rank| word == rank.name() || word.eq_ignore_ascii_case(rank.index()))
}

fn suit(word: &str) -> Option<Suit> {
    Suit::ALL.into_iter().find(|suit| suit.name().starts_with(word))
}
