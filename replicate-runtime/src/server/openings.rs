//! Opening and closing channels, through the reliable lanes.

use std::mem;

use replicate_core::__private::engine::{Flags, bit_length, sending, write_handle};

use super::channels::{Channels, Stage};
use super::conditions::Gates;
use super::connection::{Connection, Seat};
use super::encoder::Key;
use super::replicator::{Replicator, subject};
use crate::link::{Hold, Link, MAIN, MAX_ITEM_BITS, SIDE};
use crate::protocol::control::{self, ToClient};
use crate::protocol::message::{Kind, write_channel};

/// Nothing more is put in a side lane while it has this much to send.
const MOST_SIDE_BACKLOG: usize = 64 << 10;
/// With more closings in flight than this, an actor is taken to be among them without a search.
const MOST_CLOSINGS_SEARCHED: usize = 512;

/// The side lane with the least to send, if it has room.
pub fn side_lane(link: &Link) -> Option<usize> {
    SIDE.min_by_key(|&lane| link.outgoing[lane].unsent())
        .filter(|&lane| link.outgoing[lane].unsent() < MOST_SIDE_BACKLOG)
}

/// Makes what follows in the main lane wait for a channel's message in a side lane.
pub fn wait_for_side_lane(link: &mut Link, channels: &mut Channels, number: u32) {
    let lane = usize::from(mem::take(&mut channels[number].lane));
    if let Some(end) = channels.end_in_lane(number, lane).filter(|_| lane != MAIN) {
        link.outgoing[MAIN].hold(Hold::Acked { stream: lane.into(), end });
    }
}

/// Which lanes an opening may go in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// A call follows it.
    Main,
    /// The main one, unless it is large.
    Either,
    /// A side lane if possible, because the main one is backed up with calls.
    Side,
}

impl Connection {
    fn may_overtake_main(&mut self, slot: u32) -> bool {
        let acked = self.link.outgoing[MAIN].acked();
        while self.closings.pop_front_if(|(end, _)| *end <= acked).is_some() {}
        acked >= self.welcome_end
            && self.closings.len() <= MOST_CLOSINGS_SEARCHED
            && self.closings.iter().all(|&(_, other)| other != slot)
    }
}

impl Replicator {
    /// Writes a waiting channel's opening. Returns its lane.
    pub fn open(&mut self, seat: Seat, number: u32, way: Way) -> usize {
        let (slot, time) = (self.connections[seat].channels[number].actor, self.time_of(seat));
        self.refresh(slot);
        let (actor, connection) = (&sending::slots(&self.world)[slot], &mut self.connections[seat]);
        let is_paused = self.records[slot].watcher(seat).is_some_and(|watcher| watcher.is_paused());
        let [initial, later] = [true, false].map(|is_initial| match is_paused {
            true => Gates::paused(true),
            false => self.sets.judge(&self.world, actor, &connection.audience, is_initial),
        });
        let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, slot);

        let out = self.composer.start(Kind::Open);
        write_channel(number, out);
        write_handle(actor.id, out);
        out.write(actor.class_id.into(), bit_length(self.unit_gates.len() as u64 - 1));
        out.write_bit(actor.flags.has(Flags::NET_TEMPORARY));
        let update_at = out.len();
        self.encoder.write_opening(subject, initial, sending::default_of(&self.world, actor.class_id), out);
        self.meter.opening(actor.class);
        self.meter.update(actor.class, out.slice(update_at..out.len()), true);
        let prefers_side = way == Way::Side || way == Way::Either && out.len() > MAX_ITEM_BITS;
        let lane = (prefers_side && connection.may_overtake_main(slot))
            .then(|| side_lane(&connection.link))
            .flatten()
            .unwrap_or(MAIN);
        let end = self.composer.push_timed(&mut connection.link.outgoing[lane], time);

        connection.channels.put_in_lane(number, lane, end);
        connection.channels.pending.remove(number);
        let channel = &mut connection.channels[number];
        (channel.stage, channel.lane, channel.gates) = (Stage::Opening, lane as u8, initial);
        (channel.acked_version, channel.acked_at, channel.sent_at) =
            (subject.tracked.shadow.version, time as u32, time as u32);
        self.set_gates(seat, number, later, false);
        lane
    }

    /// Closes the channel of a temporary actor that has just been opened. Others are left as they are.
    pub fn close_if_temporary(&mut self, seat: Seat, slot: u32) {
        let actor = &sending::slots(&self.world)[slot];
        let channel = self.records[slot].watcher(seat).and_then(|watcher| watcher.channel());
        let Some(number) = channel.filter(|_| actor.flags.has(Flags::NET_TEMPORARY)) else { return };
        if self.connections[seat].audience.owns(actor) {
            sending::spend_for_owner(&mut self.world, slot);
        }
        self.close(seat, number);
        self.records[slot].set_watcher(seat, None);
        self.records[slot].tracked = None;
        self.spent.insert(slot);
    }

    /// Ends a channel, and tells the client if it was told of it.
    pub fn close(&mut self, seat: Seat, number: u32) {
        let connection = &mut self.connections[seat];
        if connection.channels[number].is_opened() {
            // A frozen update may come after the closing and be ignored; an opening may not.
            if connection.channels[number].stage == Stage::Opening {
                wait_for_side_lane(&mut connection.link, &mut connection.channels, number);
            }
            write_channel(number, self.composer.start(Kind::Close));
            let end = self.composer.push(&mut connection.link.outgoing[MAIN]);
            connection.channels.put_in_lane(number, MAIN, end);
            let acked = connection.link.outgoing[MAIN].acked();
            while connection.closings.pop_front_if(|(end, _)| *end <= acked).is_some() {}
            connection.closings.push_back((end, connection.channels[number].actor));
        }
        self.forget_channel(seat, number);
    }

    fn forget_channel(&mut self, seat: Seat, number: u32) {
        let channels = &mut self.connections[seat].channels;
        self.sets.release(channels[number].gates);
        self.records[channels[number].actor].remove_watcher(seat);
        channels.retire(number);
    }

    pub fn close_everywhere(&mut self, slot: u32) {
        while let Some(&watcher) = self.records[slot].watchers.last() {
            match watcher.channel() {
                Some(number) => self.close(watcher.seat, number),
                None => self.records[slot].remove_watcher(watcher.seat),
            }
        }
    }

    /// Sends an actor's last state on each opened channel that may have it, and ends them all.
    pub fn tear_off(&mut self, slot: u32) {
        for index in (0..self.records[slot].watchers.len()).rev() {
            let watcher = self.records[slot].watchers[index];
            match watcher.channel() {
                Some(_) if self.may_hear(watcher, slot) => self.resume(watcher.seat, slot),
                Some(number) => self.close(watcher.seat, number),
                None => {}
            }
        }
        self.look(slot, true);
        for index in (0..self.records[slot].watchers.len()).rev() {
            let (watcher, time) = (self.records[slot].watchers[index], self.time);
            let Connection { link, channels, origin, .. } = &mut self.connections[watcher.seat];
            let Some(number) = watcher.channel().filter(|&number| channels[number].is_opened()) else { continue };
            let key = Key::of(&channels[number], (time - *origin) as u32);
            let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, slot);
            let entry =
                self.encoder.encode_absolute(key, subject, channels.gaps.get(&number).map_or(&[], |gaps| &gaps.list));
            let (update, out) = (self.encoder.get(entry), self.composer.start(Kind::TearOff));
            write_channel(number, out);
            out.append(self.encoder.arena.slice(update.mask.start..update.end));
            wait_for_side_lane(link, channels, number);
            channels.put_in_lane(number, MAIN, self.composer.push_timed(&mut link.outgoing[MAIN], time - *origin));
            self.measure(watcher.seat, number, entry);
            self.forget_channel(watcher.seat, number);
        }
        self.close_everywhere(slot);
    }

    /// Frees all that was kept for a connection that has ended.
    pub fn forget_connection(&mut self, seat: Seat) {
        let connection = &mut self.connections[seat];
        connection.loose.clear();
        let channels = mem::take(&mut connection.channels);
        for channel in channels.iter().filter(|channel| channel.stage == Stage::Waiting || channel.is_opened()) {
            self.sets.release(channel.gates);
            self.records[channel.actor].remove_watcher(seat);
        }
        self.spent.iter().for_each(|&slot| self.records[slot].remove_watcher(seat));
    }

    /// Tells each client that has another map to load this one. Nothing more is sent to it until it has.
    pub fn announce_travel(&mut self) {
        let epoch = self.current_map().epoch;
        let mut has_closed = false;
        for index in 0..self.connections.admitted.len() {
            let seat = self.connections.admitted[index];
            if self.connections[seat].map_epoch == epoch {
                continue;
            }
            if !mem::replace(&mut has_closed, true) {
                self.close_ended();
            }
            let connection = &mut self.connections[seat];
            let main = &mut connection.link.outgoing[MAIN];
            control::push(&ToClient::Travel(self.map.clone()), &mut self.composer, main);
            main.hold(Hold::Released);
            (connection.map_epoch, connection.maps_loading) = (epoch, connection.maps_loading + 1);
        }
    }
}
