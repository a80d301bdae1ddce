//! Made-up values for the fields that a run has to get past, varied until the type accepts them.

use std::collections::BTreeMap;

use crate::serde_bridge::error::SerdeError;

/// The samples tried in one place before the blame moves to the value around it.
const ATTEMPTS: usize = 64;
/// Deeper than this, a sample is taken to be a recursive type that needs another variant.
const MAX_DEPTH: usize = 48;
/// The values that one run may make up.
const MAX_VALUES: usize = 1 << 20;

/// A member of a type: its visitor's name and its position. The name only tells places apart, and is never output.
pub(super) type Place = (&'static str, usize);

#[derive(Default)]
pub(super) struct Samples {
    /// Which sample each place that has refused one is at. Other places follow the value around them.
    attempts: BTreeMap<Place, usize>,
    /// The places being filled, outermost first, with their samples. After a failed run, those that failed.
    open: Vec<(Place, usize)>,
    values: usize,
    /// The sample of every place that has refused none.
    first: usize,
    /// Whether the first samples of numbers and text are zero and empty, as the others' are.
    is_blank: bool,
}

impl Samples {
    /// Between them, these give a field the values for which it is usually skipped, and two that differ.
    pub(super) fn assortment() -> [Self; 4] {
        [(0, true), (0, false), (1, false), (2, false)].map(|(first, is_blank)| Self {
            first,
            is_blank,
            ..Self::default()
        })
    }

    pub(super) fn restart(&mut self) {
        self.open.clear();
        self.values = 0;
    }

    /// Starts filling a place, and returns what to pass to [`Self::accept`].
    pub(super) fn enter(&mut self, place: Place) -> Result<usize, SerdeError> {
        self.values += 1;
        if self.open.len() == MAX_DEPTH || self.values > MAX_VALUES {
            return Err(SerdeError::TooDeep);
        }
        let own = self.attempts.get(&place).copied().filter(|&attempt| attempt < ATTEMPTS);
        // Later attempts give each member a different sample, for checks such as `min < max`.
        let inherited = self.attempt() + if self.attempt() < ATTEMPTS / 2 { 0 } else { place.1 };
        self.open.push((place, own.unwrap_or(inherited)));
        Ok(self.open.len() - 1)
    }

    pub(super) fn accept(&mut self, entered: usize) {
        self.open.truncate(entered);
    }

    /// Moves the innermost place that failed on to its next sample. False if all of them have run out.
    pub(super) fn vary_refused(&mut self) -> bool {
        for &(place, _) in self.open.iter().rev() {
            let next = self.attempts.get(&place).map_or(0, |attempt| attempt + 1);
            if next <= ATTEMPTS {
                self.attempts.insert(place, next);
                return true;
            }
        }
        false
    }

    pub(super) fn attempt(&self) -> usize {
        self.open.last().map_or(self.first, |&(_, attempt)| attempt)
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.attempt() % choices.len()]
    }

    pub(super) fn flag(&self) -> bool {
        self.pick(&[false, true])
    }

    pub(super) fn number(&self) -> u16 {
        self.pick(&[(!self.is_blank).into(), 0, 2, 3, 4, 8, 10, 16, 32, 50, 64, 100, 127, 255, 1000, 2000, 10_000])
    }

    pub(super) fn character(&self) -> char {
        self.pick(&['a', '1', 'A'])
    }

    pub(super) fn text(&self) -> &'static str {
        self.pick(&[
            if self.is_blank { "" } else { "a" },
            "",
            "1",
            "abcdefgh",
            "1.0.0",
            "a:a",
            "a@example.com",
            "https://example.com/",
            "127.0.0.1",
            "127.0.0.1:1",
            "2000-01-01",
            "00:00:00",
            "2000-01-01T00:00:00",
            "2000-01-01T00:00:00Z",
            "00000000-0000-0000-0000-000000000000",
        ])
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        vec![1; self.pick(&[16, 0, 1, 4, 8, 12, 20, 32, 64])]
    }

    pub(super) fn len(&self) -> usize {
        self.pick(&[0, 1, 2, 3, 4, 16, 32])
    }
}
