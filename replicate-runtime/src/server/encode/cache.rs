//! Encodes each update once for all the connections that share its baseline and conditions.

use std::mem;

use replicate_core::__private::engine::{BitBuf, BitReader, SlotIndex};

use super::encoder::{BULK_BITS, UpdateEncoder, UpdateKey};
use super::subject::{MissedChanges, Subject};
use crate::protocol::section::Encoded;

const NONE: u32 = u32::MAX;

#[derive(Debug)]
struct Entry {
    key: UpdateKey,
    /// The actor's next entry.
    next: u32,
    encoded: Encoded,
}

/// The updates of one flush. None goes stale, since nothing writes to an actor between its diff and the flush's end.
#[derive(Debug, Default)]
pub struct UpdateCache {
    encoder: UpdateEncoder,
    arena: BitBuf,
    entries: Vec<Entry>,
    /// By slot: the first of its shared entries.
    heads: Vec<u32>,
    cached_slots: Vec<SlotIndex>,
}

impl UpdateCache {
    /// Readies it for a flush of a world with so many slots.
    pub fn reset(&mut self, slots: usize) {
        self.cached_slots.drain(..).for_each(|slot| self.heads[slot.as_usize()] = NONE);
        self.heads.resize(slots, NONE);
        self.entries.clear();
        self.arena.clear();
    }

    #[inline]
    pub fn get(&self, entry: u32) -> &Encoded {
        &self.entries[entry as usize].encoded
    }

    /// The buffer that every update is in.
    #[inline]
    pub fn arena(&self) -> &BitBuf {
        &self.arena
    }

    /// An update's mask and values.
    pub fn bits(&self, entry: u32) -> BitReader<'_> {
        self.arena.slice(self.get(entry).mask.start..self.get(entry).end)
    }

    pub fn is_chained(&self, entry: u32) -> bool {
        self.entries[entry as usize].key.is_chained()
    }

    #[inline]
    pub fn find(&self, slot: SlotIndex, key: UpdateKey) -> Option<(u32, &Encoded)> {
        let mut index = self.heads[slot.as_usize()];
        while let Some(entry) = self.entries.get(index as usize) {
            if entry.key == key {
                return Some((index, &entry.encoded));
            }
            index = entry.next;
        }
        None
    }

    /// Finds or encodes an update for sharing. It has no bits if nothing that may be sent has changed.
    #[inline]
    pub fn shared<'a>(&mut self, slot: SlotIndex, key: UpdateKey, subject: impl FnOnce() -> Subject<'a>) -> u32 {
        self.find(slot, key).map(|(entry, _)| entry).unwrap_or_else(|| self.encode(slot, key, subject()))
    }

    fn encode(&mut self, slot: SlotIndex, key: UpdateKey, subject: Subject<'_>) -> u32 {
        let mut encoded = self.encoder.changes(subject, key, &mut self.arena);
        if encoded.bits() >= BULK_BITS {
            encoded.ordinary_bits = 0;
        }
        // The first that was asked for stays in front, since it is likeliest to be the one that most connections want.
        let (entry, head) = (self.entries.len() as u32, &mut self.heads[slot.as_usize()]);
        if *head == NONE {
            self.cached_slots.push(slot);
        }
        let next = mem::replace(self.entries.get_mut(*head as usize).map_or(head, |first| &mut first.next), entry);
        self.entries.push(Entry { key, next, encoded });
        entry
    }

    /// Encodes an absolute update for one connection.
    pub fn absolute(&mut self, subject: Subject<'_>, key: UpdateKey, missed: &[MissedChanges]) -> u32 {
        let encoded = self.encoder.absolute(subject, key, missed, &mut self.arena);
        self.entries.push(Entry { key, next: NONE, encoded });
        self.entries.len() as u32 - 1
    }
}
