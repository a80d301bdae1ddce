//! Shares one connection's budget among calls, openings and updates, and writes its packets.

use std::collections::BinaryHeap;
use std::mem;

use replicate_core::__private::engine::sending;
use replicate_core::ActorInfo;

use super::channels::{BULK_BITS, BulkUpdate};
use super::channels::{CHAINED, Channel, Stage};
use super::connection::{Connection, Seat};
use super::encoder::{Encoder, Key};
use super::openings::{Way, side_lane};
use super::relevancy::Watch;
use super::replicator::{Replicator, subject};
use super::waiting::urgency;
use crate::link::{Carried, LARGE_CALLS, MAIN, PacketWriter, SIDE, SendLane};
use crate::protocol::calls::report_dropped;
use crate::protocol::message::{Kind, write_channel};
use crate::protocol::section::{self, MOST_UPDATE_BITS, Pick};
use crate::transport::MAX_PACKET_BYTES;

/// No flush writes more openings than this for one connection, which bounds the memory that a large join takes.
const MOST_OPENING_BYTES: usize = 16 << 10;
/// About what an update takes besides its own bits.
const UPDATE_OVERHEAD_BITS: usize = 6;

/// Holds the place of a candidate that turned out to have nothing to send.
const NO_PICK: Pick = Pick { channel: u32::MAX, version: 0, entry: 0, sent_before: 0 };

/// Memory that every connection's flush reuses.
#[derive(Debug, Default)]
pub struct Picks {
    candidates: Vec<u32>,
    /// Urgencies, whose bits order as they do, and channels.
    by_urgency: Vec<(u32, u32)>,
    chosen: Vec<Pick>,
    /// Those that need an update or opening that is not yet answered, each with the age of that.
    early: Vec<(Pick, u32)>,
    /// Whether any that was chosen is for a channel that is not plain, or is large.
    has_unusual: bool,
}

/// What state takes of one flush.
#[derive(Clone, Copy, Debug, Default)]
struct StateBytes {
    main: usize,
    side: usize,
    updates: usize,
}

impl StateBytes {
    fn total(&self) -> usize {
        self.main + self.side + self.updates
    }
}

impl Replicator {
    /// Sends a connection what it has room for.
    pub fn serve(&mut self, seat: Seat, send: &mut dyn FnMut(&[u8])) {
        let time = self.time_of(seat);
        let Connection { link, channels, loose, .. } = &mut self.connections[seat];
        let allowance =
            link.start_flush(self.now, self.dt, &mut |fate, time, updates| channels.on_fate(fate, time, updates));
        channels.settle(&link.outgoing, time);
        let too_large = loose.divert_large(link, &mut self.composer, time);
        self.expire_lingering(seat);

        // State and reliable calls are each sure of three eighths, which is over a quarter after headers.
        let sure = allowance * 3 / 8;
        let Connection { link, loose, state_debt, .. } = &mut self.connections[seat];
        let (reliable, large) = (link.sendable(MAIN), link.sendable(LARGE_CALLS));
        let for_state = allowance - (reliable + large + loose.bytes()).min(allowance - sure);
        let repaid = for_state.min(*state_debt);
        let (state, has_more) = self.schedule_state(seat, for_state - repaid, reliable > allowance);
        if self.meter.is_on() {
            self.picks
                .early
                .iter()
                .map(|(pick, _)| pick)
                .chain(&self.picks.chosen)
                .for_each(|pick| self.measure(seat, pick.channel, pick.entry));
        }

        let connection = &mut self.connections[seat];
        let overrun = state.total().saturating_sub(for_state - repaid);
        connection.state_debt = connection.state_debt - repaid + overrun;
        connection.link.charge(repaid as isize - overrun as isize);
        let mut calls = connection.loose.share(allowance - repaid - (state.total() - overrun), reliable, sure, large);
        calls.reliable += state.main;
        let side_shares = share_evenly(state.side, |lane| connection.link.sendable(lane));

        let mut packets = PacketWriter::new(&mut connection.link, &mut self.packets, self.now, time, send);
        calls.send_lanes(&mut packets);
        side_shares.into_iter().for_each(|(lane, bytes)| packets.segments(lane, bytes));
        connection.loose.send(&mut self.composer, &mut packets);
        for (pick, needs) in self.picks.early.drain(..) {
            let (update, out) = (self.encoder.get(pick.entry), self.composer.start(Kind::Update));
            write_channel(pick.channel, out);
            out.append(self.encoder.arena.slice(update.mask.start..update.end));
            out.write_golomb(needs.into(), 6);
            packets.loose(out.reader());
            if update.bits() >= BULK_BITS {
                packets.carry([Carried { channel: pick.channel | CHAINED, version: pick.version }].into_iter());
            }
        }
        let encoder = &self.encoder;
        section::write(&self.picks.chosen, move |entry| encoder.get(entry), &encoder.arena, &mut packets);
        self.picks.chosen.clear();
        packets.finish();

        let (id, is_saturated) = (connection.audience.connection, has_more || calls.is_saturated);
        report_dropped(&mut self.world, id, too_large + calls.dropped);
        if mem::replace(&mut connection.is_saturated, is_saturated) != is_saturated
            && let Some(player) = id.and_then(|id| sending::players(&mut self.world).remote.get_mut(&id))
        {
            player.link.is_saturated = is_saturated;
        }
    }

    /// Chooses state for about `allowance` bytes: it may overrun by one item. Returns whether more was wanted.
    ///
    /// Large values, openings and updates each leave room for the next, so that a join or a download does not stop
    /// the game that is under way.
    #[inline]
    fn schedule_state(&mut self, seat: Seat, allowance: usize, is_main_backed_up: bool) -> (StateBytes, bool) {
        let side_backlog = |connection: &Connection| SIDE.map(|lane| connection.link.sendable(lane)).sum::<usize>();
        let connection = &self.connections[seat];
        let mut used = StateBytes { side: side_backlog(connection).min(allowance / 2), ..StateBytes::default() };
        let is_playing = connection.id().is_some() && connection.maps_loading == 0;
        if is_playing {
            let way = if is_main_backed_up { Way::Side } else { Way::Either };
            self.schedule_openings(seat, used.side + (allowance - used.side).div_ceil(2), way, &mut used);
            self.schedule_updates(seat, allowance.saturating_sub(used.total()), &mut used);
            self.schedule_openings(seat, allowance, way, &mut used);
        }
        let (connection, spare) = (&self.connections[seat], allowance.saturating_sub(used.total()));
        let backlog = side_backlog(connection);
        used.side = backlog.min(used.side + spare);
        let is_behind =
            is_playing && !(connection.channels.pending.is_empty() && connection.channels.waiting.is_empty());
        (used, is_behind || used.side < backlog)
    }

    #[inline]
    fn schedule_openings(&mut self, seat: Seat, until: usize, way: Way, used: &mut StateBytes) {
        let time = self.time_of(seat) as u32;
        while !self.connections[seat].channels.waiting.is_empty()
            && used.total() < until
            && used.main < MOST_OPENING_BYTES
        {
            let Connection { link, channels, .. } = &mut self.connections[seat];
            // What has been written is frozen, and takes memory until a stalled client answers.
            let is_main_full = link.outgoing[MAIN].unsent() > used.main + (64 << 10);
            if side_lane(link).is_none() || is_main_full && way != Way::Side {
                return;
            }
            let Some(number) = channels.next_to_open(time) else { return };
            let slot = channels[number].actor;
            // It may have waited a while, and must not be sent unless it is relevant now.
            if self.records[slot].watch != Watch::Never {
                self.judge_pair(seat, slot);
                if self.connections[seat].channels[number].stage != Stage::Waiting {
                    continue;
                }
            }
            let before = self.connections[seat].link.outgoing.iter().map(SendLane::end).sum::<u64>();
            let lane = self.open(seat, number, way);
            self.close_if_temporary(seat, slot);
            let size = self.connections[seat].link.outgoing.iter().map(SendLane::end).sum::<u64>() - before;
            // The rest of a large one is paid for as its lane is sent.
            *(if lane == MAIN { &mut used.main } else { &mut used.side }) += (size as usize).min(MAX_PACKET_BYTES);
        }
    }

    /// Chooses updates: all that are pending if they fit, else the most urgent.
    #[inline]
    fn schedule_updates(&mut self, seat: Seat, allowance: usize, used: &mut StateBytes) {
        let connection = &mut self.connections[seat];
        if connection.channels.pending.is_empty() {
            return;
        }
        let (mut candidates, was_saturated) = (mem::take(&mut self.picks.candidates), connection.is_saturated);
        connection.channels.take_pending(&mut candidates);
        self.picks.has_unusual = false;
        let all = (!was_saturated).then(|| self.pick(seat, &candidates, allowance * 8));
        let bits = all.filter(|&bits| bits < allowance * 8).unwrap_or_else(|| {
            let channels = &mut self.connections[seat].channels;
            self.picks.chosen.drain(..).for_each(|pick| channels[pick.channel].sent_at = pick.sent_before);
            self.pick_most_urgent(seat, &candidates, allowance * 8)
        });
        candidates.clear();
        self.picks.candidates = candidates;
        used.updates += bits.div_ceil(8);
        if self.picks.has_unusual {
            self.commit(seat, used);
        }
    }

    fn pick_most_urgent(&mut self, seat: Seat, candidates: &[u32], allowance_bits: usize) -> usize {
        let (time, mut by_urgency) = (self.time_of(seat) as u32, mem::take(&mut self.picks.by_urgency));
        for &number in candidates {
            let channel = &mut self.connections[seat].channels[number];
            if channel.is_opened() {
                if !channel.has_waited() {
                    channel.set_has_waited(true);
                    channel.waiting_since = time;
                }
                let priority = ActorInfo::new(&self.world, &sending::slots(&self.world)[channel.actor]).net_priority();
                by_urgency.push((urgency(priority, time.wrapping_sub(channel.waiting_since)).to_bits(), number));
            }
        }
        let (mut heap, mut bits) = (BinaryHeap::from(by_urgency), 0);
        while bits < allowance_bits
            && let Some((_, number)) = heap.pop()
        {
            if let Some((pick, taken)) = self.encode_and_pick(seat, number) {
                self.picks.chosen.push(pick);
                bits += taken;
            }
        }
        self.picks.chosen.sort_unstable_by_key(|pick| pick.channel);
        self.picks.by_urgency = heap.into_vec();
        self.picks.by_urgency.drain(..).for_each(|(_, number)| self.connections[seat].channels.pending.insert(number));
        bits
    }

    /// Picks the updates of all the candidates, or of enough to use the allowance up. Returns their bits.
    #[inline]
    fn pick(&mut self, seat: Seat, candidates: &[u32], allowance_bits: usize) -> usize {
        let (time, mut picks) = (self.time_of(seat) as u32, mem::take(&mut self.picks.chosen));
        picks.extend(candidates.iter().map(|&channel| Pick { channel, ..Pick::default() }));
        let (mut done, mut bits) = (0, 0);
        while bits < allowance_bits && done < picks.len() {
            let channels = self.connections[seat].channels.as_mut_slice();
            let (count, taken) = pick_ready(&mut picks[done..], channels, &self.encoder, time);
            (done, bits) = (done + count, bits + taken + count * UPDATE_OVERHEAD_BITS);
            if let Some(pick) = picks.get_mut(done) {
                done += 1;
                let (found, taken) = self.encode_and_pick(seat, pick.channel).unwrap_or((NO_PICK, 0));
                self.picks.has_unusual |= taken == 0;
                (*pick, bits) = (found, bits + taken);
            }
        }
        picks.truncate(done);
        if self.picks.has_unusual {
            picks.retain(|pick| pick.channel != NO_PICK.channel);
        }
        self.picks.chosen = picks;
        bits
    }

    /// Picks a channel's update if it has one that can go now, and returns that with its bits.
    fn encode_and_pick(&mut self, seat: Seat, number: u32) -> Option<(Pick, usize)> {
        let (time, channels) = (self.time_of(seat) as u32, &mut self.connections[seat].channels);
        let (channel, key) = (channels[number], Key::of(&channels[number], time));
        let subject = || subject(&self.world, &self.records, &self.unit_gates, &self.sets, channel.actor);
        let mut entry = if channel.shares_updates() {
            let shared = self.encoder.find(channel.actor, key);
            shared
                .map(|(entry, _)| entry)
                .unwrap_or_else(|| self.encoder.encode_shared(channel.actor, key, subject(), self.time as u32))
        } else if channel.stage == Stage::Open || channel.stage == Stage::Opening && usize::from(channel.lane) == MAIN {
            self.encoder.encode_absolute(key, subject(), channels.gaps.get(&number).map_or(&[], |gaps| &gaps.list))
        } else {
            channels[number].set_is_owed(channel.is_opened());
            return None;
        };
        if let Some(bulk) = channels.newest_bulk(number) {
            let chained = self.encoder.encode_chained(channel.actor, bulk.version, channel.gates, subject());
            match self.encoder.get(chained).bits() {
                bits if bits + BULK_BITS > self.encoder.get(entry).bits() => {}
                // The end of the chain makes it pending again.
                bits if bits > MOST_UPDATE_BITS => return None,
                _ => entry = chained,
            }
        }
        let update = self.encoder.get(entry);
        channels[number].set_has_waited(false);
        if update.bits() == 0 {
            return None;
        }
        let fits = update.bits() <= MOST_UPDATE_BITS;
        if channel.stage == Stage::Opening
            && update.bits() >= BULK_BITS
            && !(fits && channel.has_room_in_lane() && channel.acked_at != time)
        {
            channels[number].set_is_owed(true);
            return None;
        }
        self.picks.has_unusual |= update.bits() >= BULK_BITS || channel.has_bulk() || !channel.shares_updates();
        let pick = Pick { channel: number, version: update.version, entry, sent_before: channel.sent_at };
        if fits {
            channels[number].sent_at = time;
        }
        // One that is too large goes in a lane, whose share pays for it.
        Some((pick, UPDATE_OVERHEAD_BITS + if fits { update.bits() } else { 0 }))
    }

    /// Notes what follows from the chosen updates, and takes out those that cannot go among a packet's updates.
    fn commit(&mut self, seat: Seat, used: &mut StateBytes) {
        let (time, mut chosen) = (self.time_of(seat) as u32, mem::take(&mut self.picks.chosen));
        chosen.retain(|&pick| {
            let (channels, number) = (&mut self.connections[seat].channels, pick.channel);
            let (bits, is_chained) = (self.encoder.get(pick.entry).bits(), self.encoder.is_chained(pick.entry));
            if channels[number].stage == Stage::Opening {
                if bits < BULK_BITS {
                    channels[number].set_is_owed(true);
                    self.picks.early.push((pick, time.wrapping_sub(channels[number].acked_at)));
                } else {
                    used.updates = used.updates.saturating_sub(bits / 8);
                    used.main += self.send_in_lane(seat, number, pick.entry, MAIN);
                }
                return false;
            }
            if bits > MOST_UPDATE_BITS {
                self.freeze(seat, pick);
                return false;
            }
            if let Some(needed) = channels.newest_bulk(number).filter(|_| is_chained) {
                self.picks.early.push((pick, time.wrapping_sub(needed.sent_at)));
            } else if channels[number].is_catching_up()
                && let Some(gaps) = channels.gaps.get_mut(&number)
            {
                gaps.filled_at.get_or_insert(time);
            }
            if bits >= BULK_BITS {
                channels.push_bulk(number, BulkUpdate { sent_at: time, version: pick.version }, is_chained);
            } else if !is_chained {
                channels.end_chain(number);
            }
            !is_chained
        });
        self.picks.chosen = chosen;
    }

    /// Sends an update that no packet can hold through a side lane, or leaves it pending while those are full.
    #[cold]
    fn freeze(&mut self, seat: Seat, Pick { channel: number, mut entry, .. }: Pick) {
        let (time, Connection { link, channels, .. }) = (self.time_of(seat), &mut self.connections[seat]);
        let Some(lane) = side_lane(link) else { return channels.pending.insert(number) };
        let channel = channels[number];
        if !self.encoder.get(entry).is_absolute {
            let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, channel.actor);
            let key = Key::of(&channel, time as u32);
            entry = self.encoder.encode_absolute(key, subject, &[]);
        }
        channels.end_chain(number);
        (channels[number].stage, channels[number].lane) = (Stage::Frozen, lane as u8);
        self.send_in_lane(seat, number, entry, lane);
    }

    /// Puts an absolute update in a lane, so that the client is sure to get it. Returns its size there.
    fn send_in_lane(&mut self, seat: Seat, number: u32, entry: u32, lane: usize) -> usize {
        self.measure(seat, number, entry);
        let (time, Connection { link, channels, .. }) = (self.time_of(seat), &mut self.connections[seat]);
        let (update, out) = (self.encoder.get(entry), self.composer.start(Kind::Update));
        write_channel(number, out);
        out.append(self.encoder.arena.slice(update.mask.start..update.end));
        out.write_golomb(0, 6);
        let (start, end) = (link.outgoing[lane].end(), self.composer.push_timed(&mut link.outgoing[lane], time));
        channels.put_in_lane(number, lane, end);
        channels.finish_catching_up(number);
        let channel = &mut channels[number];
        (channel.acked_version, channel.acked_at, channel.sent_at) = (update.version, time as u32, time as u32);
        (end - start) as usize
    }

    /// Counts an encoded update that a channel is being sent.
    pub fn measure(&self, seat: Seat, number: u32, entry: u32) {
        let class = sending::slots(&self.world)[self.connections[seat].channels[number].actor].class;
        let update = self.encoder.get(entry);
        self.meter.update(class, self.encoder.arena.slice(update.mask.start..update.end), update.is_absolute);
    }
}

/// Picks the leading candidates whose updates are ordinary and encoded already, as most are, each into its place in
/// `picks`. Returns how many, and their bits.
#[inline(never)]
fn pick_ready(picks: &mut [Pick], channels: &mut [Channel], encoder: &Encoder, time: u32) -> (usize, usize) {
    let (count, mut bits, mut rest) = (picks.len(), 0, picks.iter_mut());
    while let Some(pick) = rest.next() {
        let channel = &mut channels[pick.channel as usize];
        pick.sent_before = channel.sent_at;
        if channel.is_plain()
            && let Some((entry, update)) = encoder.find(channel.actor, Key::of(channel, time))
            && update.ordinary_bits > 0
        {
            (pick.entry, pick.version, channel.sent_at) = (entry, update.version, time);
            bits += usize::from(update.ordinary_bits);
        } else {
            return (count - rest.len() - 1, bits);
        }
    }
    (count, bits)
}

/// Shares bytes among the side lanes, so that a small value is not kept waiting by a large one.
#[inline]
fn share_evenly(mut bytes: usize, wanted: impl Fn(usize) -> usize) -> [(usize, usize); SIDE.end - SIDE.start] {
    let mut shares = std::array::from_fn(|index| (SIDE.start + index, 0));
    if bytes > 0 {
        shares = shares.map(|(lane, _)| (lane, wanted(lane)));
        shares.sort_unstable_by_key(|&(_, wanted)| wanted);
        let count = shares.len();
        for (served, (_, share)) in shares.iter_mut().enumerate() {
            *share = bytes.div_ceil(count - served).min(*share);
            bytes -= *share;
        }
    }
    shares
}
