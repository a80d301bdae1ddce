//! The value of every unit of one actor at one moment.

use super::builtin::MOVEMENT_WORDS;
use super::elements::Elements;
use super::layout::{Unit, UnitKind};
use crate::prefetch::prefetch;
use crate::wire::{BitBuf, Lanes};

/// The words of any one unit, padded with zeros.
pub type UnitWords = [u32; MOVEMENT_WORDS];

/// Quantised values, arranged by a [`Layout`](super::Layout).
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// Movement and scalars.
    pub words: Box<[u32]>,
    /// Values that are sent whole.
    pub blobs: Box<[BitBuf]>,
    /// Collections.
    pub lists: Box<[Elements]>,
}

impl Snapshot {
    /// Starts to bring its words, and the heads of its other values, into the cache.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&*self.words);
        prefetch(&*self.blobs);
    }

    /// A movement or scalar unit's words.
    #[inline]
    pub fn words_of(&self, unit: &Unit) -> UnitWords {
        match self.words[unit.at..unit.at + unit.width] {
            [a] => [a, 0, 0, 0, 0, 0, 0, 0, 0],
            [a, b] => [a, b, 0, 0, 0, 0, 0, 0, 0],
            [a, b, c] => [a, b, c, 0, 0, 0, 0, 0, 0],
            [a, b, c, d, e, f, g] => [a, b, c, d, e, f, g, 0, 0],
            [a, b, c, d, e, f, g, h] => [a, b, c, d, e, f, g, h, 0],
            ref words => words.try_into().unwrap_or_default(),
        }
    }

    /// The value of a unit that is sent whole.
    #[inline]
    pub fn blob(&self, unit: &Unit) -> &BitBuf {
        &self.blobs[unit.at]
    }

    /// A collection's elements.
    #[inline]
    pub fn list(&self, unit: &Unit) -> &Elements {
        &self.lists[unit.at]
    }

    /// A scalar unit's value.
    #[inline]
    pub fn lanes(&self, unit: &Unit) -> Lanes {
        let [a, b, c, ..] = self.words_of(unit);
        [a, b, c]
    }

    /// Whether a movement or scalar unit has these words, not counting padding.
    #[inline]
    pub fn has_words(&self, unit: &Unit, words: &[u32]) -> bool {
        self.words[unit.at..unit.at + unit.width].iter().zip(words).all(|(held, given)| held == given)
    }

    /// Sets a movement or scalar unit.
    #[inline]
    pub fn set_words(&mut self, unit: &Unit, words: &[u32]) {
        self.words[unit.at..unit.at + unit.width].iter_mut().zip(words).for_each(|(held, given)| *held = *given);
    }

    /// Whether a unit has the same value in both.
    pub fn agrees_with(&self, other: &Self, unit: &Unit) -> bool {
        match unit.kind {
            UnitKind::Movement | UnitKind::Scalar(_) => self.has_words(unit, &other.words[unit.at..]),
            UnitKind::Blob => self.blobs[unit.at] == other.blobs[unit.at],
            UnitKind::List => self.lists[unit.at].same_values(&other.lists[unit.at]),
        }
    }

    /// Takes a unit's value from another snapshot.
    pub fn copy_unit(&mut self, source: &Self, unit: &Unit) {
        match unit.kind {
            UnitKind::Movement | UnitKind::Scalar(_) => self.set_words(unit, &source.words[unit.at..]),
            UnitKind::Blob => self.blobs[unit.at].clone_from(&source.blobs[unit.at]),
            UnitKind::List => self.lists[unit.at].copy_values(&source.lists[unit.at]),
        }
    }
}
