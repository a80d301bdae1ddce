//! What can go wrong with a serde value, and what to do about it.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a serde value could not be encoded, decoded or traced.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SerdeError {
    /// The value has more levels of nesting than allowed.
    #[error("the value is nested too deeply")]
    TooDeep,
    /// The value would take more memory than allowed.
    #[error("the value would take too much memory")]
    TooLarge,
    /// The value holds a NaN or an infinity where only finite numbers are allowed.
    #[error("the value holds a NaN or an infinity")]
    NotFinite,
    /// The type uses a part of serde that bitcode cannot carry. The text says what to write instead.
    #[error("{0}")]
    Unsupported(String),
    /// The bytes are not a value of the type, or the type's own serde code refused the value.
    #[error("{0}")]
    Malformed(String),
}

pub(super) const FLATTEN: &str =
    "`#[serde(flatten)]` cannot be sent, nor can a map of unknown length; remove the attribute and nest the struct";
pub(super) const NAMES_AS_DATA: &str = "the type reads field or variant names as data, as `#[serde(flatten)]` and \
    `#[serde(tag = .., content = ..)]` do; remove the attribute";
pub(super) const SELF_DESCRIBING: &str = "the type needs a self-describing format, as `#[serde(untagged)]`, \
    `#[serde(tag = ..)]` and JSON values do; use an enum without those attributes, or send the text as a `String`";
pub(super) const CHANGING_LAYOUT: &str = "values of one type differ in layout, as they do with `#[serde(untagged)]`, \
    `#[serde(tag = ..)]` and `#[serde(skip_serializing_if = ..)]`; remove the attribute";
pub(super) const SKIPPED_VARIANT: &str = "`#[serde(skip)]` or `skip_deserializing` on a variant makes each later one \
    arrive as another, and the variant itself cannot be sent; move the skipped variants to the end";
const ONE_LAYOUT: &str = "the type must read what it writes: use `#[serde(skip)]` in place of `skip_serializing` or \
    `skip_deserializing`, `with` in place of `serialize_with` or `deserialize_with`, one type for `into` and `from` and \
    one name for `rename`, and remove `tag` and `skip_serializing_if`";
pub(super) const TOO_MANY_VARIANTS: &str = "an enum with more than 256 variants cannot be sent; split it in two levels";

/// A type's own message may quote a peer's text, and ends up in logs and close reasons.
const MAX_MESSAGE_CHARS: usize = 200;

impl SerdeError {
    #[cold]
    pub(super) fn unsupported(cause: &str) -> Self {
        Self::Unsupported(cause.to_owned())
    }

    #[cold]
    pub(super) fn two_layouts(written: impl Display, read: impl Display) -> Self {
        Self::Unsupported(format!("it writes {written} and reads {read}; {ONE_LAYOUT}"))
    }

    #[cold]
    pub(super) fn skipped(field: &str) -> Self {
        Self::Unsupported(format!(
            "`#[serde(skip_serializing_if = ..)]` on `{field}` cannot be sent; remove it, as an empty value costs a \
             byte at most"
        ))
    }

    /// Names the place that is unsupported, unless it has no name or a place within it is named already.
    #[cold]
    pub(super) fn within(self, place: impl Display) -> Self {
        match (self, place.to_string()) {
            (Self::Unsupported(cause), place) if !cause.starts_with("in `") && !place.is_empty() => {
                Self::Unsupported(format!("in `{place}`: {cause}"))
            }
            (error, _) => error,
        }
    }

    #[cold]
    pub(crate) fn malformed(cause: &str) -> Self {
        Self::Malformed(printable(cause, MAX_MESSAGE_CHARS))
    }
}

impl serde::ser::Error for SerdeError {
    fn custom<T: Display>(message: T) -> Self {
        Self::malformed(&message.to_string())
    }
}

impl serde::de::Error for SerdeError {
    fn custom<T: Display>(message: T) -> Self {
        Self::malformed(&message.to_string())
    }
}

/// A [`SerdeError`] in one word, which keeps the result of decoding each small value in registers.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Fault(pub(super) Box<SerdeError>);

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(SerdeError::malformed(&message.to_string())))
    }
}

/// The start of `text`, with whatever a terminal would act on escaped.
pub(super) fn printable(text: &str, max_chars: usize) -> String {
    let mut chars = text.chars();
    let mut out = String::new();
    for character in chars.by_ref().take(max_chars) {
        match character {
            '"' | '\'' | '\\' => out.push(character),
            _ => out.extend(character.escape_debug()),
        }
    }
    if chars.next().is_some() {
        out.push_str("..");
    }
    out
}

/// Runs a type's own serde code. A last resort only, since a game may be built to abort on panic.
pub(super) fn contain_panic<T>(run: impl FnOnce() -> Result<T, SerdeError>) -> Result<T, SerdeError> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| Err(panicked(&*payload)))
}

fn panicked(payload: &(dyn std::any::Any + Send)) -> SerdeError {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    SerdeError::malformed(&format!("the type's serde code panicked: {message}"))
}
