//! The accounts of one decode.

use crate::serde_bridge::columns::{ColumnId, Columns};
use crate::serde_bridge::error::{Fault, SerdeError};
use crate::serde_bridge::guard::Guard;
use crate::serde_bridge::shape::Kind;

/// The state of one decode.
pub(super) struct Decoding {
    guard: Guard,
    columns: Columns,
    /// The first failure, which is final. A type may swallow an error and read on, but a bitcode column that failed
    /// to load would then be read out of bounds.
    failure: Option<SerdeError>,
}

impl Decoding {
    /// Borrows the guard's limits and handles until [`end`](Self::end).
    pub(super) fn begin(guard: &mut Guard) -> Self {
        Self { guard: Guard { handles: guard.handles.take(), ..*guard }, columns: Columns::new(), failure: None }
    }

    pub(super) fn end(self, guard: &mut Guard) -> Result<(), SerdeError> {
        *guard = self.guard;
        self.failure.map_or(Ok(()), Err)
    }

    pub(super) fn guard(&self) -> &Guard {
        &self.guard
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
