//! One field of one class, moved between the struct and a snapshot.

use std::any::Any;

use super::erased::{typed, typed_mut};
use crate::state::Capture;
use crate::state::{Chosen, FieldCodec, Source};
use crate::wire::{DecodeError, Quantising};

/// What the library does with a field, whatever its type.
pub(crate) trait FieldOps: Sync {
    /// Compares the field, the class's `index`th, with the shadow.
    fn capture(&self, part: &dyn Any, index: usize, capture: &mut Capture<'_>);

    /// Writes the nth of the field's properties to it.
    fn store(&self, part: &mut dyn Any, property: usize, source: &mut Source<'_>) -> Result<(), DecodeError>;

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

impl<T: 'static, F: Send + Sync + 'static, C: FieldCodec<F>> FieldOps for TypedField<T, F, C> {
    fn capture(&self, part: &dyn Any, index: usize, capture: &mut Capture<'_>) {
        let (value, codec) = ((self.get)(typed(part)), self.chosen.codec);
        let write =
            |capture: &mut Capture<'_>| codec.capture(value, &self.quantising, capture.first_of(index), capture);
        match self.chosen.equals {
            None => write(capture),
            Some(equals) => {
                let load = |source: &mut Source<'_>| codec.load(&self.quantising, source);
                capture.unless_equal((index, self.copy), |copy| equals(copy, value), write, load);
            }
        }
    }

    fn store(&self, part: &mut dyn Any, property: usize, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.store((self.get_mut)(typed_mut(part)), property, &self.quantising, source)
    }

    fn scan(&self, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.load(&self.quantising, source).map(drop)
    }
}
