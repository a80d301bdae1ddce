//! The options of the field or component that was just added to a class.

use std::any::Any;
use std::marker::PhantomData;

use super::draft::{Brought, Draft};
use crate::class::erased::{Hook, forever, typed, typed_mut};
use crate::class::members::{Condition, ItemNotifies, Notify, Reads};
use crate::context::Context;
use crate::context::View;
use crate::serde_bridge::Guard;
use crate::state::{Collection, ItemChange, ItemNews, Itemised, Source, item_changes};
use crate::wire::{FieldCodec, Quantising};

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
        self.draft.last_field().condition = Some(self.draft.add_condition(condition(text, reads, holds)));
        self
    }

    /// Calls `on_rep` with the old value when a new one arrives.
    pub fn notify(self, on_rep: OnRep<T, F>) -> Self {
        let (codec, quantising) = (self.codec, self.quantising);
        let run = move |part: &mut dyn Any, cx: Context<'_>, old: &mut Source<'_>| {
            codec.join(&quantising, old).map(|old| on_rep(typed_mut(part), &mut cx.retyped(), old))
        };
        self.draft.last_field().notify = Some(Notify::Method(forever(run)));
        self
    }

    /// Calls `on_rep` for each item that a new value adds, changes or removes.
    pub fn notify_each(self, on_rep: OnRep<T, ItemChange<F::Id, F::Content>>) -> Self
    where
        F: Collection,
        C: Itemised<F>,
    {
        let (codec, quantising, on_rep) = (self.codec, self.quantising, &*Box::leak(on_rep));
        let prepare = move |news: ItemNews<'_>, guard: &mut Guard| {
            let changes = item_changes::<F>(news, guard, |input, rest| codec.read_item(&quantising, input, rest))?;
            let run = move |part: &mut dyn Any, cx: Context<'_>| {
                let (part, cx) = (typed_mut(part), &mut cx.retyped());
                changes.into_iter().for_each(|change| on_rep(part, cx, change));
            };
            Ok(Box::new(run) as ItemNotifies)
        };
        self.draft.last_field().notify = Some(Notify::Each(forever(prepare)));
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

/// The options of the component that was just added.
#[expect(missing_debug_implementations, reason = "only generated code holds one")]
pub struct ComponentBuilder<'a, T> {
    pub(super) draft: &'a mut Draft,
    pub(super) brought: Brought,
    pub(super) holder: PhantomData<fn(T)>,
}

impl<T: 'static> ComponentBuilder<'_, T> {
    /// Sends its fields only while `holds`.
    pub fn condition(self, text: &'static str, reads: Reads, holds: fn(&T, &View<'_>) -> bool) {
        self.draft.restrict(self.brought, condition(text, reads, holds));
    }
}

fn condition<T: 'static>(text: &'static str, reads: Reads, holds: fn(&T, &View<'_>) -> bool) -> Condition {
    let run = move |part: &dyn Any, view: &View<'_>| holds(typed(part), view);
    Condition { text, reads, holds: Hook::own(forever(run)), outer: None }
}
