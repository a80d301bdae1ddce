//! Chooses how a command's argument is read and its result shown, in the way that a field's codec is chosen.

use std::fmt::Display;

use super::probe::{Probe, tiers};
use crate::console::{Failure, Parsed, Parser, Typed, optional, parsed, remaining};

tiers! {
    /// The library's own forms come before `FromStr`.
    ParserTier::console_parser:
    [T: Typed] &&&&Probe<T> => Parser<T> = T::parse;
    [T: Typed] &&&&Probe<[T]> => Parser<Vec<T>> = Vec::parse;
    [] &&&&Probe<str> => Parser<String> = <String as Typed>::parse;

    [T: Parsed] &&&Probe<Option<T>> => Parser<Option<T>> = |words, is_last| optional(words, is_last, parsed);
    [T: Parsed] &&&Probe<Vec<T>> => Parser<Vec<T>> = |words, _| remaining(words, parsed);
    [T: Parsed] &&&Probe<[T]> => Parser<Vec<T>> = |words, _| remaining(words, parsed);
}

pub trait ParsedValue<T> {
    fn console_parser(&self) -> Parser<T>
    where
        T: Parsed,
    {
        parsed
    }
}

impl<T> ParsedValue<T> for Probe<T> {}

/// What a command returned.
#[derive(Debug)]
pub struct Returned<R>(pub R);

pub trait ReplyTier {
    fn console_reply(&self) -> Result<Option<String>, Failure>;
}

macro_rules! replies {
    ($([$($generics:tt)*] $Receiver:ty => |$reply:pat_param| $text:expr;)*) => {$(
        impl<$($generics)*> ReplyTier for $Receiver {
            fn console_reply(&self) -> Result<Option<String>, Failure> {
                let $reply = &self.0;
                $text
            }
        }
    )*};
}

replies! {
    [T: Display, E: Display] &&&&Returned<Result<T, E>> => |result| result.as_ref().map(shown).map_err(failed);
    [T: Display] &&&&Returned<Option<T>> => |option| Ok(option.as_ref().and_then(shown));
    [T, E: Display] &&&Returned<Result<T, E>> => |result| result.as_ref().map(|_| None).map_err(failed);
    [T, E] &&Returned<Result<T, E>> => |result| result.as_ref().map(|_| None).map_err(|_| failed(&"it returned an error"));
    [T: Display] &Returned<T> => |value| Ok(shown(value));
    [T] Returned<T> => |_| Ok(None);
}

fn shown(value: &impl Display) -> Option<String> {
    Some(value.to_string())
}

fn failed(error: &impl Display) -> Failure {
    Failure::Failed(error.to_string())
}
