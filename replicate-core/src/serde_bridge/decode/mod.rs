//! Decoding within limits.

mod decoding;
mod guarded;

use std::cell::Cell;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error as _};

use self::decoding::Decoding;
use super::error::{SerdeError, contain_panic};
use super::guard::Guard;

/// Decodes a value from bytes that anyone may have written.
///
/// A growing collection may reserve twice what it is charged. Beyond `guard.memory`, bitcode briefly takes up to 128
/// bytes for each byte of input (a bit can stand for a `u128`), and some tens of megabytes for a boxed tree's nodes.
///
/// # Errors
/// [`SerdeError::TooDeep`], [`SerdeError::TooLarge`] or [`SerdeError::NotFinite`] past the guard's limits,
/// [`SerdeError::Unsupported`] for a type that bitcode cannot carry, and otherwise [`SerdeError::Malformed`].
/// After an error, the guard's memory and handles reflect the part that was read.
pub fn decode<T: DeserializeOwned>(bytes: &[u8], guard: &mut Guard) -> Result<T, SerdeError> {
    HANDOVER.set(Some(Decoding::begin(guard)));
    let value = bitcode::deserialize::<Root<T>>(bytes);
    HANDOVER.take().expect("`Root` hands the state back").end(guard)?;
    value.map(|root| root.0).map_err(|_| SerdeError::malformed("bytes are left over after the value"))
}

thread_local! {
    /// bitcode takes no `DeserializeSeed`, so state reaches [`Root`] and returns through here. It is empty while a
    /// type's own code runs, which may therefore decode too.
    static HANDOVER: Cell<Option<Decoding>> = const { Cell::new(None) };
}

struct Root<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Root<T> {
    fn deserialize<D: Deserializer<'de>>(inner: D) -> Result<Self, D::Error> {
        let mut state = HANDOVER.take().expect("`decode` has just handed its state over");
        let contains_panics = state.guard().contains_panics;
        let read = || guarded::read::<T, D>(inner, &mut state).map_err(|fault| *fault.0);
        let value = if contains_panics { contain_panic(read) } else { read() };
        let value = value.map(Root).map_err(|error| D::Error::custom(state.fail(error)));
        HANDOVER.set(Some(state));
        value
    }
}
