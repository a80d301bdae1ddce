//! A collection that knows whether it has been written to.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::coder::{DecodeError, Decoder, Encoder};
use super::containers::{Mapping, Sequence};
use super::edits::{Edit, Editable, Revision};
use super::quantising::{Quantising, TakesPrecision, TakesRange};
use super::shape::{Shape, Shapes};
use super::value::NetValue;

/// A large list, set or map in a replicated field, which costs nothing while it is only read.
///
/// Code that has an actor mutably may have changed anything in it. So a server then compares each plain collection whole, and a
/// client decodes it whole at its next update. This one notices when it is itself borrowed mutably, and is spared both until then.
/// It is sent, saved and recorded as what it holds, so a field can change from one to the other.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// # use std::collections::BTreeMap;
/// #[derive(Actor, Default)]
/// struct Ladder {
///     #[replicated]
///     scores: Watched<BTreeMap<u32, u32>>,
///     #[replicated]
///     round: u32,
/// }
///
/// let mut world = World::new(Classes::new().with::<Ladder>())?;
/// let ladder = world.spawn(Ladder::default(), SpawnParams::default());
/// world.update(ladder, |ladder, _| ladder.scores.insert(7, 100))?;
/// // This leaves the scores alone, however many there are.
/// world.update(ladder, |ladder, _| ladder.round += ladder.scores.len() as u32)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A change through a shared reference, as to an atomic inside an item, is sent only with the next mutable borrow.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Watched<C> {
    collection: C,
    /// Zero from a mutable borrow until it is asked for. No other value has the same, so whole ones can be swapped.
    #[serde(skip)]
    revision: AtomicU64,
}

impl<C> Watched<C> {
    /// Takes the collection out.
    pub fn into_inner(self) -> C {
        self.collection
    }
}

impl<C> From<C> for Watched<C> {
    fn from(collection: C) -> Self {
        Self { collection, revision: AtomicU64::new(0) }
    }
}

impl<C> Deref for Watched<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.collection
    }
}

impl<C> DerefMut for Watched<C> {
    fn deref_mut(&mut self) -> &mut C {
        *self.revision.get_mut() = 0;
        &mut self.collection
    }
}

impl<C: Clone> Clone for Watched<C> {
    fn clone(&self) -> Self {
        self.collection.clone().into()
    }
}

impl<C: fmt::Debug> fmt::Debug for Watched<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.collection.fmt(f)
    }
}

impl<C: PartialEq> PartialEq for Watched<C> {
    fn eq(&self, other: &Self) -> bool {
        self.collection == other.collection
    }
}

impl<C: Eq> Eq for Watched<C> {}

impl<T, C: FromIterator<T>> FromIterator<T> for Watched<C> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        C::from_iter(items).into()
    }
}

impl<'a, C> IntoIterator for &'a Watched<C>
where
    &'a C: IntoIterator,
{
    type Item = <&'a C as IntoIterator>::Item;
    type IntoIter = <&'a C as IntoIterator>::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        self.collection.into_iter()
    }
}

impl<T, C: Editable<T>> Editable<T> for Watched<C> {
    fn revision(&self) -> Option<Revision> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        if self.revision.load(Ordering::Relaxed) == 0 {
            self.revision.store(NEXT.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
        }
        Some(Revision::Own(self.revision.load(Ordering::Relaxed)))
    }

    fn item_count(&self) -> usize {
        self.collection.item_count()
    }

    fn edit(&mut self, edits: Vec<Edit<T>>) {
        C::edit(self, edits);
    }
}

impl<C: Sequence> Sequence for Watched<C> {
    type Item = C::Item;
    const UNORDERED: bool = C::UNORDERED;

    fn items(&self) -> impl ExactSizeIterator<Item = &C::Item> {
        self.collection.items()
    }
}

impl<C: Mapping> Mapping for Watched<C> {
    type Key = C::Key;
    type Value = C::Value;
    const UNORDERED: bool = C::UNORDERED;

    fn entries(&self) -> impl ExactSizeIterator<Item = (&C::Key, &C::Value)> {
        self.collection.entries()
    }
}

impl<C: NetValue> NetValue for Watched<C> {
    fn __shape(quantising: &Quantising, shapes: &mut Shapes) -> Shape {
        let shape = C::__shape(quantising, shapes);
        if !matches!(shape, Shape::List(_) | Shape::Map(..)) {
            shapes.refuse("`Watched` is for a list, a set or a map");
        }
        shape
    }

    fn __write(&self, quantising: &Quantising, out: &mut Encoder<'_>) {
        self.collection.__write(quantising, out);
    }

    fn __read(quantising: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        C::__read(quantising, input).map(Self::from)
    }
}

#[diagnostic::do_not_recommend]
impl<C: TakesPrecision> TakesPrecision for Watched<C> {
    const HAS_ROTATORS: bool = C::HAS_ROTATORS;
}

#[diagnostic::do_not_recommend]
impl<C: TakesRange> TakesRange for Watched<C> {
    const LIMITS: (f64, f64) = C::LIMITS;
}
