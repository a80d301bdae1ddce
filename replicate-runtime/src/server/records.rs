//! What the server keeps for each actor, for all connections at once.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use replicate_core::__private::engine::{Cadence, Change, Layout, Shadow, UnitWords, prefetch};

use super::connection::Seat;
use super::relevancy::Watch;
use crate::protocol::delta::HISTORY_MS;

/// A connection that has a channel for an actor.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub struct Watcher {
    pub seat: Seat,
    channel: u32,
}

impl Watcher {
    /// A temporary actor has been sent, and never is again.
    const SPENT: u32 = u32::MAX;
    const PAUSED: u32 = 1 << 31;

    #[inline]
    pub fn channel(self) -> Option<u32> {
        (self.channel != Self::SPENT).then_some(self.channel & !Self::PAUSED)
    }

    /// Its channel, unless that is paused.
    #[inline]
    pub fn live_channel(self) -> Option<u32> {
        (self.channel < Self::PAUSED).then_some(self.channel)
    }

    #[inline]
    pub fn is_paused(self) -> bool {
        self.channel().is_some() && self.live_channel().is_none()
    }
}

/// A value that a unit used to have.
#[derive(Clone, Copy, Debug)]
pub struct Undo {
    pub unit: u32,
    /// The version that gave it this value, and the one that replaced it.
    pub since: u32,
    pub until: u32,
    /// The server's milliseconds then, wrapped.
    pub replaced_at: u32,
    pub value: UnitWords,
}

/// The state of an actor that some connection has been sent.
#[derive(Debug)]
pub struct Tracked {
    pub shadow: Shadow,
    /// At least the last second's old numbers, oldest first, to write differences from. It is bounded by time and not
    /// by count, or changes that a client may not see could alter the bytes that it gets.
    pub history: VecDeque<Undo>,
    /// When it was last judged for all its watchers ahead of a look, in the server's milliseconds.
    pub checked_at: u64,
}

impl Tracked {
    /// Keeps the old numbers among a look's changes.
    #[inline]
    pub fn remember(&mut self, changes: &[Change], layout: &Layout, now: u32) {
        for change in changes.iter().filter(|change| layout.units[change.unit as usize].width > 0) {
            if self.history.len() == self.history.capacity() {
                self.make_room(now);
            }
            let (Change { unit, since, old }, until) = (*change, self.shadow.version);
            self.history.push_back(Undo { unit, since, until, replaced_at: now, value: old });
        }
    }

    fn make_room(&mut self, now: u32) {
        while self.history.pop_front_if(|undo| now.wrapping_sub(undo.replaced_at) > HISTORY_MS).is_some() {}
        if self.history.len() == self.history.capacity() {
            // Most actors change once in a long while, and the others at a steady rate.
            self.history.reserve_exact(self.history.len() / 2 + 1);
        }
    }

    /// Starts to bring into the cache what a look reads and writes.
    #[inline]
    pub fn prefetch(&self) {
        self.shadow.prefetch();
        if let (Some(oldest), Some(newest)) = (self.history.front(), self.history.back()) {
            prefetch(oldest);
            prefetch(newest);
        }
    }
}

#[derive(Debug, Default)]
pub struct Record {
    pub tracked: Option<Box<Tracked>>,
    /// In order of seat.
    pub watchers: Vec<Watcher>,
    pub cadence: Cadence,
    pub watch: Watch,
    /// Whether it may differ from its shadow.
    pub is_written: bool,
    pub is_forced: bool,
    /// Whether it was spawned in this tick.
    pub is_new: bool,
    /// Whether something that its relevancy depends on has changed in this tick, and it has yet to be judged.
    pub awaits_verdict: bool,
    /// Whether it can become a secret with no change to it or to a viewer's identity.
    pub is_volatile: bool,
    /// Whether what is wrong with its values has been reported since it was last written to.
    pub has_reported_flaws: bool,
    /// Whether the slot is in the list of those that wait for a look, and in the rotation. These outlive an actor.
    pub awaits_look: bool,
    pub is_in_rotation: bool,
}

impl Record {
    #[inline]
    pub fn watcher(&self, seat: Seat) -> Option<Watcher> {
        self.watchers.binary_search_by_key(&seat, |watcher| watcher.seat).ok().map(|index| self.watchers[index])
    }

    /// Gives a seat a channel; or with `None`, marks a temporary actor as sent to it.
    pub fn set_watcher(&mut self, seat: Seat, channel: Option<u32>) {
        let watcher = Watcher { seat, channel: channel.unwrap_or(Watcher::SPENT) };
        match self.watchers.binary_search_by_key(&seat, |watcher| watcher.seat) {
            Ok(index) => self.watchers[index] = watcher,
            Err(index) => self.watchers.insert(index, watcher),
        }
    }

    /// Returns whether that is a change.
    pub fn set_paused(&mut self, seat: Seat, is_paused: bool) -> bool {
        let Ok(index) = self.watchers.binary_search_by_key(&seat, |watcher| watcher.seat) else { return false };
        let has_changed = self.watchers[index].is_paused() != is_paused;
        self.watchers[index].channel ^= if has_changed { Watcher::PAUSED } else { 0 };
        has_changed
    }

    /// An actor that nobody has costs nothing to change, and keeps no state.
    pub fn remove_watcher(&mut self, seat: Seat) {
        if let Ok(index) = self.watchers.binary_search_by_key(&seat, |watcher| watcher.seat) {
            self.watchers.remove(index);
        }
        if self.watchers.is_empty() {
            self.tracked = None;
        }
    }

    /// Readies it for the next actor in its slot.
    pub fn reset(&mut self) {
        *self = Self { awaits_look: self.awaits_look, is_in_rotation: self.is_in_rotation, ..Self::default() };
    }
}

/// A record for each of the world's slots.
#[derive(Debug, Default)]
pub struct Records(Vec<Record>);

impl Records {
    pub fn grow_to(&mut self, slots: u32) {
        self.0.resize_with(slots as usize, Record::default);
    }

    pub fn get(&self, slot: u32) -> Option<&Record> {
        self.0.get(slot as usize)
    }
}

impl Index<u32> for Records {
    type Output = Record;
    #[inline]
    fn index(&self, slot: u32) -> &Record {
        &self.0[slot as usize]
    }
}

impl IndexMut<u32> for Records {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut Record {
        &mut self.0[slot as usize]
    }
}
