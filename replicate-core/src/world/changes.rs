//! Which actors have appeared, changed, moved or gone, for an engine that mirrors the world.

use std::mem;

use rustc_hash::FxHashMap;

use super::SlotIndex;
use super::{Slot, World};
use crate::class::Flags;
use crate::class::capture;
use crate::end_reason::EndReason;
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::{Rotator, Vector};
use crate::motion::Pose;
use crate::role::{ConnectionId, NetMode, Role};
use crate::room::Room;
use crate::state::Snapshot;
use crate::state::builtin::Expiry;
use crate::state::{Capture, CaptureScratch, Shadow};

/// The seconds after an update for which a copy may yet start to move: the longest delay, and the longest period
/// between updates that is smoothed over.
const STIRRING: f64 = 1.5;

/// What has happened to an actor since the last [`World::take_changes`].
///
/// ```
/// # use replicate_core::{ActorChange, Classes, World, prelude::*};
/// # #[derive(Actor, Default)]
/// # struct Barrel;
/// # let mut world = World::new(Classes::new().with::<Barrel>())?;
/// let barrel = world.spawn(Barrel, SpawnParams::default());
/// assert_eq!(world.take_changes(), [ActorChange::Appeared(barrel.upcast())]);
/// world.destroy(barrel)?;
/// assert_eq!(world.take_changes(), [ActorChange::Gone(barrel.upcast())]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActorChange {
    /// It is new here: it was spawned or placed, or has become relevant.
    Appeared(ActorRef),
    /// Its fields or its [`info`](World::info) may differ: an update or a call has arrived for it, or code has had it
    /// through [`update`](World::update). Its own `tick` counts only if that has changed its `info`, or a replicated
    /// field by enough to be sent.
    Changed(ActorRef),
    /// Its [drawn location](crate::ActorInfo::drawn_location) or rotation differs. On a client that happens between
    /// updates too.
    Moved(ActorRef),
    /// It has gone, for the reason that [`World::why_gone`] gives. Unless it was destroyed, it may appear again under the
    /// same handle.
    Gone(ActorRef),
}

/// All of an actor's `info` that does not follow from the time or from other actors.
#[derive(PartialEq)]
struct Info {
    roles: [Role; 2],
    flags: Flags,
    connection: Option<ConnectionId>,
    handles: [ActorId; 5],
    vectors: [Option<Vector>; 4],
    rotation: Rotator,
    room: Room,
    numbers: [Option<f32>; 3],
    expiry: Expiry,
}

impl Info {
    fn of(slot: &Slot) -> Self {
        let extra = slot.extra();
        Self {
            roles: [slot.role, slot.remote_role],
            flags: slot.flags,
            connection: slot.connection,
            handles: [slot.owner, slot.instigator, extra.parent, extra.footing.base, extra.view_target],
            vectors: [Some(slot.location), Some(slot.velocity), Some(extra.offset), extra.view_location],
            rotation: slot.rotation,
            room: slot.room,
            numbers: [Some(slot.cull_distance), Some(slot.update_frequency), extra.priority],
            expiry: extra.expiry,
        }
    }
}

#[derive(Default)]
struct Entry {
    /// Its state as last reported, if its class ticks and so has it mutably whether it changes or not.
    baseline: Option<Box<(Shadow, Info)>>,
    is_accessed: bool,
    /// Whether the slot's actor has been reported, and so has a `pose`.
    is_known: bool,
    is_written: bool,
    is_listed: bool,
    is_attached: bool,
    /// As last reported.
    pose: Pose,
    /// On a client, its pose as last received.
    heading_for: Pose,
    /// The world's time at which it is sure to have started any movement that it has been sent.
    stirs_until: f64,
}

/// Its size follows the number of actors, however long the game waits to read it.
#[derive(Default)]
pub(super) struct Journal {
    /// By slot.
    entries: Vec<Entry>,
    /// The slots to visit in the next report.
    listed: Vec<SlotIndex>,
    gone: Vec<(ActorId, EndReason)>,
    /// Those of the last report.
    reported_gone: FxHashMap<ActorId, EndReason>,
    /// Whether time has passed since then. Until it has, only a write moves anything.
    has_ticked: bool,
    scratch: CaptureScratch,
}

impl Journal {
    pub fn note_write(&mut self, index: SlotIndex) {
        self.note_access(index);
        self.entries[index.as_usize()].is_written = true;
    }

    /// Notes that an actor's own code may have changed it.
    pub fn note_access(&mut self, index: SlotIndex) {
        if self.entries.len() <= index.as_usize() {
            self.entries.resize_with(index.as_usize() + 1, Entry::default);
        }
        let entry = &mut self.entries[index.as_usize()];
        entry.is_accessed = true;
        if !mem::replace(&mut entry.is_listed, true) {
            self.listed.push(index);
        }
    }

    pub fn note_tick(&mut self) {
        self.has_ticked = true;
    }

    pub fn note_end(&mut self, index: SlotIndex, id: ActorId, reason: EndReason) {
        if let Some(entry) = self.entries.get_mut(index.as_usize()) {
            entry.baseline = None;
            self.gone.extend(mem::take(&mut entry.is_known).then_some((id, reason)));
        }
    }
}

impl World {
    /// Takes what has happened to actors since the last call. The first call reports every actor as having appeared, and
    /// nothing is tracked before it. Later ones cost in proportion to what has changed or is moving.
    ///
    /// Those that have gone come first, and all others resolve. One that has just appeared is not also reported as
    /// changed or moved, and one that came and went between two calls is left out.
    pub fn take_changes(&mut self) -> Vec<ActorChange> {
        let mut journal = self.journal.take().unwrap_or_else(|| {
            let mut journal = Box::<Journal>::default();
            self.slots.indices().for_each(|index| journal.note_write(index));
            journal
        });
        let Journal { entries, listed, gone, reported_gone, has_ticked, scratch } = &mut *journal;
        let has_ticked = mem::take(has_ticked);
        let mut changes: Vec<_> = gone.iter().map(|(id, _)| ActorChange::Gone(id.typed())).collect();
        *reported_gone = gone.drain(..).collect();
        changes.reserve(if has_ticked { 2 * listed.len() } else { 0 });
        listed.retain(|&index| {
            let entry = &mut entries[index.as_usize()];
            if !(has_ticked || entry.is_accessed || entry.is_attached) {
                return true;
            }
            let is_alive = self.slots[index].is_alive();
            if is_alive && mem::take(&mut entry.is_accessed) {
                entry.is_written |= self.update_baseline(&self.slots[index], &mut entry.baseline, scratch);
            }
            entry.is_listed = is_alive && self.report(index, entry, &mut changes);
            entry.is_listed
        });
        self.journal = Some(journal);
        changes
    }

    /// The [drawn pose](crate::ActorInfo::drawn_pose) that [`take_changes`](Self::take_changes) last found an actor at. It
    /// spares working that out again for each that has moved.
    #[inline]
    pub fn reported_pose(&self, handle: ActorRef<impl ?Sized>) -> Option<(Vector, Rotator)> {
        let entry = self.journal.as_ref()?.entries.get(self.slots.find(ActorId::of(handle))?.as_usize())?;
        entry.is_known.then_some((entry.pose.location, entry.pose.rotation))
    }

    /// Why an actor has gone, if the last [`take_changes`](Self::take_changes) said that it has.
    pub fn why_gone(&self, handle: ActorRef<impl ?Sized>) -> Option<EndReason> {
        self.journal.as_ref()?.reported_gone.get(&ActorId::of(handle)).copied()
    }

    /// Returns whether an actor that code has had mutably is to count as changed.
    fn update_baseline(
        &self,
        slot: &Slot,
        baseline: &mut Option<Box<(Shadow, Info)>>,
        scratch: &mut CaptureScratch,
    ) -> bool {
        let class = slot.class;
        let Some(actor) = slot.actor.as_deref().filter(|_| class.ticks()) else { return true };
        let new =
            || Box::new((Shadow::new(&class.layout, Snapshot::blank(&class.layout), class.copies), Info::of(slot)));
        let (shadow, info) = &mut **baseline.get_or_insert_with(new);
        let mut capture = Capture::new(&class.layout, shadow, scratch, self.limits);
        // A value that cannot be sent as it is cannot be compared either.
        let mut is_flawed = false;
        capture::capture_fields(class, actor, &mut capture, |_| true, &mut |_, _| is_flawed = true);
        (mem::replace(info, Info::of(slot)) != *info) | is_flawed | !scratch.changes.is_empty()
    }

    /// Returns whether the actor may move again without a write.
    fn report(&self, index: SlotIndex, entry: &mut Entry, changes: &mut Vec<ActorChange>) -> bool {
        let slot = &self.slots[index];
        let (actor, pose, is_written) = (slot.id.typed(), self.drawn_pose_at(index), mem::take(&mut entry.is_written));
        let last = mem::replace(&mut entry.pose, pose);
        if mem::replace(&mut entry.is_known, true) {
            changes.extend(is_written.then_some(ActorChange::Changed(actor)));
            changes.extend((!pose.is_identical_to(&last)).then_some(ActorChange::Moved(actor)));
        } else {
            changes.push(ActorChange::Appeared(actor));
        }
        if is_written && self.net_mode == NetMode::Client {
            let is_sent_on = !mem::replace(&mut entry.heading_for, slot.into()).is_identical_to(&slot.into());
            if is_sent_on || slot.velocity != Vector::ZERO {
                entry.stirs_until = self.elapsed() + STIRRING;
            }
        }
        entry.is_attached = slot.extra().parent != ActorId::NONE || slot.extra().footing.base != ActorId::NONE;
        // What is attached is drawn where its parent is drawn, which no write to it announces.
        entry.is_attached || !pose.is_identical_to(&Pose::from(slot)) || self.elapsed() < entry.stirs_until
    }

    /// Notes a change that no server is to hear of.
    #[inline]
    pub(super) fn note_write(&mut self, index: SlotIndex) {
        if let Some(journal) = &mut self.journal {
            journal.note_write(index);
        }
    }
}
