//! Applies a collection's changes where they fall, at a cost that follows their number.

use std::borrow::Cow;
use std::ops::Range;

use super::{Elements, Entry};
use crate::wire::{BitReader, Edit, Editable, Revision};

/// Keys to remove, and elements to write, which come first if a key is in both.
#[derive(Debug, Default)]
pub struct Patch {
    /// Whether it is for an empty collection, in place of the one that is held.
    pub is_whole: bool,
    /// In any order.
    pub removed: Vec<u64>,
    /// In order.
    pub written: Elements,
}

/// A collection would be over its limit.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge;

/// What a patch has done. It refers to its collection's bits, and so is good until the next.
#[derive(Debug)]
pub struct Edits {
    edits: Vec<Edit<Entry>>,
    old_len: usize,
    old_revision: Option<Revision>,
}

impl Edits {
    /// Whether any value is other than it was, or has another key.
    pub(crate) fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The edits, if they are all that a collection of this revision lacks of `list`.
    pub(in crate::state) fn for_revision<'a>(
        &'a self,
        revision: Revision,
        list: &'a Elements,
    ) -> Option<impl Iterator<Item = Edit<BitReader<'a>>>> {
        let value = |entry: Option<Entry>| entry.map(|entry| list.value_of(entry));
        let edit = move |&Edit { place, old, new }| Edit { place, old: value(old), new: value(new) };
        (self.old_revision == Some(revision)).then(|| self.edits.iter().map(edit))
    }
}

impl Elements {
    /// Applies a patch, unless the result would have over `max_bytes` bytes or elements.
    pub fn apply(&mut self, patch: &Patch, max_bytes: usize) -> Result<Edits, TooLarge> {
        if self.waste > self.bits.len() / 2 {
            *self = Self { revision: self.revision, ..self.part(0..self.len()) };
        }
        let (kept_bits, mut edits) = (self.bits.len(), Vec::new());
        let mut edit = |list: &mut Self, key: u64, value: Option<BitReader<'_>>| {
            let place = list.entries.partition_point(|entry| entry.key < key);
            let old = list.entries.get(place).copied().filter(|entry| entry.key == key);
            if old.zip(value).map_or(old.is_some() || value.is_some(), |(old, new)| !list.value_of(old).same_as(new)) {
                let start = list.bits.len() as u32;
                value.into_iter().for_each(|value| list.bits.append(value));
                edits.push(Edit {
                    place,
                    old,
                    new: value.map(|_| Entry { key, start, end: list.bits.len() as u32, stamp: 0 }),
                });
            }
        };
        let mut removed = patch.removed.clone();
        removed.sort_unstable();
        removed.dedup();
        let mut removed = removed.into_iter().peekable();
        for &entry in &patch.written.entries {
            while let Some(key) = removed.next_if(|&key| key <= entry.key) {
                if key < entry.key {
                    edit(self, key, None);
                }
            }
            edit(self, entry.key, Some(patch.written.value_of(entry)));
        }
        removed.for_each(|key| edit(self, key, None));

        let gone = || edits.iter().filter_map(|edit| edit.old);
        let waste = self.waste + gone().map(|entry| (entry.end - entry.start) as usize).sum::<usize>();
        let len = self.len() + edits.iter().filter(|edit| edit.new.is_some()).count() - gone().count();
        if len.max((self.bits.len() - waste).div_ceil(8)) > max_bytes {
            self.bits.truncate(kept_bits);
            return Err(TooLarge);
        }
        let (old_len, old_revision) = (self.len(), if edits.is_empty() { self.revision } else { self.revision.take() });
        self.is_scattered |= edits.iter().any(|edit| edit.place < old_len);
        self.waste = waste;
        self.entries.edit(edits.clone());
        Ok(Edits { edits, old_len, old_revision })
    }

    fn part(&self, places: Range<usize>) -> Self {
        let mut part = Self::default();
        places.for_each(|place| part.push(self.key(place), self.value(place)));
        part
    }

    /// What it was before its latest edits: whole, or else only from the first of them to the last.
    pub(crate) fn before(&self, Edits { edits, old_len, .. }: &Edits, is_whole: bool) -> Self {
        let margins = match (edits.first(), edits.last()) {
            (Some(first), Some(last)) if !is_whole => {
                [first.place, old_len - last.place - usize::from(last.old.is_some())]
            }
            _ => [0; 2],
        };
        let (mut old, mut now) = (Self { margins, ..Self::default() }, self.entries[margins[0]..].iter());
        let keep = |old: &mut Self, entry: &Entry| old.push(entry.key, self.value_of(*entry));
        for edit in edits {
            now.by_ref().take(edit.place - margins[0] - old.len()).for_each(|entry| keep(&mut old, entry));
            edit.old.iter().for_each(|entry| keep(&mut old, entry));
            edit.new.and_then(|_| now.next());
        }
        now.take(old_len - margins[0] - margins[1] - old.len()).for_each(|entry| keep(&mut old, entry));
        old
    }

    /// Its part that answers to one from [`before`](Self::before), and where that starts.
    pub(crate) fn part_like(&self, old: &Self) -> (Cow<'_, Self>, usize) {
        match old.margins {
            [0, 0] => (Cow::Borrowed(self), 0),
            [front, back] => (Cow::Owned(self.part(front..self.len().saturating_sub(back))), front),
        }
    }
}
