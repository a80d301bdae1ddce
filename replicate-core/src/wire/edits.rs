//! Changing some items of a collection, and leaving the rest where they are.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::mem;

/// Stays the same for as long as a collection cannot have been written to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    /// One that the collection keeps itself.
    Own(u64),
    /// How often its actor has been lent to game code.
    Loans(u32),
}

/// An item that is added, rewritten or removed. A list of these is in order.
#[derive(Clone, Copy, Debug)]
pub struct Edit<T> {
    /// Its place before any of the edits, or that of the item which it goes in front of.
    pub place: usize,
    /// What it was.
    pub old: Option<T>,
    /// What it becomes.
    pub new: Option<T>,
}

/// A collection of `T`.
pub trait Editable<T>: FromIterator<T> {
    /// Its revision, if it keeps one.
    fn revision(&self) -> Option<Revision> {
        None
    }

    /// How many items it has.
    fn item_count(&self) -> usize;

    /// Makes the edits.
    fn edit(&mut self, edits: Vec<Edit<T>>);
}

impl<T> Editable<T> for Vec<T> {
    fn item_count(&self) -> usize {
        self.len()
    }

    fn edit(&mut self, mut edits: Vec<Edit<T>>) {
        edits.retain_mut(|Edit { place, old, new }| match (old, self.get_mut(*place), new) {
            (Some(_), Some(item), Some(new)) => {
                mem::swap(item, new);
                false
            }
            _ => true,
        });
        // What is left moves the items behind it, all in one pass.
        let mut next = edits.first().map_or(usize::MAX, |first| first.place).min(self.len());
        let mut rest = self.split_off(next).into_iter();
        for Edit { place, old, new } in edits {
            self.extend(rest.by_ref().take(place - mem::replace(&mut next, place + usize::from(old.is_some()))));
            old.and_then(|_| rest.next());
            self.extend(new);
        }
        self.extend(rest);
    }
}

impl<T> Editable<T> for VecDeque<T> {
    fn item_count(&self) -> usize {
        self.len()
    }

    fn edit(&mut self, edits: Vec<Edit<T>>) {
        let mut items = Vec::from(mem::take(self));
        items.edit(edits);
        *self = items.into();
    }
}

macro_rules! keyed {
    ($([$($generics:tt)*] $Type:ty, $Item:ty, $item:pat => $key:ident;)*) => {$(
        impl<$($generics)*> Editable<$Item> for $Type {
            fn item_count(&self) -> usize {
                self.len()
            }

            fn edit(&mut self, edits: Vec<Edit<$Item>>) {
                // An item can go from one place and come to another.
                for $item in edits.iter().filter_map(|edit| edit.old.as_ref()) {
                    self.remove($key);
                }
                self.extend(edits.into_iter().filter_map(|edit| edit.new));
            }
        }
    )*};
}

keyed! {
    [T: Ord] BTreeSet<T>, T, item => item;
    [T: Eq + Hash, S: BuildHasher + Default] HashSet<T, S>, T, item => item;
    [K: Ord, V] BTreeMap<K, V>, (K, V), (key, _) => key;
    [K: Eq + Hash, V, S: BuildHasher + Default] HashMap<K, V, S>, (K, V), (key, _) => key;
}
