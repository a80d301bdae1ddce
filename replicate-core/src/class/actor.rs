//! The traits that the derives for actors and components implement, and the classes that they describe.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::builder::ClassBuilder;
use super::declarations::Declares;
use super::erased::forever;
use super::table::Class;
use crate::actor::{AnyActor, Sealed};

/// A struct that lives in a [`World`](crate::World) and can be replicated.
///
/// Implement it with [`#[derive(Actor)]`](macro@crate::Actor) only, whose page lists every option.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Barrel;
///
/// fn spawn_one<T: Actor>(world: &mut World) -> ActorRef<T> {
///     world.spawn(T::default(), SpawnParams::default())
/// }
///
/// let mut world = World::new(Classes::new().with::<Barrel>())?;
/// let barrel = spawn_one::<Barrel>(&mut world);
/// assert!(world.contains(barrel));
/// # Ok::<(), replicate_core::ClassError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an actor",
    label = "not an actor",
    note = "put `#[derive(Actor, Default)]` on the struct"
)]
pub trait Actor: Declares + Default + Send + Sync + 'static {
    #[doc(hidden)]
    const __NAME: &'static str;

    #[doc(hidden)]
    fn __describe(class: &mut ClassBuilder<Self>);
}

/// A struct that is a part of actors, with replicated fields, calls and events of its own.
///
/// Implement it with [`#[derive(ActorComponent)]`](macro@crate::ActorComponent) only, whose page has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "put `#[derive(ActorComponent)]` on the struct; for a value that only travels, write `#[replicated]`"
)]
pub trait ActorComponent: Declares + Sized + Send + Sync + 'static {
    #[doc(hidden)]
    const __NAME: &'static str;

    #[doc(hidden)]
    fn __describe(class: &mut ClassBuilder<Self>);
}

impl<T: Actor> Sealed for T {}

impl<T: Actor> AnyActor for T {
    fn class_name(&self) -> &'static str {
        T::__NAME
    }
}

/// The class of `T`. Each is built once and kept for the life of the process, like a vtable.
pub fn class_of<T: Actor>() -> &'static Class {
    built_once(TypeId::of::<T>(), || ClassBuilder::build_actor(T::__NAME, T::__describe))
}

/// The rows that a component brings to each class that has one.
pub fn component_of<T: ActorComponent>() -> &'static Class {
    built_once(TypeId::of::<T>(), || ClassBuilder::build_component(T::__NAME, T::__describe))
}

fn built_once(type_id: TypeId, build: fn() -> Class) -> &'static Class {
    static BUILT: Mutex<BTreeMap<TypeId, &'static Class>> = Mutex::new(BTreeMap::new());
    let built = || BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(class) = built().get(&type_id) {
        return class;
    }
    // Built outside the lock, because that asks for the base class.
    let class = build();
    built().entry(type_id).or_insert_with(|| forever(class))
}
