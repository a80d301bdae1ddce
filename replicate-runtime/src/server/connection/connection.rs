//! One client: its link, its channels, and the order of its reliable messages.
//!
//! Openings share the main stream with reliable calls, which is what orders them. One that is large, or would wait
//! behind a flood of calls, takes a bulk stream; what follows it in the main stream then waits for it.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{
    ActorId, Audience, BitBuf, BitReader, Delivery, Engine, OutgoingReply, prefetch,
};
use replicate_core::{ConnectionId, EndReason, World};

use super::backlog::Backlog;
use super::budget::{FlushBudget, free_bulk_stream};
use super::channel::{Channel, Stage};
use super::channels::Channels;
use crate::link::{Hold, Link, LinkTime, MAX_ITEM_BITS, PacketScratch, PacketWriter, ReceivedPacket, StreamId};
use crate::protocol::ChannelId;
use crate::protocol::calls::{UnreliableCalls, compose_late};
use crate::protocol::control::{self, MapStamp, ToClient};
use crate::protocol::message::{Composer, Kind, write_closing};
use crate::protocol::replies::write_reply;
use crate::server::ids::Clock;
use crate::stats::ConnectionStats;
use crate::transport::PeerId;

/// With more closings in flight than this, an actor is taken to be among them without a search.
const MAX_CLOSINGS_SEARCHED: usize = 512;

/// What the game is to hear of one flush.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sent {
    /// The unreliable calls that there was no room for.
    pub dropped_calls: usize,
    /// Whether the connection is saturated, if that has changed.
    pub is_saturated: Option<bool>,
}

#[derive(Debug)]
pub struct Connection {
    peer: PeerId,
    link: Link,
    channels: Channels,
    unreliable: UnreliableCalls,
    budget: FlushBudget,
    /// Whether that is of the flush under way.
    has_budget: bool,
    audience: Audience,
    /// The server's milliseconds when it began, from which its own are counted.
    origin: u64,
    sees_all: bool,
    has_new_viewers: bool,
    is_saturated: bool,
    dropped_calls: usize,
    /// The epoch of the last map that it was told to load, and how many of those it has yet to.
    map_epoch: u32,
    maps_loading: u32,
    /// Until the main stream is acknowledged this far, another could overtake the welcome.
    welcome_end: u64,
    /// The actors whose closings are in the main stream, with where those end. Another could overtake them too.
    closings: VecDeque<(u64, ActorId)>,
    /// Where this flush's messages start in the main stream, or those since it was told to travel.
    flush_start: u64,
}

impl Connection {
    pub(super) fn new(peer: PeerId, link: Link, origin: u64, map_epoch: u32) -> Self {
        Self {
            peer,
            link,
            channels: Channels::default(),
            unreliable: UnreliableCalls::default(),
            budget: FlushBudget::default(),
            has_budget: false,
            audience: Audience::default(),
            origin,
            sees_all: false,
            has_new_viewers: false,
            is_saturated: false,
            dropped_calls: 0,
            map_epoch,
            maps_loading: 0,
            welcome_end: 0,
            closings: VecDeque::new(),
            flush_start: 0,
        }
    }

    pub(super) fn admit(&mut self, id: ConnectionId, sees_all: bool, is_relay: bool, composer: &mut Composer) {
        (self.audience.connection, self.sees_all, self.has_new_viewers) = (Some(id), sees_all, true);
        self.welcome_end = self.send_control(&ToClient::Welcome { id, origin: self.origin, is_relay }, composer);
    }

    /// Leaves it nothing to send but what is in its streams. Returns its id and its channels.
    pub(super) fn dismiss(&mut self) -> Option<(ConnectionId, Channels)> {
        let (id, channels) = (self.audience.connection.take()?, mem::take(&mut self.channels));
        self.channels.set_time(channels.time());
        self.unreliable.clear();
        Some((id, channels))
    }

    /// Starts to bring into the cache what a tick will touch, if it is in the middle of an exchange.
    #[inline]
    pub fn prefetch(&self) {
        if self.link.awaits_answer() {
            self.link.prefetch();
            prefetch(&self.channels);
            prefetch(&self.audience);
            prefetch(&self.unreliable);
            self.channels.prefetch();
            prefetch(self.audience.viewers.as_slice());
        }
    }

    /// Starts to bring into the cache what a [`call`](Self::call) on this channel touches.
    #[inline]
    pub fn prefetch_call(&self, id: ChannelId) {
        prefetch(&self.channels[id]);
        prefetch(&self.audience);
        prefetch(self.link.stream(StreamId::MAIN));
    }

    /// Takes the server's milliseconds of a new flush, and finds where the client looks from.
    #[inline]
    pub(super) fn begin_flush(&mut self, world: &World, time: u64) {
        self.channels.set_time(LinkTime(time - self.origin));
        (self.flush_start, self.has_budget) = (self.link.stream(StreamId::MAIN).end(), false);
        self.has_new_viewers |= world.refresh_viewers(&mut self.audience);
    }

    #[inline]
    pub fn peer(&self) -> PeerId {
        self.peer
    }

    /// Its id, while it is admitted.
    #[inline]
    pub fn id(&self) -> Option<ConnectionId> {
        self.audience.connection
    }

    #[inline]
    pub fn link(&self) -> &Link {
        &self.link
    }

    #[inline]
    pub fn link_mut(&mut self) -> &mut Link {
        &mut self.link
    }

    #[inline]
    pub fn channels(&self) -> &Channels {
        &self.channels
    }

    #[inline]
    pub fn channels_mut(&mut self) -> &mut Channels {
        &mut self.channels
    }

    /// Its backlog, without the weights that have grown old, and what they are worked out from.
    #[inline]
    pub fn backlog(&mut self) -> (&mut Backlog, &[Channel], &Audience) {
        let now = self.channels.now();
        let (backlog, channels) = self.channels.backlog();
        backlog.expire(now, self.peer);
        (backlog, channels, &self.audience)
    }

    #[inline]
    pub fn audience(&self) -> &Audience {
        &self.audience
    }

    #[inline]
    pub fn sees_all(&self) -> bool {
        self.sees_all
    }

    /// Whether it had more to send in the last flush than its budget allowed.
    #[inline]
    pub fn is_saturated(&self) -> bool {
        self.is_saturated
    }

    pub fn stats(&self) -> ConnectionStats {
        self.link.stats(self.channels.len(), self.is_saturated)
    }

    /// Whether its controllers or their view targets have changed, and relevancy has yet to follow.
    #[inline]
    pub fn has_new_viewers(&self) -> bool {
        self.has_new_viewers
    }

    #[inline]
    pub fn take_new_viewers(&mut self) -> bool {
        mem::take(&mut self.has_new_viewers)
    }

    pub fn set_recording(&mut self, is_recording: bool) {
        self.audience.is_recording = is_recording;
    }

    /// Acts on a packet that its link has parsed.
    #[inline]
    pub fn accept(&mut self, packet: &mut ReceivedPacket, now: Duration) {
        self.link.accept(packet, now, &mut |status, time, updates| self.channels.on_delivery(status, time, updates));
    }

    /// Queues a control message, and returns the offset of its end.
    pub fn send_control(&mut self, message: &ToClient, composer: &mut Composer) -> u64 {
        control::push(message, composer, self.link.stream_mut(StreamId::MAIN))
    }

    #[inline]
    pub fn map_epoch(&self) -> u32 {
        self.map_epoch
    }

    /// Tells it to load a map. Nothing more is sent until it has.
    pub fn travel(&mut self, map: &MapStamp, composer: &mut Composer) {
        self.flush_start = self.send_control(&ToClient::Travel(map.clone()), composer);
        self.link.stream_mut(StreamId::MAIN).hold(Hold::Released);
        (self.map_epoch, self.maps_loading) = (map.epoch, self.maps_loading + 1);
    }

    #[inline]
    pub fn is_loading(&self) -> bool {
        self.maps_loading > 0
    }

    pub fn finish_loading(&mut self) {
        self.maps_loading -= 1;
        self.link.stream_mut(StreamId::MAIN).release();
    }

    /// Queues the composed opening of a channel, which `is_in_order` if it is for a call or a group.
    pub fn open(&mut self, (id, actor): (ChannelId, ActorId), is_in_order: bool, composer: &mut Composer) {
        let prefers_bulk = self.budget.is_main_backed_up() || composer.message().len() > MAX_ITEM_BITS;
        let may_overtake = !is_in_order && prefers_bulk && self.may_overtake_main(actor);
        let stream = may_overtake.then(|| free_bulk_stream(&self.link)).flatten().unwrap_or(StreamId::MAIN);
        let bytes = self.push(id, stream, composer);
        self.budget.spend(stream, bytes);
        self.channels.on_streamed(id, Stage::Unconfirmed, stream);
    }

    fn may_overtake_main(&mut self, actor: ActorId) -> bool {
        self.forget_acked_closings();
        self.is_welcomed()
            && self.closings.len() <= MAX_CLOSINGS_SEARCHED
            && self.closings.iter().all(|&(_, other)| other != actor)
    }

    /// Whether its welcome is known to have arrived.
    pub fn is_welcomed(&self) -> bool {
        self.link.stream(StreamId::MAIN).acked() >= self.welcome_end
    }

    fn forget_acked_closings(&mut self) {
        let acked = self.link.stream(StreamId::MAIN).acked();
        while self.closings.pop_front_if(|(end, _)| *end <= acked).is_some() {}
    }

    /// Ends a channel, and tells the client if it was told of it.
    pub fn close(&mut self, (id, actor): (ChannelId, ActorId), reason: EndReason, composer: &mut Composer) {
        if self.channels[id].is_opened() {
            self.follow_opening(id);
            write_closing(id, reason, composer.start(Kind::Close));
            let main = self.link.stream_mut(StreamId::MAIN);
            let (start, end) = (main.end(), composer.push(main));
            self.budget.spend(StreamId::MAIN, (end - start) as usize);
            self.channels.put_in_stream(id, StreamId::MAIN, end);
            self.forget_acked_closings();
            self.closings.push_back((end, actor));
        }
        self.channels.retire(id);
    }

    /// Ends a channel with its composed last update.
    pub fn tear_off(&mut self, id: ChannelId, composer: &mut Composer) {
        self.follow_bulk_stream(id);
        self.push(id, StreamId::MAIN, composer);
        self.channels.retire(id);
    }

    /// Queues the composed update of an opened channel, as part of a group.
    pub fn update_in_group(&mut self, id: ChannelId, composer: &mut Composer) {
        self.follow_bulk_stream(id);
        self.push(id, StreamId::MAIN, composer);
        self.channels.on_grouped(id);
    }

    /// Makes one group of all that this flush has put in the main stream so far, calls and closings too.
    pub fn finish_group(&mut self, composer: &mut Composer) {
        let (start, end) = (self.flush_start, composer.group(self.link.stream_mut(StreamId::MAIN), self.flush_start));
        self.channels.join_messages(start, end);
        self.closings.iter_mut().rev().take_while(|(own, _)| *own > start).for_each(|(own, _)| *own = end);
    }

    pub fn reply(&mut self, reply: &OutgoingReply, composer: &mut Composer) {
        write_reply(reply.ticket, &reply.answer, composer.start(Kind::Reply));
        composer.push(self.link.stream_mut(StreamId::MAIN));
    }

    /// The stream for an update that is too large to risk or to repeat, if one has room.
    pub fn stream_for_update(&self, id: ChannelId) -> Option<StreamId> {
        let channel = &self.channels[id];
        match channel.stage {
            // A client would ignore one that bears the time of the opening.
            Stage::Unconfirmed => {
                (channel.unacked_messages < 8 && self.channels.acked_age(id) > 0).then_some(StreamId::MAIN)
            }
            _ => free_bulk_stream(&self.link),
        }
    }

    /// Queues an absolute update in the stream that [`stream_for_update`](Self::stream_for_update) gave.
    pub fn stream_update(&mut self, id: ChannelId, stream: StreamId, bits: BitReader<'_>, composer: &mut Composer) {
        composer.update(id, bits, 0);
        let (bytes, is_opening) = (self.push(id, stream, composer), self.channels[id].stage == Stage::Unconfirmed);
        if is_opening {
            self.budget.spend(stream, bytes);
        }
        self.channels.on_streamed(id, if is_opening { Stage::Unconfirmed } else { Stage::Blocked }, stream);
    }

    /// Queues a call on an opened channel, which `is_closing` if it ends in this flush.
    pub fn call(
        &mut self,
        id: ChannelId,
        delivery: Delivery,
        is_closing: bool,
        composer: &mut Composer,
        write: impl FnOnce(&mut BitBuf),
    ) {
        // A call outside the streams is read after them, which would be too late if its channel closes.
        if delivery != Delivery::Reliable && !is_closing {
            return self.unreliable.push(delivery == Delivery::Sequenced, write);
        }
        self.follow_opening(id);
        if delivery == Delivery::Reliable {
            write(composer.start(Kind::Call));
            composer.push(self.link.stream_mut(StreamId::MAIN));
        } else {
            write(compose_late(composer, self.link.next_packet_number()));
            composer.push_timed(self.link.stream_mut(StreamId::MAIN), self.channels.time());
        }
    }

    /// Queues the composed message about a channel, and returns its size.
    fn push(&mut self, id: ChannelId, stream: StreamId, composer: &mut Composer) -> usize {
        let start = self.link.stream(stream).end();
        let end = composer.push_timed(self.link.stream_mut(stream), self.channels.time());
        self.channels.put_in_stream(id, stream, end);
        (end - start) as usize
    }

    /// A blocking update may come after a closing and be ignored; an opening may not.
    fn follow_opening(&mut self, id: ChannelId) {
        if self.channels[id].stage == Stage::Unconfirmed {
            self.follow_bulk_stream(id);
        }
    }

    /// Makes what comes next in the main stream wait for a channel's message in a bulk stream.
    fn follow_bulk_stream(&mut self, id: ChannelId) {
        if let Some((stream, end)) = self.channels.take_bulk_end(id) {
            self.link.stream_mut(StreamId::MAIN).hold(Hold::Acked { stream, end });
        }
    }

    /// Finds what has been lost, and what this flush may send. Its calls and closings have been queued, and its diffs
    /// made. Only the first call counts.
    #[inline]
    pub fn start_budget(&mut self, Clock { now, dt }: Clock, composer: &mut Composer) {
        if mem::replace(&mut self.has_budget, true) {
            return;
        }
        let Self { link, channels, unreliable, .. } = self;
        channels.mark_restless_pending();
        let total = link.start_flush(now, dt, &mut |status, time, updates| channels.on_delivery(status, time, updates));
        channels.settle(link);
        self.dropped_calls = unreliable.divert_large(link, composer, channels.time());
        self.budget.start(total, link, unreliable.bytes(), channels.has_pending());
    }

    /// Takes the waiting channel whose turn it is, while the budget has room.
    #[inline]
    pub fn next_to_open(&mut self) -> Option<ChannelId> {
        let may_open =
            self.channels.has_waiting() && !self.is_loading() && self.budget.has_room_for_opening(&self.link);
        may_open.then(|| self.channels.next_to_open()).flatten()
    }

    /// The bytes that updates may take, if there are any to send.
    #[inline]
    pub fn room_for_updates(&self) -> Option<usize> {
        (self.channels.has_pending() && !self.is_loading()).then(|| self.budget.room())
    }

    /// Starts this flush's packets with its streams and calls, and leaves room for so many bytes of updates.
    #[inline]
    pub fn write_packets<'a>(
        &'a mut self,
        update_bytes: usize,
        now: Duration,
        (scratch, composer): (&'a mut PacketScratch, &mut Composer),
        transmit: &'a mut dyn FnMut(&[u8]),
    ) -> (PacketWriter<'a>, Sent) {
        let shares = self.budget.finish(update_bytes, &mut self.link, &mut self.unreliable);
        let is_behind = !self.is_loading() && (self.channels.has_pending() || self.channels.has_waiting());
        let is_saturated = is_behind || shares.has_more_bulk || shares.calls.is_saturated;
        let sent = Sent {
            dropped_calls: self.dropped_calls + shares.calls.dropped,
            is_saturated: (mem::replace(&mut self.is_saturated, is_saturated) != is_saturated).then_some(is_saturated),
        };
        let mut packets = PacketWriter::new(&mut self.link, scratch, now, self.channels.time(), transmit);
        shares.calls.send_streams(&mut packets);
        shares.bulk.into_iter().for_each(|(stream, bytes)| packets.stream(stream, bytes));
        self.unreliable.send(composer, &mut packets);
        (packets, sent)
    }
}
