//! Looks at the actors that may have changed, and tells their channels.

use std::collections::VecDeque;
use std::mem;

use replicate_core::__private::engine::{BitBuf, Flags, Reads, prefetch, sending};

use super::channels::Gap;
use super::conditions::{ALWAYS, CONCEALED, FIRST_CONDITION, Gates, MOVEMENT, OWNER};
use super::connection::Seat;
use super::encoder::Key;
use super::records::Tracked;
use super::replicator::{Replicator, subject};

/// How many looks apart the steps of fetching one actor's memory are.
const STRIDE: usize = 3;
/// The updates of an actor with more channels than this share the cost of fetching it again to encode them.
const FEW_WATCHERS: usize = 8;

impl Replicator {
    pub fn look_at_due(&mut self) {
        let mut due = mem::take(&mut self.due);
        for (index, &slot) in due.iter().enumerate() {
            self.prefetch_looks(&due[index..]);
            self.look_if_due(slot);
        }
        due.retain(|&slot| self.records[slot].awaits_look);
        self.due = due;
    }

    /// Goes one pointer further into each of the actors that are one to four strides ahead.
    #[inline]
    fn prefetch_looks(&self, coming: &[u32]) {
        let slots = sending::slots(&self.world);
        let ahead = |strides: usize| coming.get(strides * STRIDE).map(|&slot| (&slots[slot], &self.records[slot]));
        if let Some((actor, record)) = ahead(4) {
            prefetch(actor);
            prefetch(record);
        }
        if let Some((actor, record)) = ahead(3) {
            actor.prefetch_actor();
            record.tracked.as_deref().into_iter().for_each(prefetch);
            prefetch(record.watchers.as_slice());
        }
        if let Some(tracked) = ahead(2).and_then(|(_, record)| record.tracked.as_deref()) {
            tracked.prefetch();
        }
        if let Some((_, record)) = ahead(1) {
            record.tracked.iter().flat_map(|tracked| &tracked.shadow.snapshot.blobs).for_each(BitBuf::prefetch);
            for watcher in record.watchers.iter().take_while(|_| record.watchers.len() <= FEW_WATCHERS) {
                if let Some(number) = watcher.channel() {
                    prefetch(&self.connections[watcher.seat].channels[number]);
                }
            }
        }
    }

    #[inline]
    fn look_if_due(&mut self, slot: u32) {
        let (actor, record) = (&sending::slots(&self.world)[slot], &mut self.records[slot]);
        let is_polled = actor.class.reads == Reads::World;
        let wants_look = record.tracked.is_some() && (record.is_written || record.is_forced || is_polled);
        let is_forced = mem::take(&mut record.is_forced);
        if is_forced {
            record.cadence.restart(self.now);
        }
        let is_due = wants_look && (is_forced || record.cadence.take(self.now, actor.update_frequency));
        let is_guarded = record.is_volatile || wants_look && actor.class.reads > Reads::Flags;
        let is_sending = if is_due {
            self.confirm_watchers(slot);
            let has_resumed = mem::take(&mut self.records[slot].is_forced);
            self.look(slot, is_forced || has_resumed);
            self.encode_while_cached(slot);
            true
        } else {
            is_guarded && self.confirm_senders(slot)
        };
        let record = &mut self.records[slot];
        record.awaits_look = wants_look && (is_polled || !is_due) || is_sending && record.is_volatile;
    }

    /// Between looks, holds back what waits to be sent, or sent again, if it has become a secret. Returns whether any
    /// channel has such state.
    fn confirm_senders(&mut self, slot: u32) -> bool {
        let mut is_sending = false;
        for index in (0..self.records[slot].watchers.len()).rev() {
            let watcher = self.records[slot].watchers[index];
            let (connection, actor) = (&self.connections[watcher.seat], &sending::slots(&self.world)[slot]);
            let Some(number) = watcher.live_channel().filter(|&number| connection.channels.is_sending(number)) else {
                continue;
            };
            is_sending = true;
            if actor.class.reads > Reads::Flags {
                let open = Some(connection.channels[number].gates);
                let gates = self.sets.judge_among(open, &self.world, actor, &connection.audience, false);
                self.set_gates(watcher.seat, number, gates, true);
            }
            if self.records[slot].is_volatile {
                self.judge_pair(watcher.seat, slot);
            }
        }
        is_sending
    }

    #[inline]
    pub fn schedule_look(&mut self, slot: u32) {
        if !mem::replace(&mut self.records[slot].awaits_look, true) {
            self.due.push(slot);
        }
    }

    /// Encodes the updates that the last look calls for, which a connection's turn then finds ready.
    #[inline]
    fn encode_while_cached(&mut self, slot: u32) {
        let record = &self.records[slot];
        if self.capture.changes.is_empty() || record.tracked.is_none() || record.watchers.len() > FEW_WATCHERS {
            return;
        }
        let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, slot);
        for watcher in &record.watchers {
            let connection = &self.connections[watcher.seat];
            let Some(channel) = watcher.live_channel().map(|number| &connection.channels[number]) else { continue };
            let key = Key::of(channel, self.time_of(watcher.seat) as u32);
            if channel.shares_updates() && !connection.is_saturated && self.encoder.find(slot, key).is_none() {
                self.encoder.encode_shared(slot, key, subject, self.time as u32);
            }
        }
    }

    /// Brings an actor's shadow up to date ahead of an opening, and starts one if it has none.
    pub fn refresh(&mut self, slot: u32) {
        if self.records[slot].tracked.is_none() {
            let (mut shadow, record) = (sending::new_shadow(&self.world, slot), &mut self.records[slot]);
            let reports_flaws = !mem::replace(&mut record.has_reported_flaws, true);
            sending::capture(&mut self.world, slot, &mut shadow, &mut self.capture, reports_flaws);
            record.tracked = Some(Box::new(Tracked { shadow, history: VecDeque::new(), checked_at: self.time }));
            record.is_written = false;
            record.cadence.restart(self.now);
        } else if self.records[slot].is_written {
            self.confirm_watchers(slot);
            self.look(slot, false);
        }
        self.encoder.forget(slot);
        if sending::slots(&self.world)[slot].class.reads == Reads::World || self.records[slot].is_volatile {
            self.schedule_look(slot);
        }
    }

    /// Looks at an actor out of turn if a change of owner or flags has opened or shut a gate for anyone.
    pub fn look_if_gates_moved(&mut self, slot: u32) {
        let actor = &sending::slots(&self.world)[slot];
        let have_moved = self.records[slot].watchers.iter().any(|watcher| {
            let connection = &self.connections[watcher.seat];
            watcher
                .live_channel()
                .map(|number| &connection.channels[number])
                .filter(|channel| channel.is_opened())
                .is_some_and(|channel| {
                    let gates = self.sets.judge(&self.world, actor, &connection.audience, false);
                    self.sets.release(gates);
                    gates != channel.gates
                })
        });
        if have_moved {
            self.look(slot, true);
        }
    }

    /// Compares an actor with its shadow. Conditions are judged at the same moment, so that the shadow never holds a
    /// value from after one of them turned false while that one still counts as true.
    #[inline]
    pub fn look(&mut self, slot: u32, have_flags_changed: bool) {
        let (class, record) = (sending::slots(&self.world)[slot].class, &mut self.records[slot]);
        let Some(tracked) = record.tracked.as_deref_mut() else { return };
        self.capture.changes.clear();
        if mem::take(&mut record.is_written) {
            let reports_flaws = !mem::replace(&mut record.has_reported_flaws, true);
            sending::capture(&mut self.world, slot, &mut tracked.shadow, &mut self.capture, reports_flaws);
            tracked.remember(&self.capture.changes, &class.layout, self.time as u32);
        }
        self.encoder.forget(slot);
        if have_flags_changed || class.reads > Reads::Flags {
            self.judge_conditions(slot);
        }
        self.tell_watchers(slot);
    }

    /// Marks the channels that may be sent any of the last look's changes.
    #[inline]
    fn tell_watchers(&mut self, slot: u32) {
        if self.capture.changes.is_empty() {
            return;
        }
        let actor = &sending::slots(&self.world)[slot];
        let unit_gates = &self.unit_gates[actor.class_id as usize];
        let gates = || self.capture.changes.iter().map(|change| unit_gates[change.unit as usize]);
        let watchers = &self.records[slot].watchers;
        // Replicated movement is no secret from anyone. A channel that is told of it in vain finds nothing to send.
        if gates().any(|gate| gate == ALWAYS || gate == MOVEMENT && actor.flags.has(Flags::REPLICATE_MOVEMENT)) {
            return self.connections.mark_pending(watchers);
        }
        // Neighbours mostly have the same gates.
        let mut last = None;
        for (seat, number) in watchers.iter().filter_map(|watcher| Some((watcher.seat, watcher.live_channel()?))) {
            let channels = &mut self.connections[seat].channels;
            let open = channels[number].gates;
            let known = last.filter(|&(gates, _)| gates == open);
            if last.insert(known.unwrap_or_else(|| (open, gates().any(|gate| self.sets.is_open(open, gate))))).1 {
                channels.pending.insert(number);
            }
        }
    }

    fn judge_conditions(&mut self, slot: u32) {
        // Conditions that read no viewer come out the same for all who neither own the actor nor record.
        let mut for_bystanders = None;
        for index in 0..self.records[slot].watchers.len() {
            let (watcher, actor) = (self.records[slot].watchers[index], &sending::slots(&self.world)[slot]);
            let connection = &self.connections[watcher.seat];
            let Some(number) = watcher.live_channel().filter(|&number| connection.channels[number].is_opened()) else {
                continue;
            };
            let audience = &connection.audience;
            let is_bystander = actor.class.reads < Reads::World
                && !audience.owns(actor)
                && !audience.is_recorder
                && !actor.has_lost_owner();
            let gates = match for_bystanders {
                Some(gates) if is_bystander => self.sets.retain(gates),
                _ => self.sets.judge(&self.world, actor, audience, false),
            };
            if is_bystander {
                for_bystanders = Some(gates);
            }
            self.set_gates(watcher.seat, number, gates, true);
        }
    }

    /// Gives a channel new gates. One that shuts leaves a gap if `remember`; one that opens on a gap is caught up on.
    pub fn set_gates(&mut self, seat: Seat, number: u32, gates: Gates, remember: bool) {
        let channels = &mut self.connections[seat].channels;
        let (old, channel) = (mem::replace(&mut channels[number].gates, gates), channels[number]);
        if old == gates {
            return self.sets.release(old);
        }
        let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, channel.actor);
        let mut gaps = channels.gaps.remove(&number).unwrap_or_default();
        for gate in 0..FIRST_CONDITION + subject.class.conditions.len() {
            let is_open = self.sets.is_open(gates, gate);
            if is_open == self.sets.is_open(old, gate) {
                continue;
            }
            let earlier = gaps.list.iter().position(|gap| gap.gate == gate).map(|index| gaps.list.swap_remove(index));
            let known = earlier.map_or((!is_open).then_some(channel.acked_version), |gap| gap.known);
            let is_news = gate == OWNER || gate == CONCEALED;
            let gap = Gap { gate, known, has_reopened: is_open || is_news };
            if is_news || is_open && (0..subject.unit_gates.len()).any(|unit| subject.is_missed(unit, &gap)) {
                gaps.list.push(gap);
                gaps.filled_at = None;
                channels.end_chain(number);
                channels.pending.insert(number);
            } else if !is_open && remember {
                gaps.list.push(gap);
            }
        }
        channels[number].set_is_catching_up(gaps.list.iter().any(|gap| gap.has_reopened));
        if !gaps.list.is_empty() {
            channels.gaps.insert(number, gaps);
        }
        self.sets.release(old);
    }
}
