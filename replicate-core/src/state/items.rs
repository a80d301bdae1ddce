//! What has become of each item of a collection. Only the items that differ are decoded.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::elements::Elements;
use super::source::decode;
use crate::serde_bridge::Guard;
use crate::wire::{BitReader, Codec, DecodeError, Decoder, Entries, Items, Mapping, Quantising, Sequence, Watched};

/// What a `#[replicated(notify(each))]` field's handler is told about one item.
///
/// | The field | Its changes | The key |
/// |---|---|---|
/// | `Vec<T>`, `VecDeque<T>` | `ItemChange<usize, T>` | the index |
/// | a map of `K` to `V` | `ItemChange<K, V>` | the key |
/// | a set of `T` | `ItemChange<T>` | the item |
///
/// Making the changes one after another to an empty collection gives the server's, whatever this machine has done to its
/// own. So the first arrival adds every item, and removals come first, from the back of a list to its front. The field
/// has its new value throughout.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Log {
///     #[replicated(notify(each), notify_host)]
///     lines: Vec<String>,
/// }
///
/// #[actor]
/// impl Log {
///     fn on_rep_lines(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, String>) {
///         if let ItemChange::Added { key, new } = change {
///             cx.emit(format!("{key}: {new}"));
///         }
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Log>())?;
/// world.spawn(Log { lines: vec!["dawn".into(), "rain".into()] }, SpawnParams::default());
/// world.tick(std::time::Duration::from_millis(30));
/// assert_eq!(world.take_emitted::<String>(), ["0: dawn", "1: rain"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants' docs cover their fields")]
pub enum ItemChange<K, V = ()> {
    /// It is new. In a list, it is inserted at that index.
    Added { key: K, new: V },
    /// It has another value; or the same, and an actor that it names has just arrived.
    Changed { key: K, old: V, new: V },
    /// It is gone.
    Removed { key: K, old: V },
}

/// A type that `notify(each)` applies to.
#[diagnostic::on_unimplemented(
    message = "`notify(each)` does not apply to `{Self}`",
    label = "not a `Vec`, a `VecDeque`, a set or a map",
    note = "write `notify`, which is given the whole old value; or make the collection a field of its own"
)]
pub trait Collection: 'static {
    /// The key of an [`ItemChange`].
    type Id: 'static;
    /// Its value.
    type Content: 'static;
    /// What is one element on the wire.
    type Element;
    /// Whether items are known by their places.
    const IS_LIST: bool;

    /// The key and value of the element at a place.
    fn item(place: usize, element: Self::Element) -> (Self::Id, Self::Content);
}

macro_rules! collections {
    ($($([$($generic:ident),*] $Type:ty),* => $Id:ty, $Content:ty, $Element:ty, $is_list:literal, $item:expr;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl<$($generic: 'static),*> Collection for $Type {
            type Id = $Id;
            type Content = $Content;
            type Element = $Element;
            const IS_LIST: bool = $is_list;

            fn item(place: usize, element: $Element) -> ($Id, $Content) {
                $item(place, element)
            }
        }
    )*)*};
}

collections! {
    [T] Vec<T>, [T] VecDeque<T> => usize, T, T, true, |place, item| (place, item);
    [T] BTreeSet<T>, [T, S] HashSet<T, S> => T, (), T, false, |_, item| (item, ());
    [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S> => K, V, (K, V), false, |_, entry| entry;
}

#[diagnostic::do_not_recommend]
impl<C: Collection> Collection for Watched<C> {
    type Id = C::Id;
    type Content = C::Content;
    type Element = C::Element;
    const IS_LIST: bool = C::IS_LIST;

    fn item(place: usize, element: C::Element) -> (C::Id, C::Content) {
        C::item(place, element)
    }
}

/// The codec of a field that travels by element.
#[diagnostic::on_unimplemented(message = "`notify(each)` does not apply to `{F}`, which travels whole")]
pub trait Itemised<F: Collection>: Copy {
    /// Reads one element, and sets `after_key` to the bits that were left once its key had been read.
    fn read_item(
        self,
        quantising: &Quantising,
        input: &mut Decoder<'_>,
        after_key: &mut usize,
    ) -> Result<F::Element, DecodeError>;
}

impl<F: Sequence + Collection<Element = F::Item>, C: Codec<F::Item>> Itemised<F> for Items<C> {
    fn read_item(
        self,
        quantising: &Quantising,
        input: &mut Decoder<'_>,
        _: &mut usize,
    ) -> Result<F::Item, DecodeError> {
        self.0.read(quantising, input)
    }
}

impl<F: Mapping + Collection<Element = (F::Key, F::Value)>, K: Codec<F::Key>, V: Codec<F::Value>> Itemised<F>
    for Entries<K, V>
{
    fn read_item(
        self,
        quantising: &Quantising,
        input: &mut Decoder<'_>,
        after_key: &mut usize,
    ) -> Result<F::Element, DecodeError> {
        self.read(quantising, input, after_key)
    }
}

/// Why a collection notifies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ItemNews<'a> {
    Replaced {
        old: &'a Elements,
        new: &'a Elements,
    },
    /// Actors have arrived, which some of these name. These are their ids' bits, in order.
    Resolved(&'a Elements, &'a [u64]),
}

/// A decoded element, with the bits of its key and of all of it.
struct Item<'a, F: Collection> {
    key: F::Id,
    value: F::Content,
    key_bits: BitReader<'a>,
    bits: BitReader<'a>,
}

type Changes<F> = Vec<ItemChange<<F as Collection>::Id, <F as Collection>::Content>>;

pub(crate) fn item_changes<F: Collection>(
    news: ItemNews<'_>,
    guard: &mut Guard,
    read: impl Fn(&mut Decoder<'_>, &mut usize) -> Result<F::Element, DecodeError>,
) -> Result<Changes<F>, DecodeError> {
    let ItemNews::Replaced { old, new } = news else { return changes_from::<F>(0, news, guard, read) };
    let (new, first) = new.part_like(old);
    changes_from::<F>(first, ItemNews::Replaced { old, new: &new }, guard, read)
}

/// The elements in hand start at place `first` of the collection.
fn changes_from<'a, F: Collection>(
    first: usize,
    news: ItemNews<'a>,
    guard: &mut Guard,
    read: impl Fn(&mut Decoder<'_>, &mut usize) -> Result<F::Element, DecodeError>,
) -> Result<Changes<F>, DecodeError> {
    let item = |list: &'a Elements, place: usize, guard: &mut Guard| -> Result<Item<'a, F>, DecodeError> {
        let (bits, mut after_key) = (list.value(place), 0);
        let element =
            decode(bits, guard, |input| input.reserve::<Item<F>>(1).and_then(|_| read(input, &mut after_key)))?;
        let (key, value) = F::item(first + place, element);
        Ok(Item { key, value, key_bits: { bits }.take((bits.remaining() - after_key) as u64), bits })
    };
    let (old, new, mut edits): (_, _, Vec<_>) = match news {
        ItemNews::Replaced { old, new } => (old, new, old.edits_to(new)),
        ItemNews::Resolved(list, arrived) => {
            let names = |&place: &usize| {
                let mut guard = Guard { handles: Some(Vec::new()), ..guard.clone() };
                item(list, place, &mut guard).is_ok()
                    && guard.handles.is_some_and(|all| all.iter().any(|id| arrived.binary_search(id).is_ok()))
            };
            (list, list, (0..list.len()).filter(names).map(|place| (Some(place), Some(place))).collect())
        }
    };
    let removals = edits.partition_point(|(_, to)| to.is_none());
    edits[..removals].reverse();
    let decoded = edits.into_iter().map(|(from, to)| {
        Ok((from.map(|from| item(old, from, guard)).transpose()?, to.map(|to| item(new, to, guard)).transpose()?))
    });
    let mut pairs = decoded.collect::<Result<Vec<_>, DecodeError>>()?;
    if !F::IS_LIST && matches!(news, ItemNews::Replaced { .. }) {
        pairs = paired_by_key(pairs);
    }
    let change = |pair: Pair<F>| match pair {
        (Some(old), Some(new)) => Some(ItemChange::Changed { key: new.key, old: old.value, new: new.value }),
        (None, Some(new)) => Some(ItemChange::Added { key: new.key, new: new.value }),
        (old, None) => old.map(|old| ItemChange::Removed { key: old.key, old: old.value }),
    };
    Ok(pairs.into_iter().filter_map(change).collect())
}

/// An item as it was and as it is.
type Pair<'a, F> = (Option<Item<'a, F>>, Option<Item<'a, F>>);

/// A map's entries were paired by their places, which mean nothing.
fn paired_by_key<F: Collection>(pairs: Vec<Pair<'_, F>>) -> Vec<Pair<'_, F>> {
    let (old, new): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let mut old: Vec<_> = old.into_iter().flatten().map(|item| (item.key_bits, Some(item))).collect();
    old.sort_by(|a, b| a.0.compare(b.0));
    let mut earlier = |item: &Item<'_, F>| {
        old.binary_search_by(|(key, _)| key.compare(item.key_bits)).ok().and_then(|place| old[place].1.take())
    };
    let written = new.into_iter().flatten().map(|new| (earlier(&new), new));
    let written: Vec<_> =
        written.filter(|(old, new)| old.as_ref().is_none_or(|old| !old.bits.same_as(new.bits))).collect();
    let removed = old.into_iter().filter_map(|(_, item)| Some((Some(item?), None)));
    removed.chain(written.into_iter().map(|(old, new)| (old, Some(new)))).collect()
}
