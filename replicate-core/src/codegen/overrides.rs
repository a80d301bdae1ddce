//! Finds the body that a virtual method has for an actor's own class and state.

use std::any::Any;

use crate::actor::Extends;
use crate::class::{Actor, PartId, Variant, typed_mut};
use crate::context::Context;

/// Holds if the class or a base has a virtual method whose name has this hash, and whose bodies are of the type `F`.
/// `Path` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `virtual` method of this name and signature to override",
    label = "overrides nothing",
    note = "add `virtual` to the attribute of the method that is overridden, and repeat its arguments and its result here"
)]
pub trait HasVirtual<const METHOD: u64, F, Path> {}

pub fn has_virtual<T: HasVirtual<METHOD, F, Path>, const METHOD: u64, F, Path>() {}

/// Holds if the class or a base has a state of the type `S`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no state of the type `{S}`",
    label = "not one of its states",
    note = "mark the field that holds the state `#[actor(state)]`"
)]
pub trait HasState<S, Path> {
    fn state(&self) -> &S;
}

/// Holds for the class of the `#[actor(base)]` field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no base for `super` to reach",
    note = "hold the base in a field, and mark that `#[actor(base)]`"
)]
pub trait HasBase<Base: Actor>: Extends<Base> {}

/// What `super.method(..)` does, for a method that is not virtual.
#[track_caller]
pub fn with_base<T: HasBase<Base> + 'static, Base: Actor, R>(
    this: &mut T,
    cx: &mut Context<'_, T>,
    code: impl FnOnce(&mut Base, &mut Context<'_, Base>) -> R,
) -> R {
    cx.as_base(this, code)
}

/// Which of a virtual method's functions is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The stub of the class that declares it, which decides where the call runs.
    Stub,
    /// The body that runs first.
    First,
    /// The one that this body of the caller's class overrides.
    After(Variant),
}

/// Gives `call` the function, the part that it is for, and that part's context.
#[track_caller]
pub fn dispatch<T: 'static, F: Copy + 'static, R>(
    this: &mut T,
    cx: &mut Context<'_, T>,
    (method, wanted): (u64, Wanted),
    call: impl FnOnce(F, &mut dyn Any, Context<'_>) -> R,
) -> R {
    let (class, own) = (cx.slot().class, cx.part_of::<T>());
    let choose = |actor: &dyn Any| -> (PartId, F) {
        let mut all = (class.implementations.iter())
            .filter(|each| each.method == method && (each.variant == Variant::Stub) == (wanted == Wanted::Stub));
        if let Wanted::After(variant) = wanted {
            all.find(|each| (each.function.part, each.variant) == (own, variant));
        }
        let found = all.find(|each| each.applies.is_none_or(|applies| applies(class.part(actor, each.function.part))));
        let function = found.expect("the class that declares a method has a body for every state").function;
        (function.part, *<dyn Any>::downcast_ref(function.run).expect("an override has its method's signature"))
    };
    cx.lend_again(this, choose, call)
}

/// The `self` and the context for one of those functions.
pub fn receiver<'a, 'w, T: 'static>(part: &'a mut dyn Any, cx: Context<'w>) -> (&'a mut T, Context<'w, T>) {
    (typed_mut(part), cx.retyped())
}
