//! The options of the field that was just added to a class.

use std::any::Any;
use std::marker::PhantomData;

use super::draft::Draft;
use crate::class::erased::{Hook, forever, typed, typed_mut};
use crate::class::members::{Condition, Notify, Reads};
use crate::context::Context;
use crate::context::View;
use crate::state::{FieldCodec, Source};
use crate::wire::Quantising;

/// The function that `notify` names, on a field of type `F` in the class `T`.
pub type OnRep<T, F> = Box<dyn Fn(&mut T, &mut Context<'_, T>, F) + Sync>;

/// The options of the field that was just added.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct FieldBuilder<'a, T, F, C> {
    pub(super) draft: &'a mut Draft,
    pub(super) codec: C,
    pub(super) quantising: Quantising,
    pub(super) field: PhantomData<fn(T, F)>,
}

impl<T: 'static, F: 'static, C: FieldCodec<F>> FieldBuilder<'_, T, F, C> {
    /// Sends it only while `holds`.
    pub fn condition(self, text: &'static str, reads: Reads, holds: fn(&T, &View<'_>) -> bool) -> Self {
        let run = move |part: &dyn Any, view: &View<'_>| holds(typed(part), view);
        self.draft.add_condition(Condition { text, reads, holds: Hook::own(forever(run)) });
        self
    }

    /// Calls `on_rep` with the old value when a new one arrives.
    pub fn notify(self, on_rep: OnRep<T, F>) -> Self {
        let (codec, quantising) = (self.codec, self.quantising);
        let run = move |part: &mut dyn Any, cx: Context<'_>, old: &mut Source<'_>| {
            codec.load(&quantising, old).map(|old| on_rep(typed_mut(part), &mut cx.retyped(), old))
        };
        self.draft.last_field().notify = Some(Notify::Method(forever(run)));
        self
    }

    /// Calls `replicated_event` when a new value arrives.
    pub fn notify_event(self) -> Self {
        self.draft.last_field().notify = Some(Notify::Event);
        self
    }

    /// Also notifies on a listen server and in standalone play.
    pub fn notify_host(self) -> Self {
        self.draft.last_field().notify_host = true;
        self
    }
}
