//! The traits that `#[derive(Actor)]` implements and relies on.

use std::any::Any;

use crate::class::{ClassBuilder, Declarations};

/// A struct that lives in a [`World`](crate::World) and can be replicated. Implement it with `#[derive(Actor)]` only.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an actor",
    label = "not an actor",
    note = "put `#[derive(Actor, Default)]` on the struct"
)]
pub trait Actor: Default + Send + Sync + 'static {
    #[doc(hidden)]
    const __NAME: &'static str;

    #[doc(hidden)]
    const __DECLARED: Option<&'static Declarations> = None;

    #[doc(hidden)]
    fn __describe(class: &mut ClassBuilder<Self>);
}

/// An actor of any class: what a bare [`ActorRef`](crate::ActorRef) or [`Context`](crate::Context) refers to.
pub trait AnyActor: Any + Send + Sync + Sealed {
    /// The name of the actor's own class.
    fn class_name(&self) -> &'static str;
}

/// Keeps [`AnyActor`] to actors, so that it can grow.
pub trait Sealed {}

impl<T: Actor> Sealed for T {}

impl<T: Actor> AnyActor for T {
    fn class_name(&self) -> &'static str {
        T::__NAME
    }
}

/// Holds when `Base` is this class, one of its bases, a trait in its own `implements` list, or `dyn AnyActor`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not extend `{Base}`",
    label = "cannot be upcast to `{Base}`",
    note = "a class extends its `#[actor(base)]` field's class, and the traits in its own `#[actor(implements(..))]`",
    note = "to go the other way, check at run time with `cast`"
)]
pub trait Extends<Base: ?Sized> {}

impl<T: ?Sized> Extends<dyn AnyActor> for T {}

/// The type of an `#[actor(state)]` field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an actor's state",
    note = "implement `State` for it: `fn is_simulated(&self) -> bool` says which states run on proxies"
)]
pub trait State {
    /// Whether `state_code` runs in this state on proxies that are not autonomous.
    fn is_simulated(&self) -> bool;
}
