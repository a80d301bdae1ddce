//! What a class keeps in a save.

use std::any::{Any, TypeId};

use super::ClassBuilder;
use crate::class::erased::{Hook, forever, typed_mut};
use crate::class::saving::{SavedTimer, TypedSaved};
use crate::context::Context;
use crate::wire::{Codec, Quantising};

impl<T: 'static> ClassBuilder<T> {
    /// Adds a saved field, under its name and those that it has had.
    pub fn saved<F: 'static>(
        &mut self,
        names: &[&'static str],
        codec: impl Codec<F>,
        get: fn(&T) -> &F,
        get_mut: fn(&mut T) -> &mut F,
    ) {
        self.draft.add_saved(names, forever(TypedSaved { get, get_mut, codec }), &|shapes| {
            codec.shape(&Quantising::EXACT, shapes)
        });
    }

    /// Gives the names that the class has had.
    pub fn saved_as(&mut self, aliases: &'static [&'static str]) {
        self.draft.saving().aliases = aliases;
    }

    /// Leaves its actors out of saves.
    pub fn never_saved(&mut self) {
        self.draft.saving().is_skipped = true;
    }

    /// Has saves report that they lack its state.
    pub fn unsaved_state(&mut self, name: &'static str) {
        self.draft.saving().unsaved_state = Some(name);
    }

    /// Lets saves keep the timers that run this method.
    pub fn timer<R, F: Fn(&mut T, &mut Context<'_, T>) -> R + Sync + 'static>(&mut self, name: &str, method: F) {
        let run = move |part: &mut dyn Any, cx: Context<'_>| drop(method(typed_mut(part), &mut cx.retyped()));
        let name = format!("{}::{name}", self.draft.name());
        self.draft.saving().timers.push(SavedTimer { name, function: TypeId::of::<F>(), run: Hook::own(forever(run)) });
    }
}
