//! Where the code that sends and receives reports its traffic.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use replicate_core::__private::engine::{BitReader, Class};

#[cfg(feature = "inspector")]
use super::ledger::Ledger;
use super::report::Traffic;
#[cfg(feature = "metrics")]
use super::tally::Growth;
use super::tally::Tally;
use crate::transport::PeerId;

/// While it is off, each method is one branch.
#[derive(Debug, Default)]
pub struct Meter(Option<Box<Mutex<Books>>>);

/// The game and the inspector each take what is counted on a schedule of their own.
#[derive(Debug, Default)]
struct Books {
    tally: Option<Tally>,
    #[cfg(feature = "inspector")]
    ledger: Option<Ledger>,
}

impl Books {
    fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        let tallies = self.tally.iter_mut();
        #[cfg(feature = "inspector")]
        let tallies = tallies.chain(self.ledger.as_mut().map(Ledger::current));
        tallies
    }
}

impl Meter {
    /// Turning it off forgets the game's tally.
    pub fn switch(&mut self, on: bool) {
        let mut is_needed = false;
        self.0.get_or_insert_default();
        self.open(|books| {
            books.tally = on.then(|| books.tally.take().unwrap_or_default());
            is_needed = books.tallies().next().is_some();
        });
        self.0.take_if(|_| !is_needed);
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    fn open(&self, write: impl FnOnce(&mut Books)) {
        #[cold]
        #[inline(never)]
        fn locked(books: &Mutex<Books>, write: impl FnOnce(&mut Books)) {
            write(&mut books.lock().unwrap_or_else(PoisonError::into_inner));
        }
        if let Some(books) = &self.0 {
            locked(books, write);
        }
    }

    #[inline]
    fn count(&self, add: impl Fn(&mut Tally)) {
        self.open(|books| books.tallies().for_each(add));
    }

    /// Says whose traffic follows.
    #[inline]
    pub fn charge(&self, _peer: Option<PeerId>) {
        #[cfg(feature = "inspector")]
        self.open(|books| books.ledger.iter_mut().for_each(|ledger| ledger.charge(_peer)));
    }

    #[inline]
    pub fn time(&self, dt: Duration) {
        self.count(|tally| tally.totals().duration = tally.totals().duration.saturating_add(dt));
    }

    #[inline]
    pub fn sent(&self, packet: &[u8]) {
        self.count(|tally| tally.totals().bytes_sent += packet.len() as u64);
    }

    #[inline]
    pub fn received(&self, packet: &[u8]) {
        self.count(|tally| tally.totals().bytes_received += packet.len() as u64);
    }

    #[inline]
    pub fn opening(&self, class: &Class) {
        self.count(|tally| tally.opening(class));
    }

    #[inline]
    pub fn call(&self, class: &Class, index: usize, argument_bits: usize) {
        self.count(|tally| tally.call(class, index, argument_bits));
    }

    /// Counts the answer to a call.
    #[inline]
    pub fn reply(&self, class: &Class, index: usize, bits: usize) {
        self.count(|tally| tally.call(class, class.calls.len() + index, bits));
    }

    /// Counts an update, from its mask on.
    #[inline]
    pub fn update(&self, class: &Class, input: BitReader<'_>, is_absolute: bool) {
        self.count(|tally| tally.update(class, input, is_absolute));
    }

    /// Counts the values of an update whose mask a client has read, and moves `input` past them if it is on.
    #[inline]
    pub fn values(&self, class: &Class, mask: &[usize], input: &mut BitReader<'_>, is_absolute: bool) {
        self.open(|books| books.tally.iter_mut().for_each(|tally| tally.values(class, mask, input, is_absolute)));
    }

    /// Takes the game's tally, and starts another.
    pub fn take(&self) -> Traffic {
        let mut traffic = None;
        self.open(|books| traffic = books.tally.as_mut().map(Tally::take));
        traffic.unwrap_or_default()
    }

    /// Takes what each class has gained since the last call. This and [`take`](Self::take) do not disturb each other.
    #[cfg(feature = "metrics")]
    pub fn take_growth(&self, mut each: impl FnMut(&'static str, Growth)) {
        self.open(|books| books.tally.iter_mut().for_each(|tally| tally.take_growth(&mut each)));
    }

    /// Starts a new ledger, and gives the last.
    #[cfg(feature = "inspector")]
    pub fn turn_ledger(&mut self) -> Ledger {
        let mut last = None;
        self.0.get_or_insert_default();
        self.open(|books| last = books.ledger.replace(Ledger::default()));
        last.unwrap_or_default()
    }
}
