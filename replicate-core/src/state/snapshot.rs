//! The value of every property of one actor at one moment.

use super::builtin::{Expiry, MOVEMENT_WORDS, Status};
use super::elements::Elements;
use super::layout::{Layout, Property, PropertyKind};
use crate::prefetch::prefetch;
use crate::room::Room;
use crate::wire::{BitBuf, Lanes};

/// The words of any one property, padded with zeros.
pub type PropertyWords = [u32; MOVEMENT_WORDS];

/// Does something with a property's width as a constant, which turns a loop or a call into a few instructions.
macro_rules! by_width {
    ($property:ident, |$width:ident| $work:expr) => {
        by_width!($property, $width, $work, 1 2 3 7 8 9)
    };
    ($property:ident, $width:ident, $work:expr, $($usual:literal)*) => {
        match $property.width {
            $($usual => { let $width = $usual; $work })*
            $width => $work,
        }
    };
}

#[cold]
fn padded(words: &[u32]) -> PropertyWords {
    std::array::from_fn(|place| words.get(place).copied().unwrap_or(0))
}

/// Quantised values, arranged by a [`Layout`].
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Movement and scalars.
    words: Box<[u32]>,
    /// Values that are sent whole.
    blobs: Box<[BitBuf]>,
    /// Collections.
    lists: Box<[Elements]>,
}

impl Snapshot {
    /// One of this layout, all zero and empty.
    pub fn blank(&Layout { sizes: [words, blobs, lists], .. }: &Layout) -> Self {
        Self {
            words: vec![0; words].into(),
            blobs: vec![BitBuf::default(); blobs].into(),
            lists: vec![Elements::default(); lists].into(),
        }
    }

    /// The words of its movement and scalars, movement first. The default snapshot has none.
    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// All values that are sent whole.
    #[inline]
    pub fn blobs(&self) -> &[BitBuf] {
        &self.blobs
    }

    /// All collections.
    pub fn lists(&self) -> &[Elements] {
        &self.lists
    }

    /// Starts to bring its words, and the heads of its other values, into the cache.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&*self.words);
        prefetch(&*self.blobs);
    }

    /// A movement or scalar property's words.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn words_of(&self, property: &Property) -> PropertyWords {
        // Words that are written one by one stall whoever copies them next, so nine are taken and the spare ones masked.
        const MASKS: [PropertyWords; 2] = [[!0; MOVEMENT_WORDS], [0; MOVEMENT_WORDS]];
        let (words, mask) = (&self.words[property.at..], &MASKS.as_flattened()[MOVEMENT_WORDS - property.width..]);
        match (words.first_chunk::<MOVEMENT_WORDS>(), mask.first_chunk::<MOVEMENT_WORDS>()) {
            (Some(words), Some(mask)) => std::array::from_fn(|place| words[place] & mask[place]),
            _ => padded(&words[..property.width]),
        }
    }

    /// The value of a property that is sent whole.
    #[inline]
    pub fn blob(&self, property: &Property) -> &BitBuf {
        &self.blobs[property.at]
    }

    /// A collection's elements.
    #[inline]
    pub fn list(&self, property: &Property) -> &Elements {
        &self.lists[property.at]
    }

    /// As [`blob`](Self::blob), to change.
    #[inline]
    pub fn blob_mut(&mut self, property: &Property) -> &mut BitBuf {
        &mut self.blobs[property.at]
    }

    /// As [`list`](Self::list), to change.
    #[inline]
    pub fn list_mut(&mut self, property: &Property) -> &mut Elements {
        &mut self.lists[property.at]
    }

    pub(crate) fn status(&self, layout: &Layout) -> Status {
        Status::from_word(self.words[layout.properties[layout.first_trailing()].at])
    }

    /// A field's pieces put together, as the bits of the whole value.
    pub fn whole(&self, layout: &Layout, field: usize) -> BitBuf {
        let mut bits = BitBuf::default();
        for property in &layout.properties[layout.fields[field].clone()] {
            match property.kind {
                PropertyKind::Scalar(scalar) => scalar.write(self.lanes(property), &mut bits),
                PropertyKind::Blob | PropertyKind::Movement => bits.append(self.blob(property).reader()),
                PropertyKind::List => {
                    bits.write_golomb(self.list(property).len() as u64, 2);
                    self.list(property).values().for_each(|value| bits.append(value));
                }
            }
        }
        bits
    }

    /// When the actor's life span ends.
    pub fn expiry(&self, layout: &Layout) -> Expiry {
        Expiry::from_lanes(self.lanes(&layout.properties[layout.expiry()]))
    }

    pub(crate) fn room(&self, layout: &Layout) -> Room {
        Room(self.words[layout.properties[layout.expiry() + 1].at])
    }

    /// About how much memory it takes.
    pub(crate) fn heap_bytes(&self) -> usize {
        let values = self.blobs.iter().map(BitBuf::heap_bytes).chain(self.lists.iter().map(Elements::heap_bytes));
        size_of_val(&*self.words) + size_of_val(&*self.blobs) + size_of_val(&*self.lists) + values.sum::<usize>()
    }

    /// Makes it a starting value, which no version has written.
    pub(crate) fn forget_versions(&mut self) {
        self.lists.iter_mut().for_each(Elements::forget_versions);
    }

    /// A scalar property's value.
    #[inline]
    pub fn lanes(&self, property: &Property) -> Lanes {
        let words = &self.words[property.at..][..property.width];
        std::array::from_fn(|place| words.get(place).copied().unwrap_or(0))
    }

    /// Whether a movement or scalar property has these words, not counting padding.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn has_words(&self, property: &Property, words: &[u32]) -> bool {
        by_width!(property, |width| {
            self.words[property.at..][..width].iter().zip(&words[..width]).all(|(held, given)| held == given)
        })
    }

    /// Sets a movement or scalar property.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn set_words(&mut self, property: &Property, words: &[u32]) {
        by_width!(property, |width| self.words[property.at..][..width].copy_from_slice(&words[..width]));
    }

    /// Whether a property has the same value in both.
    pub fn agrees_with(&self, other: &Self, property: &Property) -> bool {
        match property.kind {
            PropertyKind::Movement | PropertyKind::Scalar(_) => self.has_words(property, &other.words[property.at..]),
            PropertyKind::Blob => self.blobs[property.at] == other.blobs[property.at],
            PropertyKind::List => self.lists[property.at].same_values(&other.lists[property.at]),
        }
    }

    /// Takes a property's value from another snapshot.
    pub fn copy_property(&mut self, source: &Self, property: &Property) {
        match property.kind {
            PropertyKind::Movement | PropertyKind::Scalar(_) => self.set_words(property, &source.words[property.at..]),
            PropertyKind::Blob => self.blobs[property.at].clone_from(&source.blobs[property.at]),
            PropertyKind::List => self.lists[property.at].copy_values(&source.lists[property.at]),
        }
    }
}
