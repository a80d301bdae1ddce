//! What all actors have in common, and how their classes relate.

use std::any::Any;

/// An actor of any class: what a bare [`ActorRef`](crate::ActorRef) or [`Context`](crate::Context) refers to.
pub trait AnyActor: Any + Send + Sync + Sealed {
    /// The name of the actor's own class.
    fn class_name(&self) -> &'static str;
}

/// Keeps [`AnyActor`] to actors, so that it can grow.
pub trait Sealed {}

/// Holds when `Base` is this class, one of its bases, a trait in its own `implements` list, or `dyn AnyActor`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not extend `{Base}`",
    label = "cannot be upcast to `{Base}`",
    note = "a class extends its `#[actor(base)]` field's class, and the traits in its own `#[actor(implements(..))]`",
    note = "to go the other way, check at run time with `cast`"
)]
pub trait Extends<Base: ?Sized> {
    /// Whether `Base` is a base with virtual methods.
    #[doc(hidden)]
    const __IS_VIRTUAL: bool = false;
}

impl<T: ?Sized> Extends<dyn AnyActor> for T {}

/// The type of an `#[actor(state)]` field, which says when the `state_code` event runs on other players' copies.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(NetValue, Default, PartialEq)]
/// enum Phase {
///     #[default]
///     Resting,
///     Falling,
/// }
///
/// impl State for Phase {
///     fn is_simulated(&self) -> bool {
///         *self == Phase::Falling
///     }
/// }
///
/// #[derive(Actor, Default)]
/// struct Boulder(#[replicated] #[actor(state)] Phase);
///
/// #[actor]
/// impl Boulder {
///     #[event]
///     fn state_code(&mut self, cx: &mut Context<Self>, dt: f32) {
///         if self.0 == Phase::Falling {
///             cx.set_location(cx.location() - Vector::new(0.0, 0.0, 5.0 * dt));
///         }
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Boulder>())?;
/// let boulder = world.spawn(Boulder(Phase::Falling), SpawnParams::default());
/// world.tick(std::time::Duration::from_secs(1));
/// assert_eq!(world.info(boulder)?.location().z, -5.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an actor's state",
    note = "implement `State` for it: `fn is_simulated(&self) -> bool` says which states run on proxies"
)]
pub trait State {
    /// Whether `state_code` runs in this state on proxies that are not autonomous.
    fn is_simulated(&self) -> bool;
}
