//! Picks the updates that fit in one connection's budget, and writes its packets.
//!
//! Sending reads [`Shared`] state and changes one [`Connection`]. Neither leads to the world or the geometry, so it runs
//! no game code, and any number of workers could send at once.

use std::collections::BinaryHeap;
use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{ChangeTracker, SlotIndex, Slots};

use super::conditions::Conditions;
use super::connection::{CHAINED, Channels, Connection, Sent, Stage, urgency};
use super::encode::{BULK_BITS, Subject, UpdateCache};
use super::ids::Timestamp;
use crate::link::{Carried, PacketScratch, StreamId};
use crate::protocol::ChannelId;
use crate::protocol::message::Composer;
use crate::protocol::section::{self, MAX_UPDATE_BITS, Pick};
use crate::traffic::Meter;

/// About what an update takes besides its own bits.
const UPDATE_OVERHEAD_BITS: usize = 6;

/// All that sending reads, besides its connection.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    /// For classes and priorities. An actor's code cannot be run without its world.
    pub slots: &'a Slots,
    pub tracker: &'a ChangeTracker,
    pub conditions: &'a Conditions,
    pub meter: &'a Meter,
    pub now: Duration,
}

impl<'a> Shared<'a> {
    #[inline]
    pub fn subject(&self, slot: SlotIndex) -> Subject<'a> {
        Subject::new(self.slots, self.tracker, self.conditions, slot)
    }
}

const _: () = {
    const fn can_be_split<A: Sync, B: Send>() {}
    can_be_split::<Shared<'_>, (SendWorker, Connection)>();
};

/// The memory that one thread needs to send.
#[derive(Debug, Default)]
pub struct SendWorker {
    cache: UpdateCache,
    composer: Composer,
    packets: PacketScratch,
    candidates: Vec<ChannelId>,
    /// Urgencies, whose bits order as they do.
    by_urgency: Vec<(u32, ChannelId)>,
    /// In order of channel.
    picks: Vec<Pick>,
    /// Whether any is large, or is for a channel that is not plain.
    has_unusual: bool,
    /// The updates that need an opening or update that is not yet answered, each with the age of that.
    dependent: Vec<(Pick, u32)>,
}

impl SendWorker {
    pub fn cache(&mut self) -> &mut UpdateCache {
        &mut self.cache
    }

    /// Sends a connection what it has room for.
    pub fn send(&mut self, shared: &Shared<'_>, connection: &mut Connection, transmit: &mut dyn FnMut(&[u8])) -> Sent {
        let bits = connection.room_for_updates().map_or(0, |room| self.pick(shared, connection, room * 8));
        if shared.meter.is_on() {
            let picks = self.dependent.iter().map(|(pick, _)| pick).chain(&self.picks);
            picks.for_each(|pick| self.measure(shared, connection, pick));
        }
        let (cache, scratch) = (&self.cache, (&mut self.packets, &mut self.composer));
        let (mut packets, sent) = connection.write_packets(bits.div_ceil(8), shared.now, scratch, transmit);
        for (Pick { channel, version, entry, .. }, age) in self.dependent.drain(..) {
            packets.unreliable(self.composer.update(channel, cache.bits(entry), age));
            if cache.get(entry).bits() >= BULK_BITS {
                packets.carry([Carried { tag: channel.0 | CHAINED, version }].into_iter());
            }
        }
        section::write(&self.picks, move |entry| cache.get(entry), cache.arena(), &mut packets);
        self.picks.clear();
        packets.finish();
        sent
    }

    /// Picks all the pending updates if they fit, or else the most urgent. Returns their bits.
    #[inline]
    fn pick(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        connection.channels_mut().take_pending(&mut self.candidates);
        self.has_unusual = false;
        let all = (!connection.is_saturated()).then(|| self.pick_in_order(shared, connection, room));
        let mut bits = all.filter(|&bits| bits < room).unwrap_or_else(|| {
            self.picks
                .drain(..)
                .for_each(|pick| connection.channels_mut().set_sent_at(pick.channel, Timestamp(pick.sent_before)));
            self.pick_most_urgent(shared, connection, room)
        });
        self.candidates.clear();
        if self.has_unusual {
            let mut picks = mem::take(&mut self.picks);
            picks.retain(|&pick| self.commit(shared, connection, pick, &mut bits));
            self.picks = picks;
        }
        bits
    }

    /// Picks the updates of all the candidates, or of enough to use the room up.
    #[inline]
    fn pick_in_order(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        self.picks.extend(self.candidates.iter().map(|&channel| Pick { channel, ..Pick::default() }));
        let (mut done, mut bits, mut has_blanks) = (0, 0, false);
        while bits < room && done < self.picks.len() {
            let (count, taken) = pick_ready(&mut self.picks[done..], connection.channels_mut(), &self.cache);
            (done, bits) = (done + count, bits + taken + count * UPDATE_OVERHEAD_BITS);
            if let Some(&Pick { channel, .. }) = self.picks.get(done) {
                // No update has version zero.
                let (pick, taken) = self.encode_and_pick(shared, connection, channel).unwrap_or_default();
                (self.picks[done], has_blanks) = (pick, has_blanks || taken == 0);
                (done, bits) = (done + 1, bits + taken);
            }
        }
        self.picks.truncate(done);
        if has_blanks {
            self.picks.retain(|pick| pick.version != 0);
        }
        bits
    }

    fn pick_most_urgent(&mut self, shared: &Shared<'_>, connection: &mut Connection, room: usize) -> usize {
        let channels = connection.channels_mut();
        for &id in &self.candidates {
            if channels[id].is_opened() {
                let priority = shared.slots.net_priority(&shared.slots[channels[id].actor]);
                self.by_urgency.push((urgency(priority, channels.wait(id)).to_bits(), id));
            }
        }
        let (mut heap, mut bits) = (BinaryHeap::from(mem::take(&mut self.by_urgency)), 0);
        while bits < room
            && let Some((_, id)) = heap.pop()
        {
            if let Some((pick, taken)) = self.encode_and_pick(shared, connection, id) {
                self.picks.push(pick);
                bits += taken;
            }
        }
        self.picks.sort_unstable_by_key(|pick| pick.channel);
        self.by_urgency = heap.into_vec();
        self.by_urgency.drain(..).for_each(|(_, id)| connection.channels_mut().mark_pending(id));
        bits
    }

    /// Picks a channel's update if it has one that can go now, and returns that with its bits.
    fn encode_and_pick(
        &mut self,
        shared: &Shared<'_>,
        connection: &mut Connection,
        id: ChannelId,
    ) -> Option<(Pick, usize)> {
        let (channel, now) = (connection.channels()[id], connection.channels().now());
        let Some(entry) = self.encode(shared, connection, id) else {
            connection.channels_mut().postpone(id);
            return None;
        };
        let (update, channels) = (self.cache.get(entry), connection.channels_mut());
        channels.stop_waiting(id);
        let fits = update.bits() <= MAX_UPDATE_BITS;
        // The end of the chain makes it pending again.
        if update.bits() == 0 || !fits && self.cache.is_chained(entry) {
            return None;
        }
        self.has_unusual |= update.bits() >= BULK_BITS || !channels[id].is_plain();
        if fits {
            channels.set_sent_at(id, now);
        }
        let pick = Pick { channel: id, version: update.version, entry, sent_before: channel.sent_at.0 };
        // One that is too large goes in a stream, whose share pays for it.
        Some((pick, UPDATE_OVERHEAD_BITS + if fits { update.bits() } else { 0 }))
    }

    /// A channel's update, unless it has to wait for what is in a stream.
    #[inline]
    fn encode(&mut self, shared: &Shared<'_>, connection: &Connection, id: ChannelId) -> Option<u32> {
        let channels = connection.channels();
        let (channel, key) = (&channels[id], channels[id].key(channels.now()));
        let subject = || shared.subject(channel.actor);
        let entry = match channel.stage {
            _ if channel.shares_updates() => self.cache.shared(channel.actor, key, subject),
            Stage::Open => self.cache.absolute(subject(), key, channels.missed(id)),
            Stage::Unconfirmed if channel.stream == StreamId::MAIN => {
                let entry = self.cache.absolute(subject(), key, channels.missed(id));
                let bits = self.cache.get(entry).bits();
                let can_go = bits < BULK_BITS || bits <= MAX_UPDATE_BITS && connection.stream_for_update(id).is_some();
                return can_go.then_some(entry);
            }
            _ => return None,
        };
        let Some(bulk) = channels.newest_bulk(id) else { return Some(entry) };
        let chained = self.cache.shared(channel.actor, key.chained_to(bulk.version), subject);
        Some(if self.cache.get(chained).bits() + BULK_BITS <= self.cache.get(entry).bits() { chained } else { entry })
    }

    /// Notes what follows from a pick. Returns whether it goes among a packet's updates.
    fn commit(&mut self, shared: &Shared<'_>, connection: &mut Connection, pick: Pick, bits: &mut usize) -> bool {
        let (id, size, is_chained) =
            (pick.channel, self.cache.get(pick.entry).bits(), self.cache.is_chained(pick.entry));
        let channels = connection.channels_mut();
        if channels[id].stage == Stage::Unconfirmed && size < BULK_BITS {
            self.dependent.push((pick, channels.now().since(channels[id].acked_at)));
            channels.postpone(id);
            return false;
        }
        if channels[id].stage == Stage::Unconfirmed || size > MAX_UPDATE_BITS {
            *bits -= if size > MAX_UPDATE_BITS { 0 } else { size };
            self.send_in_stream(shared, connection, pick);
            return false;
        }
        if let Some(needed) = channels.newest_bulk(id).filter(|_| is_chained) {
            self.dependent.push((pick, channels.now().since(needed.sent_at)));
        }
        channels.on_sent(id, pick.version, size >= BULK_BITS, is_chained);
        !is_chained
    }

    /// Sends an update through a stream, or leaves it pending while those are full.
    #[cold]
    fn send_in_stream(&mut self, shared: &Shared<'_>, connection: &mut Connection, mut pick: Pick) {
        let (id, channels) = (pick.channel, connection.channels());
        let Some(stream) = connection.stream_for_update(id) else { return connection.channels_mut().mark_pending(id) };
        if !self.cache.get(pick.entry).is_absolute {
            pick.entry = self.cache.absolute(shared.subject(channels[id].actor), channels[id].key(channels.now()), &[]);
        }
        self.measure(shared, connection, &pick);
        connection.stream_update(id, stream, pick.version, self.cache.bits(pick.entry), &mut self.composer);
    }

    fn measure(&self, shared: &Shared<'_>, connection: &Connection, pick: &Pick) {
        let class = shared.slots[connection.channels()[pick.channel].actor].class;
        shared.meter.update(class, self.cache.bits(pick.entry), self.cache.get(pick.entry).is_absolute);
    }
}

/// Picks the leading candidates whose updates are ordinary and encoded already, as most are, each into its place in
/// `picks`. Returns how many, and their bits.
#[inline(never)]
fn pick_ready(picks: &mut [Pick], channels: &mut Channels, cache: &UpdateCache) -> (usize, usize) {
    let (count, now, mut bits, mut rest) = (picks.len(), channels.now(), 0, picks.iter_mut());
    while let Some(pick) = rest.next() {
        let (id, channel) = (pick.channel, &channels[pick.channel]);
        if channel.is_plain()
            && let Some((entry, update)) = cache.find(channel.actor, channel.key(now))
            && update.ordinary_bits > 0
        {
            let sent_before = channel.sent_at.0;
            channels.set_sent_at(id, now);
            *pick = Pick { channel: id, version: update.version, entry, sent_before };
            bits += usize::from(update.ordinary_bits);
        } else {
            return (count - rest.len() - 1, bits);
        }
    }
    (count, bits)
}
