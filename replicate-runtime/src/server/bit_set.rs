//! A set of small numbers that gives them in order, at a cost that follows how many it holds.

use replicate_core::__private::engine::{ones, prefetch, prefetch_whole};

#[derive(Debug, Default)]
pub struct BitSet {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
}

impl BitSet {
    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.insert_word(number as usize / 64, 1 << (number % 64));
    }

    /// Adds some of the 64 numbers of a word, and at least one.
    #[inline]
    pub fn insert_word(&mut self, word: usize, mask: u64) {
        if word >= self.words.len() {
            self.grow_to(word);
        }
        self.words[word] |= mask;
        self.summary[word / 64] |= 1 << (word % 64);
    }

    #[cold]
    fn grow_to(&mut self, word: usize) {
        self.words.resize(word + 1, 0);
        self.summary.resize(word / 64 + 1, 0);
    }

    /// Starts to bring its lowest numbers into the cache.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.summary.as_slice());
        self.words.first().into_iter().for_each(prefetch);
    }

    /// Starts to bring all of it into the cache, unless that is more than a few searches would read.
    pub fn prefetch_all(&self) {
        if self.words.len() <= 1024 {
            prefetch_whole(self.words.as_slice());
        }
    }

    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    /// Adds all that another holds.
    #[inline]
    pub fn insert_all(&mut self, other: &Self) {
        for (index, &summary) in other.summary.iter().enumerate() {
            ones(summary, index * 64).for_each(|word| self.insert_word(word, other.words[word]));
        }
    }

    pub fn remove(&mut self, number: u32) {
        let index = number as usize / 64;
        if let Some(word) = self.words.get_mut(index) {
            *word &= !(1 << (number % 64));
            self.summary[index / 64] &= !(u64::from(*word == 0) << (index % 64));
        }
    }

    pub fn set(&mut self, number: u32, is_in: bool) {
        if is_in { self.insert(number) } else { self.remove(number) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.summary.iter().all(|&summary| summary == 0)
    }

    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(u32)) {
        for (index, &summary) in self.summary.iter().enumerate() {
            for word in ones(summary, index * 64) {
                ones(self.words[word], word * 64).for_each(|number| visit(number as u32));
            }
        }
    }

    /// Empties it, and gives `visit` each word that held anything, with its place.
    #[inline]
    pub fn drain_words(&mut self, mut visit: impl FnMut(usize, u64)) {
        for (index, summary) in self.summary.iter_mut().enumerate() {
            ones(std::mem::take(summary), index * 64)
                .for_each(|place| visit(place, std::mem::take(&mut self.words[place])));
        }
    }
}
