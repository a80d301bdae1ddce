//! Tells by a value's type whether a condition that uses it can run code of the game's, and so change unseen.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::mem::needs_drop;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::probe::{Probe, tiers};
use crate::context::View;
use crate::id::ActorRef;
use crate::math::{Rotator, Vector};
use crate::role::{ConnectionId, NetMode, Role};

/// The probe for a value in a condition of the class `T`. The closure only gives the value its type.
pub fn value_in_condition<T, V: ?Sized>(_: fn(&T, &View<'_>) -> Probe<V>) -> Probe<V> {
    Probe::NEW
}

macro_rules! marker {
    ($(#[$doc:meta])* $Trait:ident: $($Type:ty),*; $([$($generics:tt)*] $Generic:ty),*) => {
        $(#[$doc])*
        pub trait $Trait {}
        $(impl $Trait for $Type {})*
        $(impl<$($generics)*> $Trait for $Generic {})*
    };
}

marker! {
    Primitive: bool, char, str, f32, f64, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize;
}

marker! {
    /// A game cannot define an operator between two of these.
    Plain: String, Duration, Role, NetMode, ConnectionId, Vector, Rotator;
    [T: Primitive + ?Sized] T, [T: ?Sized] ActorRef<T>, [T: Plain] Option<T>, [T: Plain] Vec<T>, [T: Plain] [T],
    [T: Plain, const N: usize] [T; N], [T: Plain] BTreeSet<T>, [T: Plain] HashSet<T>, [] &str
}

marker! {
    Container: String, str, &str;
    [T] Option<T>, [T: ?Sized] ActorRef<T>, [T] Vec<T>, [T] VecDeque<T>, [T] [T], [T, const N: usize] [T; N],
    [T] BTreeSet<T>, [T, S] HashSet<T, S>, [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>
}

tiers! {
    PlainTier::is_plain:
    [T: Plain + ?Sized] &Probe<T> => bool = true;
    [T: ?Sized] Probe<T> => bool = false;
}

tiers! {
    ContainerTier::is_container:
    [T: Container + ?Sized] &Probe<T> => bool = true;
    [T: ?Sized] Probe<T> => bool = false;
}

tiers! {
    /// No type tells a derived `PartialEq` from another, so one is trusted if it owns nothing that could be shared.
    ComparableTier::is_comparable:
    [T: Primitive] &&&Probe<T> => bool = false;
    [T: Plain] &&Probe<T> => bool = true;
    [T: PartialEq] &Probe<T> => bool = !needs_drop::<T>() && size_of::<T>() > 0;
    [T: ?Sized] Probe<T> => bool = false;
}

tiers! {
    DirectTier::has_direct_fields:
    [T: Deref<Target: Deref>] &&&Probe<T> => bool = false;
    [T] &&Probe<Box<T>> => bool = true;
    [T] &&Probe<Arc<T>> => bool = true;
    [T: Deref] &Probe<T> => bool = false;
    [T: ?Sized] Probe<T> => bool = true;
}
