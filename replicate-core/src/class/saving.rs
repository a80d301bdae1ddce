//! What a class's actors keep in a save.

use std::any::{Any, TypeId};

use super::erased::{Hook, PartId, typed, typed_mut};
use crate::context::Context;
use crate::schema::{FieldSchema, MemberName};
use crate::wire::{Codec, DecodeError, Decoder, Encoder, Quantising};

/// Writes and reads one field, whatever its type.
pub(crate) trait SavedOps: Sync {
    fn write(&self, part: &dyn Any, out: &mut Encoder<'_>);

    /// Leaves the field as it is if that fails.
    fn read(&self, part: &mut dyn Any, input: &mut Decoder<'_>) -> Result<(), DecodeError>;
}

pub(super) struct TypedSaved<T, F, C> {
    pub get: fn(&T) -> &F,
    pub get_mut: fn(&mut T) -> &mut F,
    pub codec: C,
}

impl<T: 'static, F, C: Codec<F>> SavedOps for TypedSaved<T, F, C> {
    fn write(&self, part: &dyn Any, out: &mut Encoder<'_>) {
        self.codec.write((self.get)(typed(part)), &Quantising::EXACT, out);
    }

    fn read(&self, part: &mut dyn Any, input: &mut Decoder<'_>) -> Result<(), DecodeError> {
        let value = self.codec.read(&Quantising::EXACT, input)?;
        input.check().map(|()| *(self.get_mut)(typed_mut(part)) = value)
    }
}

#[derive(Clone)]
pub(crate) struct SavedField {
    pub schema: FieldSchema,
    /// The names that it has had.
    pub aliases: Vec<String>,
    pub ops: Hook<dyn SavedOps>,
}

type RunTimer = dyn Fn(&mut dyn Any, Context<'_>) + Sync;

/// A method that is given to timers by name.
#[derive(Clone)]
pub(crate) struct SavedTimer {
    pub name: String,
    /// Each function has a type of its own.
    pub function: TypeId,
    pub run: Hook<RunTimer>,
}

#[derive(Clone, Default)]
pub(crate) struct Saving {
    pub is_skipped: bool,
    pub aliases: &'static [&'static str],
    pub fields: Vec<SavedField>,
    pub timers: Vec<SavedTimer>,
    /// The name of its state, if that is not among the fields.
    pub unsaved_state: Option<&'static str>,
}

impl Saving {
    /// What a subclass starts with, whose base is that part.
    pub(super) fn inherited(&self, part: PartId) -> Self {
        let mut own = Self { aliases: &[], ..self.clone() };
        own.fields.iter_mut().for_each(|field| field.ops = field.ops.within(part));
        own.timers.iter_mut().for_each(|timer| timer.run = timer.run.within(part));
        own
    }

    /// The same, with a component of `class`. The first of `paths` is its name, and the rest are those that it has had.
    pub(super) fn with(mut self, component: &Self, part: PartId, class: &str, paths: &[&str]) -> Self {
        for field in &component.fields {
            let own = || [&field.schema.name.name].into_iter().chain(&field.aliases);
            let mut aliases: Vec<_> =
                paths.iter().flat_map(|path| own().map(move |name| format!("{path}.{name}"))).collect();
            let name = MemberName { class: class.into(), name: aliases.remove(0) };
            self.fields.push(SavedField {
                schema: FieldSchema { name, ..field.schema.clone() },
                aliases,
                ops: field.ops.within(part),
            });
        }
        // A save names a timer by the first of its rows.
        for (path, timer) in paths.iter().flat_map(|path| component.timers.iter().map(move |timer| (path, timer))) {
            self.timers.push(SavedTimer {
                name: format!("{path}.{}", timer.name),
                run: timer.run.within(part),
                ..*timer
            });
        }
        self
    }
}
