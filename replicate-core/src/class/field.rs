//! One field of one class, moved between the struct and a snapshot.

use std::any::Any;

use super::erased::{typed, typed_mut};
use crate::state::Capture;
use crate::state::Source;
use crate::wire::{Chosen, DecodeError, FieldCodec, Quantising};

/// What the library does with a field, whatever its type.
pub(crate) trait FieldOps: Sync {
    /// Compares the field, the class's `index`th, with the shadow, whose `copy`th decoded copy may be for it.
    fn capture(&self, part: &dyn Any, index_and_copy: (usize, usize), capture: &mut Capture<'_>);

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
}

impl<T: 'static, F: Send + Sync + 'static, C: FieldCodec<F>> FieldOps for TypedField<T, F, C> {
    fn capture(&self, part: &dyn Any, (index, copy): (usize, usize), capture: &mut Capture<'_>) {
        let (value, codec) = ((self.get)(typed(part)), self.chosen.codec);
        let write = |capture: &mut Capture<'_>| codec.split(value, &self.quantising, &mut capture.pieces(index));
        match self.chosen.equals {
            None => write(capture),
            Some(_) if capture.has_revision(index, codec.revision(value)) => {}
            Some(equals) => {
                let load = |source: &mut Source<'_>| codec.join(&self.quantising, source);
                capture.unless_equal((index, copy), |copy| equals(copy, value), write, load);
            }
        }
    }

    fn store(&self, part: &mut dyn Any, property: usize, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.patch((self.get_mut)(typed_mut(part)), &self.quantising, source.seeking(property))
    }

    fn scan(&self, source: &mut Source<'_>) -> Result<(), DecodeError> {
        self.chosen.codec.join(&self.quantising, source).map(drop)
    }
}
