//! A collection as encoded elements in order, each under a key that keeps its place.
//!
//! An element keeps its key while others come and go, so a change is a set of keys to write and keys to remove. That
//! can be applied to any earlier state since the one it was made from, however often. Maps and sets are lists of their
//! entries, in an order that equal ones share.

mod diff;
mod patch;

use std::collections::VecDeque;

pub use self::patch::{Edits, Patch, TooLarge};
use super::version::Version;
use crate::wire::{BitBuf, BitReader, Revision};

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: u64,
    /// Where its bits are.
    start: u32,
    end: u32,
    /// The version that last wrote it.
    stamp: Version,
}

/// The elements of one collection.
#[derive(Clone, Debug, Default)]
pub struct Elements {
    bits: BitBuf,
    entries: Vec<Entry>,
    /// Keys and the versions that removed them, oldest first.
    removals: VecDeque<(u64, Version)>,
    /// The newest version that has a removal no longer remembered.
    forgotten: Version,
    /// Whether a patch has left the values out of order in `bits`, and how many of those then belong to none.
    is_scattered: bool,
    waste: usize,
    /// That of the game's collection when it last had these values.
    revision: Option<Revision>,
    /// How many elements at the front and the back have been left out of this copy, since they did not change.
    margins: [usize; 2],
}

impl Elements {
    /// The key of the first element of a list that was empty.
    pub const FIRST_KEY: u64 = 1 << 62;
    /// The gap between the keys of elements added at either end.
    pub const KEY_STEP: u64 = 1 << 16;

    /// How many elements there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The size of all values together.
    pub fn byte_len(&self) -> usize {
        (self.bits.len() - self.waste).div_ceil(8)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bits.heap_bytes() + self.entries.capacity() * size_of::<Entry>()
    }

    /// An element's key.
    pub fn key(&self, index: usize) -> u64 {
        self.entries[index].key
    }

    /// The version that last wrote an element.
    pub fn stamp(&self, index: usize) -> Version {
        self.entries[index].stamp
    }

    /// An element's value.
    #[inline]
    pub fn value(&self, index: usize) -> BitReader<'_> {
        self.value_of(self.entries[index])
    }

    #[inline]
    fn value_of(&self, entry: Entry) -> BitReader<'_> {
        self.bits.slice(entry.start as usize..entry.end as usize)
    }

    /// Whether these are the values of a collection that has this revision.
    pub(crate) fn is_of(&self, revision: Option<Revision>) -> bool {
        revision.is_some() && self.revision == revision
    }

    pub(crate) fn set_revision(&mut self, revision: Option<Revision>) {
        self.revision = revision;
    }

    /// The elements' values, in order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = BitReader<'_>> {
        (0..self.len()).map(|index| self.value(index))
    }

    /// Removes all elements, keeping the memory.
    pub fn clear(&mut self) {
        self.bits.clear();
        self.entries.clear();
        (self.is_scattered, self.waste, self.revision, self.margins) = Default::default();
    }

    /// Adds an element, whose key is greater than all others.
    pub fn push(&mut self, key: u64, value: BitReader<'_>) {
        self.push_with(key, |bits| bits.append(value));
    }

    #[inline]
    pub(super) fn push_with(&mut self, key: u64, write: impl FnOnce(&mut BitBuf)) {
        let start = self.bits.len() as u32;
        write(&mut self.bits);
        self.entries.push(Entry { key, start, end: self.bits.len() as u32, stamp: 0 });
    }

    /// Whether both have the same values, under whatever keys.
    pub fn same_values(&self, other: &Self) -> bool {
        self.len() == other.len()
            && match self.is_scattered || other.is_scattered {
                true => self.values().zip(other.values()).all(|(own, other)| own.same_as(other)),
                false => self.bits == other.bits,
            }
    }

    /// Takes the keys and values of another.
    pub fn copy_values(&mut self, source: &Self) {
        self.bits.clone_from(&source.bits);
        self.entries.clone_from(&source.entries);
        (self.is_scattered, self.waste, self.revision, self.margins) =
            (source.is_scattered, source.waste, source.revision, [0; 2]);
    }

    /// As [`copy_values`](Self::copy_values), to compare a game's collection with. If that keeps a revision, it takes only the
    /// revision, and its values are then unlike any.
    pub(crate) fn stand_in_for(&mut self, source: &Self) {
        let Some(Revision::Own(_)) = source.revision else { return self.copy_values(source) };
        self.clear();
        self.bits.write_bit(true);
        self.revision = source.revision;
    }

    /// Makes it a starting value, which no version has written.
    pub(super) fn forget_versions(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.stamp = 0);
    }

    /// The keys removed after version `known`, if they are all remembered. Some may be in use again.
    pub fn removed_since(&self, known: Version) -> Option<impl Iterator<Item = u64>> {
        let newest_first = self.removals.iter().rev();
        (self.forgotten <= known)
            .then(|| newest_first.take_while(move |(_, stamp)| *stamp > known).map(|(key, _)| *key))
    }
}
