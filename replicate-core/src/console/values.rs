//! The types that a command's arguments can have.

use std::any::type_name;
use std::str::FromStr;

use super::error::quoted;
use super::words::{Parser, Words};
use crate::math::{Rotator, Vector};

/// A type whose typed forms the library knows better than `FromStr` does.
pub trait Typed: Sized {
    /// See [`Parser`].
    fn parse(words: &mut Words<'_>, is_last: bool) -> Result<Self, String>;
}

/// A type that a command can take.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be typed at a console",
    label = "not a number, `bool`, text, `Vector` or `Rotator`",
    note = "implement `FromStr` for it, or take a `&str`"
)]
pub trait Parsed: FromStr {}

#[diagnostic::do_not_recommend]
impl<T: FromStr> Parsed for T {}

/// Reads a word through `FromStr`: as it was typed, or else in the letter cases that names usually have.
pub fn parsed<T: FromStr>(words: &mut Words<'_>, _: bool) -> Result<T, String> {
    let word = words.word()?;
    let word = word.strip_suffix(',').filter(|_| !words.is_empty()).unwrap_or(word);
    let lower = word.to_lowercase();
    let capitalised =
        lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1)).collect::<String>();
    let found = [word, &lower, &capitalised, &word.to_uppercase()].into_iter().find_map(|form| form.parse().ok());
    let name = type_name::<T>().split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default();
    found.ok_or_else(|| format!("is {}, which is no {name}", quoted(word)))
}

/// `None` at the end of the line.
pub fn optional<T>(words: &mut Words<'_>, is_last: bool, parse: Parser<T>) -> Result<Option<T>, String> {
    (!words.is_empty()).then(|| parse(words, is_last)).transpose()
}

/// All the remaining words.
pub fn remaining<T>(words: &mut Words<'_>, parse: Parser<T>) -> Result<Vec<T>, String> {
    std::iter::from_fn(|| (!words.is_empty()).then(|| parse(words, false))).collect()
}

impl<T: Typed> Typed for Option<T> {
    fn parse(words: &mut Words<'_>, is_last: bool) -> Result<Self, String> {
        optional(words, is_last, T::parse)
    }
}

impl<T: Typed> Typed for Vec<T> {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        remaining(words, T::parse)
    }
}

impl Typed for String {
    fn parse(words: &mut Words<'_>, is_last: bool) -> Result<Self, String> {
        if is_last { words.rest() } else { words.word() }.map(str::to_owned)
    }
}

impl Typed for bool {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        let word = words.word()?;
        match word.trim_end_matches(',').to_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Ok(true),
            "false" | "off" | "no" | "0" => Ok(false),
            _ => Err(format!("is {}, but must be `on` or `off`", quoted(word))),
        }
    }
}

/// A comma inside a number is refused, since `1,500` is two different numbers in two countries.
fn number<T: FromStr>(word: &str) -> Option<T> {
    word.trim_end_matches(',').replace('−', "-").replace('_', "").parse().ok()
}

fn float<T: FromStr + Copy + Into<f64>>(word: &str) -> Result<T, String> {
    let value = number(word).filter(|&value: &T| value.into().is_finite());
    value.ok_or_else(|| format!("is {}, but must be a number such as 1500 or -1.5", quoted(word)))
}

macro_rules! integers {
    ($($Type:ident)*) => {$(
        impl Typed for $Type {
            fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
                let word = words.word()?;
                number(word).ok_or_else(|| {
                    format!("is {}, but must be a whole number from {} to {}", quoted(word), Self::MIN, Self::MAX)
                })
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl Typed for f32 {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        float(words.word()?)
    }
}

impl Typed for f64 {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        float(words.word()?)
    }
}

impl Typed for Vector {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        Ok(Self::new(float(words.component()?)?, float(words.component()?)?, float(words.component()?)?))
    }
}

impl Typed for Rotator {
    fn parse(words: &mut Words<'_>, _: bool) -> Result<Self, String> {
        let mut angle = || {
            let word = words.component()?;
            number(word).ok_or_else(|| format!("has {}, but angles are whole numbers, 65536 to a turn", quoted(word)))
        };
        Ok(Self::new(angle()?, angle()?, angle()?))
    }
}
