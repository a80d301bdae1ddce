//! Picks the updates that fit in one connection's budget.

use replicate_core::__private::engine::BitReader;

use super::ranking::Ranking;
use super::shared::Shared;
use crate::link::StreamId;
use crate::protocol::section::{Encoded, MAX_UPDATE_BITS, Updates};
use crate::protocol::{ChannelId, Row};
use crate::server::connection::{Channels, Connection, Rank, Stage};
use crate::server::encode::{BULK_BITS, Dating, Entry, UpdateCache, UpdateKey};

/// About what an update takes besides its own bits.
const UPDATE_OVERHEAD_BITS: usize = 6;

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

    pub fn is_chained(&self, id: ChannelId) -> bool {
        self.cache.is_chained(self.entry(id))
    }

    /// Replaces a channel's update by one that needs no baseline.
    pub fn make_absolute(&mut self, shared: &Shared<'_>, channels: &Channels, id: ChannelId) {
        if !self.encoded(id).is_absolute() {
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
        let end = self.choices.last().map_or(0, |last| last.pending.end() as usize);
        self.entries.resize(self.entries.len().max(end), Entry::NONE);
        let all = (!connection.is_saturated()).then(|| self.pick_reaching(shared, connection, 0, room));
        all.filter(|&bits| bits < room).unwrap_or_else(|| self.pick_most_urgent(shared, connection, room))
    }

    /// Takes at once all that are well above the last flush's bar, and then lowers it until the room is used up. So a channel
    /// that cannot fit has nothing encoded for it, and nothing is sorted.
    fn pick_most_urgent(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        self.ranking.rank(shared.slots, connection, self.choices.iter().map(|choice| choice.pending));
        let (mut bar, mut rise) = (connection.weights().0.bar(), 2);
        let mut bits = loop {
            self.choices.iter_mut().for_each(|choice| choice.picked = 0);
            (bar, rise) = (bar.saturating_add(rise), rise.saturating_mul(2));
            match self.pick_reaching(shared, connection, bar, room) {
                bits if bits < room || bar == Rank::MAX => break bits,
                _ => {}
            }
        };
        while bits < room && self.choices.iter().any(|choice| choice.picked != choice.pending.mask) {
            bar = self.ranking.next_below(bar);
            bits += self.pick_reaching(shared, connection, bar, room - bits);
        }
        connection.weights().0.set_bar(bar);
        bits
    }

    /// Picks more, among those that have this rank or a higher one, until the room is used up. Returns their bits.
    fn pick_reaching(&mut self, shared: &Shared<'_>, connection: &mut Connection, bar: Rank, room: usize) -> usize {
        let mut bits = 0;
        for place in 0..self.choices.len() {
            let Choice { pending, picked, .. } = self.choices[place];
            let wanted =
                pending.with(pending.mask & !picked & if bar == 0 { !0 } else { self.ranking.reaching(place, bar) });
            if bits >= room {
                break;
            } else if wanted.mask == 0 {
                continue;
            }
            let channels = connection.channels();
            let (in_step, dating) = channels.in_step(wanted);
            let others = wanted.with(wanted.mask ^ in_step.mask);
            let mut ready = self.pick_ready(channels, others, |id| channels.key(id).dating, &mut bits, room);
            if in_step.mask != 0 {
                ready |= self.pick_in_step(channels, in_step, dating, &mut bits, room);
            }
            self.choices[place].picked |= ready;
            for id in wanted.with(wanted.mask ^ ready).channels() {
                if bits < room {
                    bits += self.encode_and_pick(shared, connection, place, id);
                }
            }
        }
        bits
    }

    /// Picks those of a row whose updates are ordinary and encoded already, as most are, and adds up their `bits`.
    #[inline(always)]
    fn pick_ready(
        &mut self,
        channels: &Channels,
        row: Row,
        dating: impl Fn(ChannelId) -> Dating,
        bits: &mut usize,
        room: usize,
    ) -> u64 {
        let (mut ready, mut left, mut taken, cache, entries) =
            (row.mask, row, *bits, &self.cache, &mut self.entries[..]);

        while left.mask != 0 && taken < room {
            let (id, rest) = (left.first(), left.mask & (left.mask - 1));
            let channel = &channels[id];
            if channel.is_plain()
                && let Some((entry, update)) =
                    cache.find(channel.actor, UpdateKey { conditions: channel.conditions, dating: dating(id) })
                && update.ordinary_bits() > 0
            {
                entries[id.index()] = entry;
                taken += update.ordinary_bits() + UPDATE_OVERHEAD_BITS;
            } else {
                ready ^= left.mask ^ rest;
            }
            left.mask = rest;
        }
        *bits = taken;
        ready ^ left.mask
    }

    /// The loop that a fight spends its time in, apart so that it has the registers to itself.
    #[inline(never)]
    fn pick_in_step(&mut self, channels: &Channels, row: Row, dating: Dating, bits: &mut usize, room: usize) -> u64 {
        self.pick_ready(channels, row, |_| dating, bits, room)
    }

    /// Picks a channel's update if it has one that can go now, and returns its bits.
    fn encode_and_pick(
        &mut self,
        shared: &Shared<'_>,
        connection: &mut Connection,
        place: usize,
        id: ChannelId,
    ) -> usize {
        let (entry, channels, bit) = (self.encode(shared, connection, id), connection.channels_mut(), id.row().mask);
        let (size, choice) = (entry.map_or(0, |entry| self.cache.size(entry)), &mut self.choices[place]);
        // The end of a chain makes its channel pending again.
        let Some(entry) = entry.filter(|&entry| size > 0 && (size <= MAX_UPDATE_BITS || !self.cache.is_chained(entry)))
        else {
            if entry.is_some() {
                channels.stop_waiting(id.row())
            } else {
                channels.postpone(id)
            }
            choice.pending.mask ^= bit;
            return 0;
        };
        (self.entries[id.index()], choice.picked) = (entry, choice.picked | bit);
        if size >= BULK_BITS || !channels[id].is_plain() {
            choice.unusual |= bit;
        }
        // One that is too large goes in a stream, whose share pays for it.
        UPDATE_OVERHEAD_BITS + if size <= MAX_UPDATE_BITS { size } else { 0 }
    }

    /// A channel's update, unless it has to wait for what is in a stream.
    #[inline]
    fn encode(&mut self, shared: &Shared<'_>, connection: &Connection, id: ChannelId) -> Option<Entry> {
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

impl Updates for Picker {
    #[inline]
    fn encoded(&self, channel: ChannelId) -> &Encoded {
        self.cache.encoded(self.entry(channel))
    }

    #[inline]
    fn bits(&self, channel: ChannelId) -> BitReader<'_> {
        self.cache.bits(self.entry(channel))
    }
}
