//! Refuses an actor or an unmarked component as a field of another, where its attributes would mean nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, RwLock};

use super::probe::Probe;
use crate::class::Declares;
use crate::wire::{Chosen, Refusal, Whole};

/// An actor or a component, or a standard container with one inside. `Path` only keeps the impls apart, and is inferred.
pub trait HoldsActor<Path> {}

impl<T: Declares> HoldsActor<()> for T {}

macro_rules! containers {
    ($($([$($generics:tt)*] $Container:ty),* => $Path:ty;)*) => {$($(
        impl<T: HoldsActor<P>, P, $($generics)*> HoldsActor<$Path> for $Container {}
    )*)*};
}

containers! {
    [] Option<T>, [] Box<T>, [] Arc<T>, [] Mutex<T>, [] RwLock<T>, [] Box<[T]>, [] Arc<[T]> => [P; 0];
    [const N: usize] [T; N], [] Vec<T>, [] VecDeque<T>, [] BTreeSet<T>, [S] HashSet<T, S> => [P; 0];
    [K] BTreeMap<K, T>, [K, S] HashMap<K, T, S> => [P; 0];
    [] (T,), [A] (T, A), [A, B] (T, A, B), [A, B, C] (T, A, B, C) => [P; 0];
    [A] (A, T), [A, B] (A, T, B), [A, B, C] (A, T, B, C) => [P; 1];
    [A, B] (A, B, T), [A, B, C] (A, B, T, C) => [P; 2];
    [A, B, C] (A, B, C, T) => [P; 3];
}

/// Holds for no type.
#[diagnostic::on_unimplemented(
    message = "as a plain field, its `#[replicated]` fields, calls and events would do nothing",
    label = "this is an actor or a component, or holds one",
    note = "mark a component's field `#[component]`; it cannot be inside an `Option`, a `Box` or a collection",
    note = "to inherit from an actor, mark the field `#[actor(base)]`; to refer to it, spawn it and keep its `ActorRef`",
    note = "to keep one for spawning later, wrap it in a struct of your own"
)]
pub trait IsNoActor {}

pub trait NestedActor<T, Path> {
    fn field_codec(&self) -> Chosen<T, Whole<Refusal>>
    where
        T: IsNoActor,
    {
        Chosen::packed(Whole(Refusal))
    }

    fn local_field(&self)
    where
        T: IsNoActor,
    {
    }
}

impl<T: HoldsActor<Path>, Path> NestedActor<T, Path> for &&&&&&Probe<T> {}

pub trait NoNestedActor {
    fn local_field(&self) {}
}

impl<T> NoNestedActor for &&&&Probe<T> {}
