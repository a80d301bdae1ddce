//! Where actors live, and how a handle finds its own.

mod generations;
mod restrictions;
mod ties;

use std::collections::VecDeque;
use std::fmt;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

pub use self::restrictions::LostParent;
pub(super) use self::restrictions::{Access, Answers, Parent, Restrictions, Rule};
pub(crate) use self::ties::Tie;
use self::ties::Ties;
use crate::actor::AnyActor;
use crate::class::{Class, ClassId, Flags, Kind};
use crate::end_reason::EndReason;
use crate::id::{ActorId, Origin, Run};
use crate::math::{Rotator, Vector};
use crate::motion::Footing;
use crate::prefetch::prefetch;
use crate::role::{ConnectionId, Role};
use crate::room::Room;
use crate::state::Snapshot;
use crate::state::builtin::{Builtins, Expiry, Status};
use crate::wire::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Alive,
    /// Its destruction is queued.
    Dying,
    /// Handles no longer resolve, but a server has yet to send its last calls.
    Dead,
    Free,
}

/// An actor's place among a world's slots. Another actor may have it once this one is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotIndex(u32);

impl SlotIndex {
    /// The slot at this place.
    #[inline]
    pub fn from_usize(place: usize) -> Self {
        Self(place as u32)
    }

    /// Its place.
    #[inline]
    pub fn as_usize(self) -> usize {
        self.0 as usize
    }
}

/// Where in the grid an actor is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GridSpot {
    pub cell: u32,
    pub index: u32,
}

impl GridSpot {
    pub const NONE: Self = Self { cell: u32::MAX, index: 0 };
}

bitflags::bitflags! {
    /// What has happened to an actor since the server last asked.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DirtyFlags: u8 {
        /// Its fields or built-in values may have changed.
        const WRITTEN = 1;
        /// Something that relevancy or conditions depend on has changed.
        const RELEVANCY = 1 << 1;
        /// It is due now.
        const FORCED = 1 << 2;
        /// It is new.
        const SPAWNED = 1 << 3;
        /// Clients are to apply its state together with that of the others that have this.
        const GROUPED = 1 << 4;
        /// It was moved as part of that.
        const MOVED = 1 << 5;
        /// All that is attached to it has `RELEVANCY` too.
        const WITH_ATTACHED = 1 << 6;
        /// So has all that it owns.
        const WITH_OWNED = 1 << 7;
    }
}

impl DirtyFlags {
    /// What happens to each actor of a group.
    pub(super) const GROUPING: Self = Self::GROUPED.union(Self::FORCED);
}

/// An actor, and all that the world keeps about it. Only the world changes it.
pub struct Slot {
    /// Its id.
    pub id: ActorId,
    /// Its class.
    pub class: &'static Class,
    /// That class's id.
    pub class_id: ClassId,
    /// Its role here.
    pub role: Role,
    /// Its role on the other side.
    pub remote_role: Role,
    /// Its flags.
    pub flags: Flags,
    /// The connection that its owner chain ends in. On a client, its own if it owns the actor.
    pub connection: Option<ConnectionId>,
    /// Its owner.
    pub owner: ActorId,
    /// Its instigator.
    pub instigator: ActorId,
    /// Where it is.
    pub location: Vector,
    /// Which room that is in.
    pub room: Room,
    /// Why it is ending, once it is.
    pub end_reason: Option<EndReason>,
    /// How far away it is culled; infinite if never.
    pub cull_distance: f32,
    /// How often a second it may be checked for changes.
    pub update_frequency: f32,
    pub(crate) rotation: Rotator,
    pub(crate) velocity: Vector,
    /// `None` while its code runs.
    pub(crate) actor: Option<Box<dyn AnyActor>>,
    pub(crate) life: Life,
    pub(crate) dirty: DirtyFlags,
    /// Whether it waits to be compared with what it has received.
    pub(crate) awaits_proxy_check: bool,
    /// How often code has had it mutably. It wraps.
    pub(crate) loans: u32,
    /// Its index among its class's members.
    pub(crate) member_index: u32,
    pub(crate) grid_spot: GridSpot,
    generation: u32,
    pub(crate) extra: LazyExtra,
}

/// What most actors never use.
#[derive(Debug, Default)]
pub struct Extra {
    /// What it is attached to.
    pub parent: ActorId,
    /// How far its ambient sound carries.
    pub ambient_radius: Option<f32>,
    pub(crate) offset: Vector,
    pub(crate) always_relevant_distance: Option<Option<f32>>,
    pub(crate) priority: Option<f32>,
    /// When its life span ends.
    pub expiry: Expiry,
    ties: Ties,
    pub(crate) restrictions: Option<Box<Restrictions>>,
    pub(crate) view_target: ActorId,
    pub(crate) view_location: Option<Vector>,
    pub(crate) replicate_all_pawns: bool,
    pub(crate) teleports: u8,
    /// The part of a predicted move that has been run, and is not yet due to be seen.
    pub(crate) lead: Vector,
    pub(crate) footing: Footing,
    /// The lead in the frame of its base.
    pub(crate) lead_on_base: Vector,
}

/// An [`Extra`] that takes no memory until it is first changed.
#[derive(Default)]
pub(crate) struct LazyExtra(Option<Box<Extra>>);

impl LazyExtra {
    pub fn get_mut(&mut self) -> &mut Extra {
        self.0.get_or_insert_default()
    }
}

static NO_EXTRA: Extra = Extra {
    parent: ActorId::NONE,
    ambient_radius: None,
    offset: Vector::ZERO,
    always_relevant_distance: None,
    priority: None,
    expiry: Expiry::Unset,
    ties: Ties::NONE,
    restrictions: None,
    view_target: ActorId::NONE,
    view_location: None,
    replicate_all_pawns: false,
    teleports: 0,
    lead: Vector::ZERO,
    footing: Footing::NONE,
    lead_on_base: Vector::ZERO,
};

impl Slot {
    /// One with its class's defaults, which is free if it has no actor.
    fn new(
        id: ActorId,
        (class, class_id): (&'static Class, ClassId),
        generation: u32,
        actor: Option<Box<dyn AnyActor>>,
    ) -> Self {
        Self {
            id,
            class,
            class_id,
            role: Role::Authority,
            remote_role: class.defaults.remote_role,
            flags: class.defaults.flags(),
            connection: None,
            owner: ActorId::NONE,
            instigator: ActorId::NONE,
            location: Vector::ZERO,
            room: Room::MAIN,
            end_reason: None,
            cull_distance: class.defaults.cull_distance.unwrap_or(f32::INFINITY),
            update_frequency: class.defaults.update_frequency(),
            rotation: Rotator::ZERO,
            velocity: Vector::ZERO,
            life: if actor.is_some() { Life::Alive } else { Life::Free },
            dirty: DirtyFlags::empty(),
            awaits_proxy_check: false,
            loans: 0,
            member_index: 0,
            grid_spot: GridSpot::NONE,
            generation,
            extra: LazyExtra::default(),
            actor,
        }
    }

    /// Whether handles resolve to it.
    #[inline]
    pub fn is_alive(&self) -> bool {
        matches!(self.life, Life::Alive | Life::Dying)
    }

    /// Whether it is the owner of any actor here.
    pub fn owns_any(&self) -> bool {
        !self.extra().tied(Tie::Owned).is_empty()
    }

    /// Which way it faces.
    pub fn rotation(&self) -> Rotator {
        self.rotation
    }

    /// Starts to bring the actor's struct into the cache.
    #[inline]
    pub fn prefetch_actor(&self) {
        self.actor.as_deref().into_iter().for_each(prefetch);
    }

    /// Its rarely used values.
    #[inline]
    pub fn extra(&self) -> &Extra {
        self.extra.0.as_deref().unwrap_or(&NO_EXTRA)
    }

    /// Where others are to see it.
    #[inline]
    pub(crate) fn shown_location(&self) -> Vector {
        self.extra.0.as_ref().map_or(self.location, |extra| self.location - extra.lead)
    }

    /// Whether it is hidden, and cannot be bumped into or heard either.
    #[inline]
    pub fn is_unseen(&self) -> bool {
        self.flags.has(Flags::HIDDEN | Flags::ONLY_OWNER_SEE)
            && !self.flags.has(Flags::BLOCK_ACTORS)
            && self.extra().ambient_radius.is_none()
    }

    /// How near a pawn is relevant whatever hides it.
    #[inline]
    pub fn always_relevant_distance(&self) -> Option<f32> {
        self.extra().always_relevant_distance.unwrap_or(self.class.defaults.always_relevant_distance)
    }

    /// On a server, the connection that moves it by its inputs, and so is sent corrections in place of movement.
    #[inline]
    pub fn predicting_connection(&self) -> Option<ConnectionId> {
        self.connection.filter(|_| {
            self.remote_role == Role::AutonomousProxy
                && self.class.defaults.motion.predictor.is_some()
                && !self.flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY)
        })
    }

    #[inline]
    pub(crate) fn builtins(&self) -> Builtins {
        let extra = self.extra();
        let (hidden, is_player) = (self.flags.has(Flags::HIDDEN), self.flags.has(Flags::PLAYER));
        Builtins {
            location: self.shown_location(),
            velocity: self.velocity,
            rotation: self.rotation,
            status: Status { remote_role: self.remote_role, hidden, is_player, teleports: self.extra().teleports },
            owner: self.owner,
            instigator: self.instigator,
            parent: extra.parent,
            offset: if extra.footing.base == ActorId::NONE {
                extra.offset
            } else {
                extra.footing.offset - extra.lead_on_base
            },
            base: extra.footing.base,
            expiry: extra.expiry,
            room: self.room,
        }
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.class.name, self.id)
    }
}

/// Every slot of a world.
#[derive(Debug, Default)]
pub struct Slots {
    slots: Vec<Slot>,
    free: VecDeque<SlotIndex>,
    /// The slots of actors whose ids were given out elsewhere, and so do not name their slot.
    foreign: FxHashMap<ActorId, SlotIndex>,
    run: Run,
    /// The generation at which a new slot starts.
    first_generation: u32,
}

impl Slots {
    /// What tells this world's ids from another's once they are saved.
    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// Has saved ids pass between this world, which has no actors yet, and another.
    pub(crate) fn share_run(&mut self, other: &Self) {
        self.run = other.run.clone();
    }

    /// The slot of a living actor.
    #[inline]
    pub fn find(&self, id: ActorId) -> Option<SlotIndex> {
        match self.slots.get(id.index() as usize) {
            // A load can give the id of an actor that it has just removed to another slot.
            Some(slot) if slot.id == id && slot.is_alive() => Some(SlotIndex(id.index())),
            _ => self.foreign.get(&id).copied(),
        }
    }

    /// A living actor.
    #[inline]
    pub fn get(&self, id: ActorId) -> Option<&Slot> {
        self.find(id).map(|index| &self[index])
    }

    /// Every index, of free slots too.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = SlotIndex> + ExactSizeIterator + use<> {
        (0..self.slots.len() as u32).map(SlotIndex)
    }

    /// An actor's owner, that one's owner, and so on. A server could send a cycle, so the walk is bounded.
    pub fn owners(&self, actor: &Slot) -> impl Iterator<Item = &Slot> {
        std::iter::successors(self.get(actor.owner), |owner| self.get(owner.owner)).take(self.slots.len())
    }

    /// An actor's priority: its own, or else its class's, or else its kind's.
    pub fn net_priority(&self, actor: &Slot) -> f32 {
        let controls = |above: &Slot| above.flags.has(Flags::PLAYER) || above.class.defaults.kind == Kind::Controller;
        let of_kind = || {
            actor
                .class
                .defaults
                .kind
                .priority(|| actor.connection.is_some() || controls(actor) || self.owners(actor).any(controls))
        };
        actor.extra().priority.or(actor.class.defaults.net_priority).unwrap_or_else(of_kind)
    }

    /// What an actor is attached to, what that is attached to, and so on.
    pub fn parents(&self, actor: &Slot) -> impl Iterator<Item = &Slot> {
        let parent = |child: &Slot| self.get(child.extra().parent);
        std::iter::successors(parent(actor), move |&child| parent(child)).take(self.slots.len())
    }

    /// An actor's parent or base, that one's, and so on.
    pub(crate) fn carriers(&self, actor: &Slot) -> impl Iterator<Item = &Slot> {
        let carrier = |carried: &Slot| self.get(carried.extra().parent).or(self.get(carried.extra().footing.base));
        std::iter::successors(carrier(actor), move |&carried| carrier(carried)).take(self.slots.len())
    }

    /// Adds an actor with its class defaults, under the given id or a new one of that origin.
    pub(crate) fn insert(
        &mut self,
        id: Result<ActorId, Origin>,
        (class, class_id): (&'static Class, ClassId),
        actor: Box<dyn AnyActor>,
    ) -> SlotIndex {
        let index = self.free.pop_front().unwrap_or(SlotIndex::from_usize(self.slots.len()));
        let generation =
            self.slots.get(index.as_usize()).map_or(self.first_generation, |previous| previous.generation + 1);
        let slot = Slot::new(
            id.unwrap_or_else(|origin| ActorId::new(origin, generation, index.0)).in_run(self.run.tag()),
            (class, class_id),
            generation,
            Some(actor),
        );
        if slot.id.index() != index.0 {
            self.foreign.insert(slot.id, index);
        }
        match self.slots.get_mut(index.as_usize()) {
            Some(previous) => *previous = slot,
            None => {
                // Slots are large, and doubling would leave up to half of them unused.
                if self.slots.len() == self.slots.capacity() {
                    self.slots.reserve_exact(self.slots.len() / 4 + 16);
                }
                self.slots.push(slot);
            }
        }
        index
    }

    /// Gives a copy the flags, owner, instigator and attachment that its original has in `state`.
    pub(crate) fn copy_builtins(&mut self, index: SlotIndex, state: &Snapshot) {
        let (run, slot) = (self.run.tag(), &mut self[index]);
        let layout = &slot.class.layout;
        let lanes = |offset: usize| state.lanes(&layout.properties[layout.first_trailing() + offset]);
        let id = |offset: usize| ActorId::from_bits(Scalar::Handle.unpack(lanes(offset)) as u64).in_run(run);
        let (status, parent) = (state.status(layout), id(3));
        (slot.owner, slot.instigator) = (id(1), id(2));
        slot.flags.set(Flags::HIDDEN, status.hidden);
        slot.flags.set(Flags::PLAYER, status.is_player);
        if status.teleports != slot.extra().teleports {
            slot.extra.get_mut().teleports = status.teleports;
        }
        if parent != ActorId::NONE || slot.extra().parent != ActorId::NONE {
            let extra = slot.extra.get_mut();
            let offset = layout.movement.location.restore_vector(lanes(4));
            (extra.parent, extra.offset) = (parent, if parent == ActorId::NONE { Vector::ZERO } else { offset });
        }
    }

    /// Gives a copy the footing that its original has in `state`.
    pub(crate) fn copy_footing(&mut self, index: SlotIndex, state: &Snapshot) {
        let (run, slot) = (self.run.tag(), &mut self[index]);
        let layout = &slot.class.layout;
        let [offset, base] = layout.footing().map(|property| state.lanes(&layout.properties[property]));
        let base = ActorId::from_bits(Scalar::Handle.unpack(base) as u64).in_run(run);
        if base != ActorId::NONE || slot.extra().footing.base != ActorId::NONE {
            slot.extra.get_mut().footing =
                Footing { base, offset: layout.movement.location.restore_vector(offset), yaw: 0 };
        }
    }

    /// Stops an actor's handle from resolving.
    pub(crate) fn bury(&mut self, index: SlotIndex) {
        let slot = &mut self.slots[index.as_usize()];
        slot.life = Life::Dead;
        self.foreign.remove(&slot.id);
    }

    /// Drops a dead actor. A slot that has used up its generations is never used again.
    pub(crate) fn release(&mut self, index: SlotIndex) {
        let slot = &mut self.slots[index.as_usize()];
        (slot.id, slot.life, slot.extra, slot.actor) = (ActorId::NONE, Life::Free, LazyExtra::default(), None);
        if slot.generation < ActorId::LAST_GENERATION {
            self.free.push_back(index);
        }
    }
}

impl Index<SlotIndex> for Slots {
    type Output = Slot;
    #[inline]
    fn index(&self, index: SlotIndex) -> &Slot {
        &self.slots[index.as_usize()]
    }
}

impl IndexMut<SlotIndex> for Slots {
    #[inline]
    fn index_mut(&mut self, index: SlotIndex) -> &mut Slot {
        &mut self.slots[index.as_usize()]
    }
}
