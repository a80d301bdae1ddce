//! Encodes each update once for all the connections that share its baseline and conditions.

use std::mem;
use std::ops::Range;

use replicate_core::__private::engine::{BitBuf, BitReader, SlotIndex};

use super::encoder::{UpdateEncoder, Written};
use super::key::UpdateKey;
use super::subject::{MissedChanges, Subject};
use crate::protocol::section::Encoded;

/// The size from which an update is not worth repeating while it is on its way.
pub const BULK_BITS: usize = 64 * 8;

/// An update's place in a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry(u32);

impl Entry {
    pub const NONE: Self = Self(u32::MAX);
}

/// All that most connections read of an update.
#[derive(Debug)]
#[repr(align(32))]
struct Summary {
    slot: SlotIndex,
    key: UpdateKey,
    encoded: Encoded,
}

impl Summary {
    #[inline]
    fn is_for(&self, slot: SlotIndex, key: UpdateKey) -> bool {
        self.slot == slot && self.key == key
    }
}

/// The updates of one flush. None goes stale, since nothing writes to an actor between its diff and the flush's end.
#[derive(Debug, Default)]
pub struct UpdateCache {
    encoder: UpdateEncoder,
    arena: BitBuf,
    /// These three are by entry.
    summaries: Vec<Summary>,
    ranges: Vec<Range<usize>>,
    next_in_bucket: Vec<Entry>,
    /// By bucket: the first of its shared entries.
    heads: Vec<Entry>,
}

/// A cache's tables, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    cache: &'a UpdateCache,
    summaries: &'a [Summary],
    heads: &'a [Entry],
}

impl<'a> Lookup<'a> {
    #[inline]
    pub fn encoded(self, entry: Entry) -> &'a Encoded {
        &self.summaries[entry.0 as usize].encoded
    }

    /// An update's mask and values.
    #[inline]
    pub fn bits(self, entry: Entry) -> BitReader<'a> {
        self.cache.arena.slice(self.cache.ranges[entry.0 as usize].clone())
    }

    #[inline(always)]
    pub fn find(self, slot: SlotIndex, key: UpdateKey) -> Option<(Entry, &'a Encoded)> {
        let entry = *self.heads.get(bucket(slot, key, self.heads.len()))?;
        let summary = self.summaries.get(entry.0 as usize)?;
        if summary.is_for(slot, key) {
            Some((entry, &summary.encoded))
        } else {
            self.cache.find_after(entry, slot, key)
        }
    }
}

/// Neighbouring slots with baselines of one age, which is the usual case, have neighbouring buckets.
#[inline]
fn bucket(slot: SlotIndex, key: UpdateKey, buckets: usize) -> usize {
    (slot.as_usize() + key.dating.scrambled()) & buckets.wrapping_sub(1)
}

impl UpdateCache {
    /// Readies it for a flush of a world with so many slots.
    pub fn reset(&mut self, slots: usize) {
        while let Some(Summary { slot, key, .. }) = self.summaries.pop() {
            let bucket = bucket(slot, key, self.heads.len());
            self.heads[bucket] = Entry::NONE;
        }
        self.heads.resize((32 * slots).clamp(1, 1 << 15).max(slots).next_power_of_two(), Entry::NONE);
        self.ranges.clear();
        self.next_in_bucket.clear();
        self.arena.clear();
    }

    #[inline]
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { cache: self, summaries: &self.summaries, heads: &self.heads }
    }

    #[cold]
    #[inline(never)]
    fn find_after(&self, mut entry: Entry, slot: SlotIndex, key: UpdateKey) -> Option<(Entry, &Encoded)> {
        loop {
            entry = self.next_in_bucket[entry.0 as usize];
            let summary = self.summaries.get(entry.0 as usize)?;
            if summary.is_for(slot, key) {
                return Some((entry, &summary.encoded));
            }
        }
    }

    pub fn size(&self, entry: Entry) -> usize {
        self.ranges[entry.0 as usize].len()
    }

    pub fn is_chained(&self, entry: Entry) -> bool {
        self.summaries[entry.0 as usize].key.dating.is_chained()
    }

    /// Finds or encodes an update for sharing. It has no bits if nothing that may be sent has changed.
    #[inline]
    pub fn shared<'a>(&mut self, slot: SlotIndex, key: UpdateKey, subject: impl FnOnce() -> Subject<'a>) -> Entry {
        self.lookup().find(slot, key).map(|(entry, _)| entry).unwrap_or_else(|| self.encode(slot, key, subject()))
    }

    fn encode(&mut self, slot: SlotIndex, key: UpdateKey, subject: Subject<'_>) -> Entry {
        let commonest = key.commonest(subject);
        if commonest != key {
            let Entry(same) = self.shared(slot, commonest, || subject);
            return self.share(Summary { key, ..self.summaries[same as usize] }, self.ranges[same as usize].clone());
        }
        let start = self.arena.len();
        let written = self.encoder.changes(subject, key, &mut self.arena);
        self.share(Summary { slot, key, encoded: self.summarise(start, written) }, start..self.arena.len())
    }

    /// Encodes an absolute update for one connection.
    pub fn absolute(&mut self, subject: Subject<'_>, key: UpdateKey, missed: &[MissedChanges]) -> Entry {
        let start = self.arena.len();
        let written = self.encoder.absolute(subject, key, missed, &mut self.arena);
        let summary = Summary { slot: SlotIndex::default(), key, encoded: self.summarise(start, written) };
        self.push(summary, start..self.arena.len(), Entry::NONE)
    }

    #[inline]
    fn summarise(&self, start: usize, Written { baseline, mask_bits }: Written) -> Encoded {
        Encoded::new(baseline, mask_bits, self.arena.slice(start..self.arena.len()), BULK_BITS)
    }

    #[inline]
    fn share(&mut self, summary: Summary, range: Range<usize>) -> Entry {
        // The first that was asked for stays in front, since it is likeliest to be the one that most connections want.
        let (entry, bucket) = (Entry(self.summaries.len() as u32), bucket(summary.slot, summary.key, self.heads.len()));
        let head = &mut self.heads[bucket];
        let next = mem::replace(self.next_in_bucket.get_mut(head.0 as usize).unwrap_or(head), entry);
        self.push(summary, range, next)
    }

    #[inline]
    fn push(&mut self, summary: Summary, range: Range<usize>, next: Entry) -> Entry {
        self.summaries.push(summary);
        self.ranges.push(range);
        self.next_in_bucket.push(next);
        Entry(self.summaries.len() as u32 - 1)
    }
}
