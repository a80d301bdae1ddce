//! Finds the updates that need no more than copying, and says what an update takes of the budget.

use replicate_core::__private::engine::{prefetch, prefetch_whole};

use crate::protocol::Row;
use crate::protocol::section::MAX_UPDATE_BITS;
use crate::server::connection::{Channel, Channels};
use crate::server::encode::{Dating, Entry, Lookup, UpdateKey};

/// About what an update takes besides its own bits.
const UPDATE_OVERHEAD_BITS: usize = 6;

/// With more channels than this to send, a row is fetched whole.
const MANY: u32 = 24;

/// What an update of so many bits takes of the room. One that is too large goes in a stream, whose share pays for it.
pub fn cost(size: usize) -> usize {
    UPDATE_OVERHEAD_BITS + if size <= MAX_UPDATE_BITS { size } else { 0 }
}

/// A channel's update with its bits, if that is ordinary and encoded already, as most are.
#[inline(always)]
pub fn ready(channel: &Channel, dating: Dating, cache: Lookup<'_>) -> Option<(Entry, usize)> {
    let key = channel.is_plain().then_some(UpdateKey { conditions: channel.conditions, dating })?;
    let (entry, update) = cache.find(channel.actor, key)?;
    (update.ordinary_bits() > 0).then(|| (entry, update.ordinary_bits() + UPDATE_OVERHEAD_BITS))
}

/// The updates of a row that are [`ready`].
pub struct Found {
    missing: u64,
    bits: usize,
}

impl Found {
    /// Starts to fetch the channels of a row that has few. One that has many is fetched while the row before it is read.
    #[inline]
    pub fn prefetch(row: Row, channels: &Channels) {
        if row.mask.count_ones() <= MANY {
            row.channels().for_each(|id| prefetch(&channels[id]));
        }
    }

    /// Looks them up, and notes each in `entries`, by its place in the row.
    #[inline]
    pub fn in_row(row: Row, channels: &Channels, cache: Lookup<'_>, entries: &mut [Entry; Row::WIDTH]) -> Self {
        let (list, mut found, mut others) = (channels.of_row(row), Self { missing: 0, bits: 0 }, row);
        if row.mask.count_ones() > MANY {
            list.chunks(Row::WIDTH).nth(1).into_iter().for_each(prefetch_whole);
        }
        for (part, dating) in channels.in_step(row).into_iter().filter(|(part, _)| part.mask != 0) {
            found.add(part, list, move |_, _| dating, cache, entries);
            others.mask ^= part.mask;
        }
        if others.mask != 0 {
            found.add(others, list, channels.datings(row), cache, entries);
        }
        found
    }

    /// The channels that have none, and the bits of the others' updates.
    #[inline]
    pub fn into_parts(self) -> (u64, usize) {
        (self.missing, self.bits)
    }

    /// The loop that a fight spends its time in. It is apart so that it has the registers to itself.
    #[inline(never)]
    fn add(
        &mut self,
        row: Row,
        channels: &[Channel],
        dating: impl Fn(usize, &Channel) -> Dating,
        cache: Lookup<'_>,
        entries: &mut [Entry; Row::WIDTH],
    ) {
        let mut bits = 0;
        for place in row.places() {
            let channel = &channels[place];
            if let Some((entry, size)) = ready(channel, dating(place, channel), cache) {
                (entries[place], bits) = (entry, bits + size);
            } else {
                std::hint::cold_path();
                self.missing |= 1 << place;
            }
        }
        self.bits += bits;
    }
}
