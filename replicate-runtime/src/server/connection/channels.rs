//! One connection's channels, and what each has yet to send.
//!
//! Lost state is not resent. Every update carries all that changed after the acknowledged version, so it brings the
//! client to one state that the server held, whichever updates before it arrived.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;
use std::ops::Index;

use replicate_core::__private::engine::{SlotIndex, prefetch, prefetch_item};
use rustc_hash::FxHashMap;

use super::bulk::{BulkChain, BulkUpdate};
use super::channel::{Channel, ChannelFlags, Stage};
use super::waiting::WaitingLine;
use crate::link::{Carried, DeliveryStatus, Link, LinkTime, StreamId};
use crate::protocol::ChannelId;
use crate::server::bit_set::BitSet;
use crate::server::conditions::{CONCEALED, ConditionSet, FIRST_OF_CLASS, OWNER};
use crate::server::encode::{MissedChanges, Subject};
use crate::server::ids::Timestamp;

/// Timestamps are pulled forward to this age once in so long, so that they can always be compared.
const MAX_AGE: u32 = 1 << 29;
/// Set in the tag of a [`Carried`] update that needs the one before it in a [`BulkChain`].
pub const CHAINED: u32 = 1 << 31;

#[derive(Debug, Default)]
struct CatchUp {
    missed: Vec<MissedChanges>,
    /// When an update first carried all that is owed.
    sent_at: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Channels {
    list: Vec<Channel>,
    /// Lowest first, which keeps ids dense and so cheap to send.
    free: BinaryHeap<Reverse<ChannelId>>,
    /// Those with something to send.
    pending: BitSet,
    waiting: WaitingLine,
    catch_ups: FxHashMap<ChannelId, CatchUp>,
    chains: FxHashMap<ChannelId, BulkChain>,
    /// For each stream, the ends of its messages and their channels.
    in_streams: [VecDeque<(u64, ChannelId)>; StreamId::COUNT],
    messages_in_streams: usize,
    /// Of the flush under way, or else the last.
    time: LinkTime,
}

impl Channels {
    pub fn len(&self) -> usize {
        self.list.len() - self.free.len()
    }

    /// Those that have an actor.
    pub fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.list.iter().filter(|channel| channel.stage == Stage::Waiting || channel.is_opened())
    }

    #[inline]
    pub fn time(&self) -> LinkTime {
        self.time
    }

    #[inline]
    pub fn now(&self) -> Timestamp {
        self.time.into()
    }

    #[inline]
    pub fn set_time(&mut self, time: LinkTime) {
        if time.0 / u64::from(MAX_AGE) != mem::replace(&mut self.time, time).0 / u64::from(MAX_AGE) {
            for stamp in self.list.iter_mut().flat_map(|channel| [&mut channel.acked_at, &mut channel.sent_at]) {
                *stamp = stamp.at_most(MAX_AGE, time.into());
            }
        }
    }

    /// Starts to bring into the cache what is touched first in a tick.
    #[inline]
    pub fn prefetch(&self) {
        self.pending.prefetch();
        self.list.first().into_iter().for_each(prefetch);
    }

    /// A waiting channel for an actor, unless there are `max` already.
    pub fn allocate(&mut self, actor: SlotIndex, max: u32) -> Option<ChannelId> {
        let now = self.now();
        let channel = Channel {
            actor,
            acked_version: 0,
            acked_at: now,
            sent_at: now,
            waiting_since: now,
            conditions: ConditionSet::default(),
            stage: Stage::Waiting,
            stream: StreamId::MAIN,
            unacked_messages: 0,
            flags: ChannelFlags::empty(),
        };
        if let Some(Reverse(id)) = self.free.pop() {
            self.list[id.index()] = channel;
            return Some(id);
        }
        let id = Some(ChannelId(self.list.len() as u32)).filter(|id| id.0 < max)?;
        // Doubling would waste a third of a server's memory on average, and this is most of it.
        if self.list.len() == self.list.capacity() {
            self.list.reserve_exact(self.list.len() / 8 + 16);
        }
        self.list.push(channel);
        Some(id)
    }

    /// Forgets a channel's actor. Its id is free as soon as nothing about it is in a stream.
    pub fn retire(&mut self, id: ChannelId) {
        self.end_chain(id);
        self.pending.remove(id.0);
        if !self.catch_ups.is_empty() {
            self.catch_ups.remove(&id);
        }
        let channel = &mut self.list[id.index()];
        (channel.stage, channel.flags) = (Stage::Closing, ChannelFlags::empty());
        if channel.unacked_messages == 0 {
            channel.stage = Stage::Free;
            self.free.push(Reverse(id));
        }
    }

    /// Puts a waiting channel in line for its opening.
    pub fn line_up(&mut self, id: ChannelId, priority: f32) {
        self.waiting.push(id, priority, &self.list);
    }

    #[inline]
    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Takes the waiting channel whose turn it is.
    pub fn next_to_open(&mut self) -> Option<ChannelId> {
        self.waiting.pop(&self.list, self.now())
    }

    /// Notes a message about a channel, which ends at `end` in a stream.
    pub fn put_in_stream(&mut self, id: ChannelId, stream: StreamId, end: u64) {
        let count = &mut self.list[id.index()].unacked_messages;
        // Only groups pile up like this, in the main stream, where a later message stands for an earlier one.
        if *count == u8::MAX {
            let main = &mut self.in_streams[StreamId::MAIN.index()];
            main.iter().position(|(_, other)| *other == id).and_then(|oldest| main.remove(oldest));
            self.messages_in_streams -= 1;
        }
        *count = count.saturating_add(1);
        self.in_streams[stream.index()].push_back((end, id));
        self.messages_in_streams += 1;
    }

    /// Notes that the main stream's messages after `start` are read only once all up to `end` has arrived.
    pub fn join_messages(&mut self, start: u64, end: u64) {
        let newest_first = self.in_streams[StreamId::MAIN.index()].iter_mut().rev();
        newest_first.take_while(|(own, _)| *own > start).for_each(|(own, _)| *own = end);
    }

    /// As [`on_streamed`](Self::on_streamed), for a channel's part of a group.
    pub fn on_grouped(&mut self, id: ChannelId, version: u32) {
        if self[id].stage != Stage::Unconfirmed {
            self.list[id.index()].flags |= ChannelFlags::WAS_OPEN;
        }
        self.on_streamed(id, Stage::Unconfirmed, StreamId::MAIN, version);
    }

    /// Notes that a stream has been given all that a channel owes as of `version`, which the client is thus sure to get.
    pub fn on_streamed(&mut self, id: ChannelId, stage: Stage, stream: StreamId, version: u32) {
        self.end_chain(id);
        self.finish_catching_up(id);
        self.pending.remove(id.0);
        let (now, channel) = (self.now(), &mut self.list[id.index()]);
        *channel = Channel { stage, stream, acked_version: version, acked_at: now, sent_at: now, ..*channel };
    }

    /// Where a channel's last message ends, if that is in a bulk stream and unacknowledged. It is told only once.
    pub fn take_bulk_end(&mut self, id: ChannelId) -> Option<(StreamId, u64)> {
        let stream = mem::replace(&mut self.list[id.index()].stream, StreamId::MAIN);
        let messages = (stream != StreamId::MAIN).then(|| &self.in_streams[stream.index()])?;
        messages.iter().rfind(|(_, channel)| *channel == id).map(|&(end, _)| (stream, end))
    }

    /// Moves on the channels whose messages have been acknowledged.
    #[inline]
    pub fn settle(&mut self, link: &Link) {
        if self.messages_in_streams == 0 {
            return;
        }
        for stream in [StreamId::MAIN].into_iter().chain(StreamId::BULK) {
            let acked = link.stream(stream).acked();
            while let Some((_, id)) = self.in_streams[stream.index()].pop_front_if(|(end, _)| *end <= acked) {
                self.messages_in_streams -= 1;
                let channel = &mut self.list[id.index()];
                channel.unacked_messages -= 1;
                match channel.stage {
                    _ if channel.unacked_messages > 0 => {}
                    Stage::Closing => self.retire(id),
                    _ => {
                        (channel.stage, channel.stream) = (Stage::Open, StreamId::MAIN);
                        channel.flags -= ChannelFlags::WAS_OPEN;
                        if channel.flags.contains(ChannelFlags::OWED) {
                            channel.flags -= ChannelFlags::OWED;
                            self.pending.insert(id.0);
                        }
                    }
                }
            }
            if self.in_streams[stream.index()].is_empty() {
                self.in_streams[stream.index()].shrink_to(64);
            }
        }
    }

    /// Notes that a channel may have something to send.
    #[inline]
    pub fn mark_pending(&mut self, id: ChannelId) {
        self.pending.insert(id.0);
    }

    /// Makes a channel pending once its messages in streams have been acknowledged.
    pub fn postpone(&mut self, id: ChannelId) {
        let channel = &mut self.list[id.index()];
        channel.flags.set(ChannelFlags::OWED, channel.is_opened());
    }

    #[inline]
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Moves the pending channels to `out`, and starts to bring them into the cache.
    #[inline]
    pub fn take_pending(&mut self, out: &mut Vec<ChannelId>) {
        self.pending.drain_into(out, ChannelId);
        out.iter().for_each(|id| prefetch_item(&self.list, id.index()));
    }

    /// Whether a channel has state that waits to be sent, or may have to be sent again.
    pub fn is_sending(&self, id: ChannelId) -> bool {
        let channel = &self[id];
        channel.is_opened()
            && (channel.stage != Stage::Open || channel.sent_at != channel.acked_at || self.pending.contains(id.0))
    }

    /// For how many milliseconds a channel has waited to be served, which it goes on doing.
    pub fn wait(&mut self, id: ChannelId) -> u32 {
        let (now, channel) = (self.now(), &mut self.list[id.index()]);
        if !channel.flags.contains(ChannelFlags::HAS_WAITED) {
            (channel.flags, channel.waiting_since) = (channel.flags | ChannelFlags::HAS_WAITED, now);
        }
        now.since(channel.waiting_since)
    }

    pub fn stop_waiting(&mut self, id: ChannelId) {
        self.list[id.index()].flags -= ChannelFlags::HAS_WAITED;
    }

    #[inline]
    pub fn set_sent_at(&mut self, id: ChannelId, time: Timestamp) {
        self.list[id.index()].sent_at = time;
    }

    /// Notes an update that goes in a packet, on an open channel that is not plain or with much in it.
    pub fn on_sent(&mut self, id: ChannelId, version: u32, is_bulk: bool, is_chained: bool) {
        let now = self.now();
        if let Some(catch_up) = self.catch_ups.get_mut(&id).filter(|_| !is_chained) {
            catch_up.sent_at.get_or_insert(now);
        }
        if is_bulk {
            self.list[id.index()].flags |= ChannelFlags::HAS_BULK;
            self.chains.entry(id).or_default().push(BulkUpdate { sent_at: now, version }, is_chained);
        } else if !is_chained {
            self.end_chain(id);
        }
    }

    /// The newest large update that is on its way in a packet.
    #[inline]
    pub fn newest_bulk(&self, id: ChannelId) -> Option<BulkUpdate> {
        self[id].flags.contains(ChannelFlags::HAS_BULK).then(|| self.chains[&id].newest()).flatten()
    }

    #[inline]
    fn end_chain(&mut self, id: ChannelId) {
        if self[id].flags.contains(ChannelFlags::HAS_BULK) {
            self.list[id.index()].flags -= ChannelFlags::HAS_BULK;
            self.chains.remove(&id);
        }
    }

    /// Takes in what became of the updates sent at `time`.
    #[inline]
    pub fn on_delivery(&mut self, status: DeliveryStatus, time: Timestamp, updates: &[Carried]) {
        updates.iter().for_each(|update| prefetch_item(&self.list, update.tag as usize));
        for &Carried { tag: id, version } in updates {
            let Some(channel) = self.list.get_mut(id as usize) else {
                self.on_bulk_delivery(ChannelId(id & !CHAINED), status, time, version);
                continue;
            };
            // A channel that has been opened again since has later times.
            if channel.stage != Stage::Open || !time.is_after(channel.acked_at) {
                continue;
            }
            if status == DeliveryStatus::Acked {
                (channel.acked_version, channel.acked_at) = (version, time);
            } else if channel.sent_at == time {
                // It has waited since the last one that arrived, or a link that drops the same ones would starve it.
                (channel.flags, channel.waiting_since) = (channel.flags | ChannelFlags::HAS_WAITED, channel.acked_at);
                self.pending.insert(id);
            }
            if channel.flags.intersects(ChannelFlags::CATCHING_UP | ChannelFlags::HAS_BULK) {
                self.on_unusual_delivery(ChannelId(id), status, time, version);
            }
        }
    }

    #[cold]
    fn on_unusual_delivery(&mut self, id: ChannelId, status: DeliveryStatus, time: Timestamp, version: u32) {
        let caught_up_at = self.catch_ups.get(&id).and_then(|catch_up| catch_up.sent_at);
        if status == DeliveryStatus::Acked && caught_up_at.is_some_and(|sent_at| !sent_at.is_after(time)) {
            self.finish_catching_up(id);
        }
        self.on_bulk_delivery(id, status, time, version);
    }

    #[cold]
    fn on_bulk_delivery(&mut self, id: ChannelId, status: DeliveryStatus, time: Timestamp, version: u32) {
        let Some(chain) = self.chains.get_mut(&id).filter(|chain| chain.contains(time)) else { return };
        let is_confirmed = status == DeliveryStatus::Acked && chain.confirm(time, self.time.into());
        if !is_confirmed || chain.newest().is_none() {
            self.end_chain(id);
            // Nothing says whether the small updates that needed it were applied.
            self.pending.insert(id.0);
        }
        if is_confirmed {
            let channel = &mut self.list[id.index()];
            (channel.acked_version, channel.acked_at) = (version, time);
        }
    }

    /// What a client was not sent while conditions did not hold.
    pub fn missed(&self, id: ChannelId) -> &[MissedChanges] {
        self.catch_ups.get(&id).map_or(&[], |catch_up| &catch_up.missed)
    }

    /// Gives a channel the conditions that its opening was written under, and then those that hold from then on.
    pub fn start_conditions(&mut self, id: ChannelId, [initial, later]: [ConditionSet; 2], subject: Subject<'_>) {
        self.list[id.index()].conditions = initial;
        if later != initial {
            self.change_conditions(id, later, subject, false);
        }
    }

    /// Gives an opened channel new conditions. The client catches up on those that turn true.
    #[inline]
    pub fn set_conditions(&mut self, id: ChannelId, conditions: ConditionSet, subject: Subject<'_>) {
        if self[id].conditions != conditions {
            self.change_conditions(id, conditions, subject, true);
        }
    }

    fn change_conditions(&mut self, id: ChannelId, new: ConditionSet, subject: Subject<'_>, remembers: bool) {
        let (old, acked_version) = (self[id].conditions, self[id].acked_version);
        let CatchUp { mut missed, mut sent_at } = self.catch_ups.remove(&id).unwrap_or_default();
        for condition in 0..FIRST_OF_CLASS + subject.actor.class.conditions.len() {
            let holds = subject.conditions.holds(new, condition);
            if holds == subject.conditions.holds(old, condition) {
                continue;
            }
            let earlier = missed.extract_if(.., |changes| changes.condition == condition).next();
            let known = earlier.map_or((!holds).then_some(acked_version), |changes| changes.known);
            let is_news = condition == OWNER || condition == CONCEALED;
            let changes = MissedChanges { condition, known, is_owed: holds || is_news };
            if is_news || holds && (0..subject.of_properties.len()).any(|index| subject.is_missed(index, &changes)) {
                missed.push(changes);
                sent_at = None;
                self.end_chain(id);
                self.pending.insert(id.0);
            } else if !holds && remembers {
                missed.push(changes);
            }
        }
        let channel = &mut self.list[id.index()];
        channel.conditions = new;
        channel.flags.set(ChannelFlags::CATCHING_UP, missed.iter().any(|changes| changes.is_owed));
        if !missed.is_empty() {
            self.catch_ups.insert(id, CatchUp { missed, sent_at });
        }
    }

    fn finish_catching_up(&mut self, id: ChannelId) {
        let flags = &mut self.list[id.index()].flags;
        if let Some(catch_up) = flags.contains(ChannelFlags::CATCHING_UP).then(|| self.catch_ups.get_mut(&id)).flatten()
        {
            *flags -= ChannelFlags::CATCHING_UP;
            catch_up.missed.retain(|changes| !changes.is_owed);
            if catch_up.missed.is_empty() {
                self.catch_ups.remove(&id);
            }
        }
    }
}

impl Index<ChannelId> for Channels {
    type Output = Channel;
    #[inline]
    fn index(&self, id: ChannelId) -> &Channel {
        &self.list[id.index()]
    }
}
