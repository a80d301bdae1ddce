//! Picks the updates that fit in one connection's budget.

use replicate_core::__private::engine::{BitReader, prefetch};

use super::ranking::Ranking;
use super::ready::{Found, cost, ready};
use super::shared::Shared;
use crate::link::StreamId;
use crate::protocol::section::{Encoded, MAX_UPDATE_BITS, Updates};
use crate::protocol::{ChannelId, Row};
use crate::server::connection::{Channels, Connection, Rank, Stage};
use crate::server::encode::{BULK_BITS, Dating, Entry, Lookup, UpdateCache, UpdateKey};

/// What becomes of one row's pending channels. Those that have nothing to send drop out.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub pending: Row,
    pub picked: u64,
    /// Those whose update is large, or whose channel is not plain.
    pub unusual: u64,
}

#[derive(Debug, Default)]
pub struct Picker {
    cache: UpdateCache,
    ranking: Ranking,
    choices: Vec<Choice>,
    /// The channels of a flush in which few of each row have news.
    scattered: Vec<ChannelId>,
    /// The rows that are about to be picked, each with its place among the choices.
    wanted: Vec<(usize, Row)>,
    /// By channel: the update that it has been picked for.
    entries: Vec<Entry>,
}

impl Picker {
    /// Readies it for a flush of a world with so many slots.
    pub fn reset(&mut self, slots: usize) {
        self.cache.reset(slots);
        self.ranking.reset();
    }

    pub fn cache(&mut self) -> &mut UpdateCache {
        &mut self.cache
    }

    #[inline]
    pub fn updates(&self) -> Picked<'_> {
        Picked { cache: self.cache.lookup(), entries: &self.entries }
    }

    pub fn is_absolute(&self, id: ChannelId) -> bool {
        self.cache.lookup().encoded(self.entry(id)).is_absolute()
    }

    pub fn is_chained(&self, id: ChannelId) -> bool {
        self.cache.is_chained(self.entry(id))
    }

    /// Replaces a channel's update by one that needs no baseline.
    pub fn make_absolute(&mut self, shared: &Shared<'_>, channels: &Channels, id: ChannelId) {
        if !self.is_absolute(id) {
            self.entries[id.index()] = self.cache.absolute(shared.subject(channels[id].actor), channels.key(id), &[]);
        }
    }

    #[inline]
    fn entry(&self, id: ChannelId) -> Entry {
        self.entries[id.index()]
    }

    /// In order of row.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    /// Picks all the pending updates if they fit, or else the most urgent. Returns their bits.
    #[inline]
    pub fn pick(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        self.choices.clear();
        connection.channels_mut().take_pending(|pending| self.choices.push(Choice { pending, picked: 0, unusual: 0 }));
        let end = self.choices.last().map_or(0, |last| (last.pending.index as usize + 1) * Row::WIDTH);
        self.entries.resize(self.entries.len().max(end), Entry::NONE);
        let all = (!connection.is_saturated()).then(|| {
            let bits = self.pick_scattered(shared, connection, room);
            bits + self.pick_reaching(shared, connection, 0, room.saturating_sub(bits))
        });
        all.filter(|&bits| bits < room).unwrap_or_else(|| self.pick_most_urgent(shared, connection, room))
    }

    /// Picks from the rows that have few pending channels, as one list: row by row, they would cost twice as much.
    fn pick_scattered(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        self.scattered.clear();
        for choice in self.choices.iter_mut().filter(|choice| choice.pending.is_sparse()) {
            choice.pending.list_in(&mut self.scattered);
            choice.picked = choice.pending.mask;
        }
        self.scattered.iter().for_each(|&id| prefetch(&connection.channels()[id]));
        let mut bits = 0;
        for place in 0..self.scattered.len() {
            let (id, channels) = (self.scattered[place], connection.channels());
            if bits >= room {
                break;
            } else if let Some((entry, size)) = ready(&channels[id], channels.key(id).dating, self.cache.lookup()) {
                (self.entries[id.index()], bits) = (entry, bits + size);
            } else {
                let place = self.choices.partition_point(|choice| choice.pending.index < id.row().index);
                bits += self.encode(shared, connection, place, id);
            }
        }
        bits
    }

    /// Takes at once all that are above the last flush's bar, and then moves it until they just use the room up. So a channel
    /// that cannot fit has nothing encoded for it, and nothing is sorted.
    fn pick_most_urgent(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        let last_bar = self.ranking.rank(shared, connection, self.choices.iter().map(|choice| choice.pending));
        self.choices.iter_mut().for_each(|choice| choice.picked = 0);
        let (mut bar, mut rise) = (last_bar.saturating_add(1), 1);
        let mut bits = self.pick_reaching(shared, connection, bar, room);
        while bits >= room && bar < Rank::MAX {
            (bar, rise) = (bar.saturating_add(rise), rise.saturating_mul(2));
            bits -= self.put_back_below(bar);
            bits += self.pick_reaching(shared, connection, bar, room.saturating_sub(bits));
        }
        while bits < room && self.choices.iter().any(|choice| choice.picked != choice.pending.mask) {
            bar = self.ranking.next_below(bar);
            bits += self.pick_reaching(shared, connection, bar, room - bits);
        }
        connection.channels_mut().backlog().0.set_bar(bar);
        bits
    }

    /// Returns the bits that this frees.
    fn put_back_below(&mut self, bar: Rank) -> usize {
        let mut bits = 0;
        for (place, choice) in self.choices.iter_mut().enumerate() {
            let below = choice.pending.with(choice.picked & !self.ranking.reaching(place, bar));
            bits += below.channels().map(|id| cost(self.cache.size(self.entries[id.index()]))).sum::<usize>();
            choice.picked ^= below.mask;
        }
        bits
    }

    /// Picks more, among those that have this rank or a higher one, until the room is used up. Returns their bits.
    fn pick_reaching(&mut self, shared: &Shared<'_>, connection: &mut Connection, bar: Rank, room: usize) -> usize {
        self.wanted.clear();
        for (place, &Choice { pending, picked, .. }) in self.choices.iter().enumerate() {
            let wanted =
                pending.with(pending.mask & !picked & if bar == 0 { !0 } else { self.ranking.reaching(place, bar) });
            if wanted.mask != 0 {
                Found::prefetch(wanted, connection.channels());
                self.wanted.push((place, wanted));
            }
        }
        let mut bits = 0;
        for turn in 0..self.wanted.len() {
            let (place, wanted) = self.wanted[turn];
            if bits >= room {
                break;
            }
            let entries = &mut self.entries.as_chunks_mut().0[wanted.index as usize];
            let (missing, mut taken) =
                Found::in_row(wanted, connection.channels(), self.cache.lookup(), entries).into_parts();
            self.choices[place].picked |= wanted.mask;
            for id in wanted.with(missing).channels() {
                taken += self.encode(shared, connection, place, id);
            }
            if bits + taken < room {
                bits += taken;
                continue;
            }
            for id in wanted.with(wanted.mask & self.choices[place].picked).channels() {
                if bits < room {
                    bits += cost(self.cache.size(self.entry(id)));
                } else {
                    self.choices[place].picked ^= id.row().mask;
                }
            }
        }
        bits
    }

    /// Finds the update of a channel that has been picked, and returns its cost. With none that can go now, the channel drops out.
    fn encode(&mut self, shared: &Shared<'_>, connection: &mut Connection, place: usize, id: ChannelId) -> usize {
        let (entry, channels, bit) = (self.update_of(shared, connection, id), connection.channels_mut(), id.row().mask);
        let (size, choice) = (entry.map_or(0, |entry| self.cache.size(entry)), &mut self.choices[place]);
        // The end of a chain makes its channel pending again.
        let Some(entry) = entry.filter(|&entry| size > 0 && (size <= MAX_UPDATE_BITS || !self.cache.is_chained(entry)))
        else {
            if entry.is_some() {
                channels.stop_waiting(id.row())
            } else {
                channels.postpone(id)
            }
            (choice.pending.mask, choice.picked) = (choice.pending.mask ^ bit, choice.picked ^ bit);
            return 0;
        };
        self.entries[id.index()] = entry;
        if size >= BULK_BITS || !channels[id].is_plain() {
            choice.unusual |= bit;
        }
        cost(size)
    }

    /// A channel's update, unless it has to wait for what is in a stream.
    #[inline]
    fn update_of(&mut self, shared: &Shared<'_>, connection: &Connection, id: ChannelId) -> Option<Entry> {
        let channels = connection.channels();
        let (channel, key) = (&channels[id], channels.key(id));
        let subject = || shared.subject(channel.actor);
        let entry = match channel.stage {
            _ if channel.shares_updates() => self.cache.shared(channel.actor, key, subject),
            Stage::Open => self.cache.absolute(subject(), key, channels.missed(id)),
            Stage::Unconfirmed if channel.stream == StreamId::MAIN => {
                let entry = self.cache.absolute(subject(), key, channels.missed(id));
                let bits = self.cache.size(entry);
                let can_go = bits < BULK_BITS || bits <= MAX_UPDATE_BITS && connection.stream_for_update(id).is_some();
                return can_go.then_some(entry);
            }
            _ => return None,
        };
        let Some(bulk) = channels.newest_bulk(id) else { return Some(entry) };
        let dating = Dating::chained(channels.now().since(bulk));
        let chained = self.cache.shared(channel.actor, UpdateKey { dating, ..key }, subject);
        Some(if self.cache.size(chained) + BULK_BITS <= self.cache.size(entry) { chained } else { entry })
    }
}

/// The updates that have been picked.
#[derive(Clone, Copy)]
pub struct Picked<'a> {
    cache: Lookup<'a>,
    entries: &'a [Entry],
}

impl<'a> Updates<'a> for Picked<'a> {
    #[inline]
    fn encoded(self, channel: ChannelId) -> &'a Encoded {
        self.cache.encoded(self.entries[channel.index()])
    }

    #[inline]
    fn bits(self, channel: ChannelId) -> BitReader<'a> {
        self.cache.bits(self.entries[channel.index()])
    }
}
