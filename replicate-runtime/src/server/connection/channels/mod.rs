//! One connection's channels, and what each has yet to send.
//!
//! Lost state is not resent. Every update carries all that changed after the acknowledged version, so it brings the
//! client to one state that the server held, whichever updates before it arrived.

mod catching_up;
mod delivery;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;
use std::ops::Index;

use replicate_core::__private::engine::{SlotIndex, Version, prefetch};
use rustc_hash::FxHashMap;

use super::backlog::Backlog;
use super::bulk::BulkChain;
use super::channel::{Channel, ChannelFlags, Stage, Time};
use super::rows::Rows;
use super::waiting::WaitingLine;
use crate::link::{Link, LinkTime, StreamId};
use crate::protocol::{ChannelId, Row};
use crate::server::bit_set::BitSet;
use crate::server::conditions::ConditionSet;
use crate::server::encode::{Dating, MissedChanges, UpdateKey};
use crate::server::ids::Timestamp;

/// Set in the tag of a [`Carried`](crate::link::Carried) update that needs the one before it in a [`BulkChain`].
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
    rows: Rows,
    /// Lowest first, which keeps ids dense and so cheap to send.
    free: BinaryHeap<Reverse<ChannelId>>,
    /// Those with something to send.
    pending: BitSet,
    /// Those whose actors change in every flush, and so need not be marked in each.
    restless: BitSet,
    /// Whether those have been made pending in this flush.
    has_marked_restless: bool,
    backlog: Backlog,
    waiting: WaitingLine,
    catch_ups: FxHashMap<ChannelId, CatchUp>,
    chains: FxHashMap<ChannelId, BulkChain>,
    /// For each stream, the ends of its messages and their channels.
    in_streams: [VecDeque<(u64, ChannelId)>; StreamId::COUNT],
    messages_in_streams: usize,
    /// An update that was sent at this time or later is newer than all that its channel has had acknowledged.
    news_from: LinkTime,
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
        self.has_marked_restless = false;
        let era = |time: LinkTime| time.0 / u64::from(Timestamp::MAX_AGE);
        if era(time) != era(mem::replace(&mut self.time, time)) {
            self.rows.pull_forward(time.into(), &mut self.list);
        }
    }

    /// Starts to bring into the cache what is touched first in a tick.
    #[inline]
    pub fn prefetch(&self) {
        self.pending.prefetch();
        self.restless.prefetch();
        self.rows.prefetch();
        self.backlog.prefetch();
    }

    /// A waiting channel for an actor, unless there are `max` already.
    pub fn allocate(&mut self, actor: SlotIndex, max: u32) -> Option<ChannelId> {
        let now = self.now();
        let channel = Channel {
            actor,
            times: [now; 2],
            conditions: ConditionSet::default(),
            stage: Stage::Waiting,
            stream: StreamId::MAIN,
            unacked_messages: 0,
            flags: ChannelFlags::empty(),
        };
        if let Some(Reverse(id)) = self.free.pop() {
            self.list[id.index()] = channel;
            self.restart(id);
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
        self.restless.remove(id.0);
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
        let now = self.now();
        self.waiting.pop(&self.list, |id| now.since(self.rows.time(Time::Acked, id, &self.list)))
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
    pub fn on_grouped(&mut self, id: ChannelId) {
        if self[id].stage != Stage::Unconfirmed {
            self.list[id.index()].flags |= ChannelFlags::WAS_OPEN;
        }
        self.on_streamed(id, Stage::Unconfirmed, StreamId::MAIN);
    }

    /// Notes that a stream has been given all that a channel owes, which the client is thus sure to get.
    pub fn on_streamed(&mut self, id: ChannelId, stage: Stage, stream: StreamId) {
        self.end_chain(id);
        self.finish_catching_up(id);
        self.pending.remove(id.0);
        self.restart(id);
        (self.list[id.index()].stage, self.list[id.index()].stream) = (stage, stream);
    }

    /// Makes a channel as if it had been sent an update now, and that had arrived.
    fn restart(&mut self, id: ChannelId) {
        self.on_served(id.row());
        self.set(Time::Acked, id.row(), self.now());
        self.news_from = self.time.plus(1);
    }

    #[inline]
    fn get(&self, which: Time, id: ChannelId) -> Timestamp {
        self.rows.time(which, id, &self.list)
    }

    #[inline]
    fn set(&mut self, which: Time, row: Row, time: Timestamp) {
        self.rows.set_time(which, row, time, &mut self.list);
    }

    /// For how many milliseconds the newest state that the client is sure to get has been sent.
    pub fn acked_age(&self, id: ChannelId) -> u32 {
        self.now().since(self.get(Time::Acked, id))
    }

    /// A version of its actor that the client is sure to get, at a flush with this date.
    pub fn known_version(&self, id: ChannelId, date: Version) -> Version {
        self.key(id).dating.known(date)
    }

    #[inline]
    pub fn key(&self, id: ChannelId) -> UpdateKey {
        UpdateKey { conditions: self[id].conditions, dating: self.datings(id.row())(id.place(), &self[id]) }
    }

    /// Starts to bring into the cache what a channel's [`key`](Self::key) is made of.
    #[inline]
    pub fn prefetch_key(&self, id: ChannelId) {
        prefetch(&self[id]);
        self.rows.prefetch_times(id.row());
    }

    /// Gives the dating of any of a row's channels, by its place there.
    #[inline]
    pub fn datings(&self, row: Row) -> impl Fn(usize, &Channel) -> Dating {
        self.rows.datings(row, self.now())
    }

    /// The channels from the start of a row on.
    #[inline]
    pub fn of_row(&self, row: Row) -> &[Channel] {
        &self.list[row.index as usize * Row::WIDTH..]
    }

    /// The parts of a row that have one dating each, which in a fight is most of it. Some may be empty.
    #[inline]
    pub fn in_step(&self, row: Row) -> [(Row, Dating); 4] {
        self.rows.in_step(row, self.now())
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

    pub fn set_restless(&mut self, id: ChannelId, is_restless: bool) {
        self.restless.set(id.0, is_restless);
    }

    /// Follows a flush's diffs, and comes before anything is sent of what they found. Only the first call counts.
    #[inline]
    pub fn mark_restless_pending(&mut self) {
        if !mem::replace(&mut self.has_marked_restless, true) {
            self.pending.insert_all(&self.restless);
        }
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

    /// Gives `take` the pending channels, which then are so no longer.
    #[inline]
    pub fn take_pending(&mut self, mut take: impl FnMut(Row)) {
        self.pending.drain_words(|index, mask| take(Row { index: index as u32, mask }));
    }

    /// Whether a channel has state that waits to be sent, or may have to be sent again.
    pub fn is_sending(&self, id: ChannelId) -> bool {
        let channel = &self[id];
        channel.is_opened()
            && (channel.stage != Stage::Open
                || self.get(Time::Sent, id) != self.get(Time::Acked, id)
                || self.pending.contains(id.0))
    }

    /// Leaves channels pending, for want of budget.
    #[inline]
    pub fn pass_over(&mut self, row: Row) {
        self.backlog.start_waiting(row, self.now());
        self.pending.insert_word(row.index as usize, row.mask);
    }

    /// Its backlog, and the channels that this is of.
    #[inline]
    pub fn backlog(&mut self) -> (&mut Backlog, &[Channel]) {
        (&mut self.backlog, &self.list)
    }

    #[inline]
    pub fn stop_waiting(&mut self, row: Row) {
        self.backlog.stop_waiting(row);
    }

    /// Notes that these channels are sent an update in this flush.
    #[inline]
    pub fn on_served(&mut self, row: Row) {
        self.stop_waiting(row);
        self.set(Time::Sent, row, self.now());
    }

    /// As [`on_served`](Self::on_served), for many channels, which are given both ways.
    #[inline]
    pub fn on_all_served(&mut self, rows: &[Row], channels: &[ChannelId]) {
        if self.rows.is_blank() && self.backlog.is_blank() && channels.len() < Row::DENSE * rows.len() {
            let now = self.now();
            channels.iter().for_each(|id| self.list[id.index()].times[Time::Sent as usize] = now);
        } else {
            rows.iter().for_each(|&row| self.on_served(row));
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
