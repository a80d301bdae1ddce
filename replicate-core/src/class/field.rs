//! One field of one class, moved between the struct and a snapshot.

use std::any::Any;

use super::erased::{typed, typed_mut};
use crate::field_codec::{Chosen, FieldCodec, Source};
use crate::state::Capture;
use crate::wire::{DecodeError, Quantising};

/// What the library does with a field, whatever its type.
pub(crate) trait FieldOps: Sync {
    /// Compares the field, the class's `index`th, with the shadow.
    fn capture(&self, part: &dyn Any, index: usize, capture: &mut Capture<'_>);

    /// Writes the `unit`th of the field's units to it.
    fn store(&self, part: &mut dyn Any, unit: usize, source: &mut Source<'_>) -> Result<(), DecodeError>;

    /// Decodes the value and drops it, for the error or for what the guard sees on the way.
    fn scan(&self, source: &mut Source<'_>) -> Result<(), DecodeError>;
}

pub(super) struct TypedField<T, F, C> {
    pub get: fn(&T) -> &F,
    pub get_mut: fn(&mut T) -> &mut F,
    pub chosen: Chosen<F, C>,
    pub quantising: Quantising,
    /// Its place among a shadow's decoded copies, if it has `equals`.
    pub copy: usize,
}

impl<T, F: Send + Sync + 'static, C: FieldCodec<F>> TypedField<T, F, C> {
    /// Compares a value with its decoded copy, and encodes it only if they differ.
    #[inline(never)]
    fn capture_unless_equal(&self, value: &F, equals: fn(&F, &F) -> bool, index: usize, capture: &mut Capture<'_>) {
        let (codec, unit) = (self.chosen.codec, capture.layout.fields[index].start);
        let copy = capture.shadow.copies[self.copy].as_deref().map(|copy| typed::<F>(copy));
        if copy.is_some_and(|copy| equals(copy, value)) {
            return;
        }
        let (had_copy, changes) = (copy.is_some(), capture.scratch.changes.len());
        codec.capture(value, &self.quantising, unit, capture);
        if !had_copy || capture.scratch.changes.len() > changes {
            // Decoding, where a clone would do, shows the sender a value that no client could read.
            let mut guard = capture.limits.guard();
            let mut source = Source::new(&capture.shadow.snapshot, capture.layout, index, &mut guard);
            let copy =
                codec.load(&self.quantising, &mut source).map_err(|error| capture.flaws.error.get_or_insert(error));
            capture.shadow.copies[self.copy] = copy.ok().map(|copy| Box::new(copy) as _);
        }
    }
}

impl<T: 'static, F: Send + Sync + 'static, C: FieldCodec<F>> FieldOps for TypedField<T, F, C> {
    fn capture(&self, part: &dyn Any, index: usize, capture: &mut Capture<'_>) {
        let (value, codec) = ((self.get)(typed(part)), self.chosen.codec);
        let unit = capture.layout.fields[index].start;
        match self.chosen.equals {
            None => codec.capture(value, &self.quantising, unit, capture),
            Some(equals) => self.capture_unless_equal(value, equals, index, capture),
        }
    }

    fn store(&self, part: &mut dyn Any, unit: usize, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.store((self.get_mut)(typed_mut(part)), unit, &self.quantising, source)
    }

    fn scan(&self, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.load(&self.quantising, source).map(drop)
    }
}
