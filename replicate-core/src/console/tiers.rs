//! Chooses how a command's argument is read and its result shown, in the way that a field's codec is chosen.

#![expect(missing_docs, reason = "one trait for each row of the tables")]

use std::fmt::Display;

use super::Failure;
use super::values::{Parsed, Typed, optional, parsed, remaining};
use super::words::Parser;
use crate::class::Probe;

macro_rules! parser_tiers {
    ($($Tier:ident: [$($generics:tt)*] $Receiver:ty => $Value:ty = $parser:expr;)*) => {$(
        pub trait $Tier<V> {
            fn console_parser(&self) -> Parser<V>;
        }

        impl<$($generics)*> $Tier<$Value> for $Receiver {
            fn console_parser(&self) -> Parser<$Value> {
                $parser
            }
        }
    )*};
}

parser_tiers! {
    TypedValue: [T: Typed] &&&&Probe<T> => T = T::parse;
    TypedSlice: [T: Typed] &&&&Probe<[T]> => Vec<T> = Vec::parse;
    TypedText: [] &&&&Probe<str> => String = <String as Typed>::parse;

    ParsedOption: [T: Parsed] &&&Probe<Option<T>> => Option<T> = |words, is_last| optional(words, is_last, parsed);
    ParsedList: [T: Parsed] &&&Probe<Vec<T>> => Vec<T> = |words, _| remaining(words, parsed);
    ParsedSlice: [T: Parsed] &&&Probe<[T]> => Vec<T> = |words, _| remaining(words, parsed);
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
pub struct Reply<R>(pub R);

macro_rules! reply_tiers {
    ($($Tier:ident: [$($generics:tt)*] $Receiver:ty => |$reply:pat_param| $text:expr;)*) => {$(
        pub trait $Tier {
            fn console_reply(&self) -> Result<Option<String>, Failure>;
        }

        impl<$($generics)*> $Tier for $Receiver {
            fn console_reply(&self) -> Result<Option<String>, Failure> {
                let $reply = &self.0;
                $text
            }
        }
    )*};
}

reply_tiers! {
    ShownResult: [T: Display, E: Display] &&&&Reply<Result<T, E>>
        => |result| result.as_ref().map(shown).map_err(failed);
    ShownOption: [T: Display] &&&&Reply<Option<T>> => |option| Ok(option.as_ref().and_then(shown));
    ShownError: [T, E: Display] &&&Reply<Result<T, E>>
        => |result| result.as_ref().map(|_| None).map_err(failed);
    UnshownError: [T, E] &&Reply<Result<T, E>>
        => |result| result.as_ref().map(|_| None).map_err(|_| failed(&"it returned an error"));
    ShownValue: [T: Display] &Reply<T> => |value| Ok(shown(value));
    Unshown: [T] Reply<T> => |_| Ok(None);
}

fn shown(value: &impl Display) -> Option<String> {
    Some(value.to_string())
}

fn failed(error: &impl Display) -> Failure {
    Failure::Failed(error.to_string())
}
