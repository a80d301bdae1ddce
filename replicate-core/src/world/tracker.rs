//! Finds what has changed in actors, by comparing each with a shadow of its last state when it is due.
//!
//! Only an actor that has been written to is ever compared. A server, its demo recorder and a listen server's own
//! player each have a tracker, so none of them changes what another is told.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::time::Duration;

use bitflags::bitflags;

use super::slots::{DirtyFlags, Slot, SlotIndex};
use crate::class::capture::{capture_actor, capture_fields};
use crate::class::{Class, Field};
use crate::prefetch::prefetch;
use crate::problem::{ProblemKind, Problems};
use crate::state::{Capture, CaptureScratch, Change, PropertyWords, Shadow, Snapshot, Version};
use crate::wire::{DecodeError, Flaws, ValueLimits};

/// What a [`ChangeTracker`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// All that replicates, with the old numbers of so many milliseconds to write differences from.
    Network(u32),
    /// All that replicates.
    Demo,
    /// The fields that have `notify_host`.
    Host,
}

/// What an actor that comes off the queue is to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Nothing, since it cannot have changed.
    Idle,
    /// Nothing yet, because of its update frequency. It is queued again.
    Early,
    /// A diff.
    Due,
    /// A diff, whatever its update frequency.
    Forced,
}

/// A value that a property used to have.
#[derive(Clone, Copy, Debug)]
struct OldValue {
    property: u32,
    /// The version that gave it this value, and the one that replaced it.
    since: Version,
    until: Version,
    value: PropertyWords,
}

/// An actor's state at its last diff.
#[derive(Debug)]
pub struct Tracked {
    shadow: Shadow,
    previous_version: Version,
    /// The properties that have changed since then, unless any is past the 64th.
    last_changed: Option<NonZeroU64>,
    /// Oldest first. It is bounded by time and not by count, or changes that a client may not see could alter the bytes
    /// that it gets.
    history: VecDeque<OldValue>,
}

impl Tracked {
    /// Its values, and the version that last changed each.
    #[inline]
    pub fn shadow(&self) -> &Shadow {
        &self.shadow
    }

    /// The version before its newest.
    #[inline]
    pub fn previous_version(&self) -> Version {
        self.previous_version
    }

    /// The properties that have changed since a version, as bits, if the last diff alone tells that.
    #[inline]
    pub fn changed_since(&self, known: Version) -> Option<NonZeroU64> {
        self.last_changed.filter(|_| (self.previous_version..self.shadow.version).contains(&known))
    }

    /// A value that [`ChangeTracker::baselines`] gave the place of.
    #[inline]
    pub fn old_value(&self, place: usize) -> Option<&PropertyWords> {
        self.history.get(place).map(|old| &old.value)
    }

    #[inline]
    fn remember(&mut self, Change { property, since, old }: Change, now: Version, kept_for: u32) {
        if self.history.len() == self.history.capacity() {
            self.make_room(now, kept_for);
        }
        self.history.push_back(OldValue { property, since, until: now, value: old });
    }

    fn make_room(&mut self, now: Version, kept_for: u32) {
        // One at a time, so that the new value goes where the oldest was, which has been prefetched.
        if self.history.pop_front_if(|old| now - old.until > u64::from(kept_for)).is_none() {
            // Most actors change once in a long while, and the others at a steady rate.
            self.history.reserve_exact(self.history.len() / 2 + 1);
        }
    }

    /// Starts to bring into the cache what a diff reads and writes.
    #[inline]
    pub fn prefetch(&self) {
        self.shadow.prefetch();
        if let (Some(oldest), Some(newest)) = (self.history.front(), self.history.back()) {
            prefetch(oldest);
            prefetch(newest);
        }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct EntryFlags: u8 {
        /// It may differ from its shadow.
        const WRITTEN = 1;
        const FORCED = 1 << 1;
        /// The slot is in the queue. This outlives an actor.
        const QUEUED = 1 << 2;
        /// Its last turn came too early.
        const HAS_WAITED = 1 << 3;
        /// What is wrong with its values has been noted since it was last written to.
        const FLAWS_NOTED = 1 << 4;
    }
}

#[derive(Debug, Default)]
struct Entry {
    tracked: Option<Box<Tracked>>,
    /// When it last had a turn: microseconds plus one, so that zero can mean never.
    last_turn: u64,
    flags: EntryFlags,
}

/// A value that was clamped, or cannot be sent.
#[derive(Debug)]
struct Flaw {
    index: SlotIndex,
    class: &'static Class,
    member: (&'static str, &'static str),
    flaws: Flaws,
}

/// The shadows of a world's actors, and a queue of those that may differ from theirs.
#[derive(Debug)]
pub struct ChangeTracker {
    tracking: Tracking,
    limits: ValueLimits,
    /// By slot.
    entries: Vec<Entry>,
    queue: VecDeque<SlotIndex>,
    /// As [`Entry::last_turn`].
    now: u64,
    /// The version of this tick's changes, if they are for the network.
    date: Version,
    scratch: CaptureScratch,
    flaws: Vec<Flaw>,
}

impl ChangeTracker {
    /// One that tracks nothing yet.
    pub(super) fn new(tracking: Tracking, limits: ValueLimits) -> Self {
        let (entries, queue, scratch, flaws) = Default::default();
        Self { tracking, limits, entries, queue, now: 1, date: 0, scratch, flaws }
    }

    /// Sets the time by which turns come, and the date that this tick's packets bear.
    pub fn set_time(&mut self, now: Duration, date: Duration) {
        (self.now, self.date) = ((now.as_micros() as u64).saturating_add(1), date.as_millis() as Version);
    }

    /// The version of this tick's changes, if they are for the network.
    #[inline]
    pub fn date(&self) -> Version {
        self.date
    }

    /// Takes in what has happened to an actor, and queues it if it is tracked. Each is marked before all else.
    #[inline]
    pub fn mark(&mut self, index: SlotIndex, dirty: DirtyFlags) {
        if index.as_usize() >= self.entries.len() {
            self.entries.resize_with(index.as_usize() + 1, Entry::default);
        }
        let entry = &mut self.entries[index.as_usize()];
        if dirty.contains(DirtyFlags::WRITTEN) {
            entry.flags = (entry.flags - EntryFlags::FLAWS_NOTED) | EntryFlags::WRITTEN;
        }
        if dirty.contains(DirtyFlags::FORCED) {
            entry.flags |= EntryFlags::FORCED;
        }
        if entry.tracked.is_some() {
            self.enqueue(index);
        }
    }

    /// Gives an actor a turn, unless it is waiting for one.
    #[inline]
    pub fn enqueue(&mut self, index: SlotIndex) {
        let flags = &mut self.entries[index.as_usize()].flags;
        if !flags.contains(EntryFlags::QUEUED) {
            *flags |= EntryFlags::QUEUED;
            self.queue.push_back(index);
        }
    }

    /// The actors that wait for a turn, in the order in which they get it.
    #[inline]
    pub fn queue(&self) -> &VecDeque<SlotIndex> {
        &self.queue
    }

    /// Puts the queue in the order of slots.
    pub fn sort_queue(&mut self) {
        self.queue.make_contiguous().sort_unstable();
    }

    /// Takes the first actor off the queue.
    #[inline]
    pub fn dequeue(&mut self) -> Option<SlotIndex> {
        self.queue.pop_front().inspect(|index| self.entries[index.as_usize()].flags -= EntryFlags::QUEUED)
    }

    /// Decides on an actor's turn. One that `is_polled` has turns though nobody writes to it, and is queued again.
    #[inline]
    pub fn take_turn(&mut self, index: SlotIndex, actor: &Slot, is_polled: bool) -> Turn {
        /// Three ticks of 33,333,333 ns count as a tenth of a second.
        const SLACK: u64 = 50;
        let (now, Entry { last_turn, flags, .. }) = (self.now, &mut self.entries[index.as_usize()]);
        let period = (1e6 / f64::from(actor.update_frequency.max(0.0))) as u64;
        let due = last_turn.saturating_add(period);
        let turn = if flags.contains(EntryFlags::FORCED) {
            *last_turn = now;
            Turn::Forced
        } else if !flags.contains(EntryFlags::WRITTEN) && !is_polled {
            return Turn::Idle;
        } else if *last_turn != 0 && now.saturating_add(SLACK) < due {
            Turn::Early
        } else {
            // The part of a tick that an actor waited too long is credited, or 8 a second would come out as 7.5.
            let has_waited = flags.contains(EntryFlags::HAS_WAITED);
            *last_turn = if has_waited { due.max(now.saturating_sub(period / 2)) } else { now };
            Turn::Due
        };
        *flags -= EntryFlags::FORCED;
        flags.set(EntryFlags::HAS_WAITED, turn == Turn::Early);
        if is_polled || turn == Turn::Early {
            self.enqueue(index);
        }
        turn
    }

    /// An actor's state, if it is tracked.
    #[inline]
    pub fn get(&self, index: SlotIndex) -> Option<&Tracked> {
        self.entries.get(index.as_usize())?.tracked.as_deref()
    }

    /// Starts to bring into the cache what [`get`](Self::get) reads.
    #[inline]
    pub fn prefetch(&self, index: SlotIndex) {
        prefetch(&self.entries[index.as_usize()]);
    }

    /// Whether an actor may differ from its shadow.
    #[inline]
    pub fn is_written(&self, index: SlotIndex) -> bool {
        self.entries[index.as_usize()].flags.contains(EntryFlags::WRITTEN)
    }

    /// Starts to track an actor. Its [`changes`](Self::changes) are from `default`.
    pub fn start(&mut self, index: SlotIndex, actor: &Slot, default: &Snapshot) {
        let (entry, class) = (&mut self.entries[index.as_usize()], actor.class);
        let shadow = Shadow::new(&class.layout, default.clone(), class.copies);
        entry.tracked =
            Some(Box::new(Tracked { shadow, previous_version: 0, last_changed: None, history: VecDeque::new() }));
        entry.flags = (entry.flags - EntryFlags::FORCED - EntryFlags::HAS_WAITED) | EntryFlags::WRITTEN;
        entry.last_turn = self.now;
        self.capture(index, actor);
    }

    /// Drops an actor's shadow, after which it costs nothing to change.
    pub fn stop(&mut self, index: SlotIndex) {
        if let Some(entry) = self.entries.get_mut(index.as_usize()) {
            *entry = Entry { flags: entry.flags & (EntryFlags::QUEUED | EntryFlags::FLAWS_NOTED), ..Entry::default() };
        }
    }

    /// Brings a tracked actor's shadow up to date.
    #[inline]
    pub fn diff(&mut self, index: SlotIndex, actor: &Slot) {
        self.capture(index, actor);
        if let (Tracking::Network(kept_for), Some(tracked)) =
            (self.tracking, &mut self.entries[index.as_usize()].tracked)
        {
            let is_number = |change: &&Change| actor.class.layout.properties[change.property as usize].width > 0;
            for &change in self.scratch.changes.iter().filter(is_number) {
                tracked.remember(change, self.date, kept_for);
            }
        }
    }

    /// What the last diff found, in the order of properties.
    #[inline]
    pub fn changes(&self) -> &[Change] {
        &self.scratch.changes
    }

    #[inline]
    fn capture(&mut self, index: SlotIndex, slot: &Slot) {
        self.scratch.changes.clear();
        let (class, Entry { tracked, flags, .. }) = (slot.class, &mut self.entries[index.as_usize()]);
        let (Some(tracked), Some(actor), true) = (tracked, slot.actor.as_deref(), flags.contains(EntryFlags::WRITTEN))
        else {
            return;
        };
        let is_noted = flags.contains(EntryFlags::FLAWS_NOTED);
        *flags = (*flags - EntryFlags::WRITTEN) | EntryFlags::FLAWS_NOTED;
        let version = tracked.shadow.version;
        let mut capture = Capture::new(&class.layout, &mut tracked.shadow, &mut self.scratch, self.limits);
        match self.tracking {
            Tracking::Host => {
                return capture_fields(class, actor, &mut capture, |field| field.notify_host, &mut |_, _| {});
            }
            Tracking::Network(_) => capture.date(self.date),
            Tracking::Demo => {}
        }
        capture_actor(class, actor, &slot.builtins(), &mut capture, &mut |field: Option<&Field>, flaws| {
            let member = field.map_or((class.name, "location"), |field| (field.class, field.name));
            self.flaws.extend((!is_noted).then_some(Flaw { index, class, member, flaws }));
        });
        if tracked.shadow.version != version {
            let bit = |change: &Change| 1u64.checked_shl(change.property);
            tracked.previous_version = version;
            tracked.last_changed =
                self.scratch.changes.iter().try_fold(0, |all, it| Some(all | bit(it)?)).and_then(NonZeroU64::new);
        }
    }

    /// The numbers that have changed since version `known`, each with the place of its value then, unless forgotten.
    #[inline]
    pub fn baselines<'t>(
        &self,
        tracked: &'t Tracked,
        known: Version,
    ) -> impl Iterator<Item = (usize, usize)> + use<'t> {
        let kept_for = if let Tracking::Network(kept_for) = self.tracking { kept_for } else { 0 };
        let oldest = (known + 1).max(self.date.saturating_sub(kept_for.into()));
        let newest_first = tracked.history.iter().enumerate().rev().take_while(move |(_, old)| old.until >= oldest);
        newest_first.filter(move |(_, old)| old.since <= known).map(|(place, old)| (old.property as usize, place))
    }

    /// Takes over the flaws that another has found and this one will not, so that each write is reported once.
    pub fn adopt_flaws(&mut self, other: &mut Self) {
        let mut adopted = None;
        for flaw in other.flaws.drain(..) {
            let Entry { tracked, flags, .. } = &mut self.entries[flaw.index.as_usize()];
            if adopted == Some(flaw.index) || tracked.is_none() && !flags.contains(EntryFlags::FLAWS_NOTED) {
                (adopted, *flags) = (Some(flaw.index), *flags | EntryFlags::FLAWS_NOTED);
                self.flaws.push(flaw);
            }
        }
    }

    /// Reports the values that diffs have clamped, or found unsendable.
    pub fn report_flaws(&mut self, problems: &mut Problems) {
        for Flaw { class, member, flaws, .. } in self.flaws.drain(..) {
            let (kind, detail) = match flaws.error {
                Some(DecodeError::TooLarge) => (
                    ProblemKind::Unsendable,
                    format!("the value is over the limit of {} bytes", self.limits.value_bytes),
                ),
                Some(error) => (ProblemKind::Unsendable, error.to_string()),
                None => {
                    let field =
                        class.schema.fields.iter().find(|field| (&*field.name.class, &*field.name.name) == member);
                    let form = field.map(|field| format!(" as {}", field.shape)).unwrap_or_default();
                    (ProblemKind::Clamped, format!("the value is outside what can be sent{form}"))
                }
            };
            problems.report(kind, member, None, detail);
        }
    }
}
