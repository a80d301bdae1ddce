//! A set of small numbers that gives them in order, at a cost that follows how many it holds.

use replicate_core::__private::engine::prefetch;

#[derive(Debug, Default)]
pub struct BitSet {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
}

fn ones(mut word: u64, base: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| base + word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

impl BitSet {
    #[inline]
    pub fn insert(&mut self, number: u32) {
        match self.words.get_mut(number as usize / 64) {
            Some(word @ 1..) => *word |= 1 << (number % 64),
            _ => self.insert_first_of_word(number),
        }
    }

    #[inline(never)]
    fn insert_first_of_word(&mut self, number: u32) {
        let word = number as usize / 64;
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
            self.summary.resize(word / 64 + 1, 0);
        }
        self.words[word] = 1 << (number % 64);
        self.summary[word / 64] |= 1 << (word % 64);
    }

    /// Starts to bring its lowest numbers into the cache.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(self.summary.as_slice());
        self.words.first().into_iter().for_each(prefetch);
    }

    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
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

    /// Moves its numbers to `out`.
    #[inline]
    pub fn drain_into<T>(&mut self, out: &mut Vec<T>, wrap: impl Fn(u32) -> T) {
        for (index, summary) in self.summary.iter_mut().enumerate() {
            for place in ones(std::mem::take(summary), index * 64) {
                let mut word = std::mem::take(&mut self.words[place]);
                // With a known count, no push has to check for room.
                out.extend((0..word.count_ones()).map(|_| {
                    let bit = word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                    wrap(place as u32 * 64 + bit)
                }));
            }
        }
    }
}
