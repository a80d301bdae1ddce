//! Decoding within limits: the entry point and its accounts.

use std::cell::Cell;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error as _};

use super::columns::{ColumnId, Columns};
use super::error::{Fault, SerdeError, contain_panic};
use super::guarded::{Guarded, Place};
use super::shape::Kind;
use crate::id::RunTag;

/// The limits on one decode, and what is done with actor references on the way.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Levels of nesting allowed. Each struct, tuple, collection, `Some` and variant with contents is one.
    pub depth: u32,
    /// Bytes that strings, boxes and the elements of collections may still take; an element takes at least one.
    /// Decoding subtracts what it uses.
    pub memory: usize,
    /// Whether a NaN or an infinity anywhere is an error.
    pub finite_only: bool,
    /// Whether a panic in a type's own code becomes an error. If not, it unwinds.
    pub contains_panics: bool,
    /// Applied to each actor handle in the value.
    pub map_handle: fn(u64) -> u64,
    /// If `Some`, each mapped handle is pushed here.
    pub handles: Option<Vec<u64>>,
    /// The world that they are for.
    pub run: RunTag,
}

impl Guard {
    /// One that limits depth and memory, and nothing else.
    pub fn new(depth: u32, memory: usize) -> Self {
        Self {
            depth,
            memory,
            finite_only: false,
            contains_panics: true,
            map_handle: |bits| bits,
            handles: None,
            run: RunTag::default(),
        }
    }
}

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
    Decoding::begin(guard);
    let value = bitcode::deserialize::<Root<T>>(bytes);
    Decoding::end(guard)?;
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
        let place = Place { column: Columns::ROOT, depth: state.guard.depth, room: size_of::<T>() };
        let contains_panics = state.guard.contains_panics;
        let read = || T::deserialize(Guarded { inner, state: &mut state, place }).map_err(|fault| *fault.0);
        let value = if contains_panics { contain_panic(read) } else { read() };
        let value = value.map(Root).map_err(|error| D::Error::custom(state.fail(error)));
        HANDOVER.set(Some(state));
        value
    }
}

/// The state of one decode.
pub(super) struct Decoding {
    guard: Guard,
    columns: Columns,
    /// The first failure, which is final. A type may swallow an error and read on, but a bitcode column that failed
    /// to load would then be read out of bounds.
    failure: Option<SerdeError>,
}

impl Decoding {
    fn begin(guard: &mut Guard) {
        let guard = Guard { handles: guard.handles.take(), ..*guard };
        HANDOVER.set(Some(Self { guard, columns: Columns::new(), failure: None }));
    }

    fn end(guard: &mut Guard) -> Result<(), SerdeError> {
        let state = HANDOVER.take().expect("`Root` hands the state back");
        *guard = state.guard;
        state.failure.map_or(Ok(()), Err)
    }

    #[cold]
    pub(super) fn fail(&mut self, error: SerdeError) -> Fault {
        Fault(Box::new(self.failure.get_or_insert(error).clone()))
    }

    /// bitcode's own text is absent from release builds, so none is passed on.
    #[cold]
    pub(super) fn bad_bytes(&mut self) -> Fault {
        self.fail(SerdeError::malformed("the bytes end early or are not a value of this type"))
    }

    /// Every read from bitcode comes after a call to this.
    #[inline]
    pub(super) fn columns<T>(&mut self, step: impl FnOnce(&mut Columns) -> Result<T, SerdeError>) -> Result<T, Fault> {
        if self.failure.is_some() {
            return Err(self.bad_bytes());
        }
        step(&mut self.columns).map_err(|error| self.fail(error))
    }

    #[inline]
    pub(super) fn expect(&mut self, column: ColumnId, layout: Kind) -> Result<(), Fault> {
        self.columns(|columns| columns.leaf(column, layout))
    }

    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<(), Fault> {
        self.guard.memory = self.guard.memory.checked_sub(bytes).ok_or_else(|| self.fail(SerdeError::TooLarge))?;
        Ok(())
    }

    #[inline]
    pub(super) fn deeper(&mut self, depth: u32) -> Result<u32, Fault> {
        depth.checked_sub(1).ok_or_else(|| self.fail(SerdeError::TooDeep))
    }

    #[inline]
    pub(super) fn check_float(&mut self, is_finite: bool) -> Result<(), Fault> {
        if is_finite || !self.guard.finite_only { Ok(()) } else { Err(self.fail(SerdeError::NotFinite)) }
    }

    pub(super) fn map_handle(&mut self, handle: u64) -> u64 {
        let handle = (self.guard.map_handle)(handle);
        if let Some(handles) = &mut self.guard.handles {
            handles.push(handle);
        }
        handle
    }
}
