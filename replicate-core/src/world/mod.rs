//! The actors of one machine.

mod access;
mod audience;
mod bases;
mod calls;
mod changes;
mod console;
mod copies;
mod emitted;
pub mod engine;
mod grid;
mod groups;
mod host;
mod lifecycle;
mod loans;
mod map;
pub mod motion;
mod orphans;
mod outbox;
mod placement;
mod players;
mod proxy_writes;
mod registry;
mod requests;
mod rooms;
mod run;
mod save;
mod search;
mod simulated;
mod slots;
mod spawn_params;
mod timers;
mod tracker;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

pub use audience::{Audience, Viewer};
pub use changes::ActorChange;
pub use copies::{Observer, WorldFull};
pub use grid::Grid;
pub use groups::Handles;
pub(crate) use loans::address_of;
pub use map::{Map, Placed, digest_map};
pub use outbox::{Caller, Outbox, OutgoingCall, OutgoingReply, Target};
pub use players::{LinkState, Players};
pub use requests::Answer;
pub use save::{Lost, SaveError, SaveReport, Saved};
pub use slots::{DirtyFlags, Extra, LostParent, Slot, SlotIndex, Slots};
pub use spawn_params::SpawnParams;
pub(crate) use timers::Plan;
pub use timers::TimerHandle;
pub use tracker::{ChangeTracker, Tracked, Tracking, Turn};

use self::registry::Registry;
use self::slots::Tie;
use crate::class::{ClassError, Classes, Flags, capture};
use crate::error::Refused;
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::Vector;
use crate::problem::{Problem, ProblemKind, Problems};
use crate::role::{ConnectionId, NetMode, Role};
use crate::state::Snapshot;
use crate::wire::ValueLimits;

/// The longest that one tick counts as, so that no sum of times overflows or comes to a stop.
pub const MAX_TICK: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// The actors of one machine: a server, a client, or a game with no network.
///
/// Servers and clients each own one and tick it. Actor code reaches it through a [`Context`](crate::Context).
///
/// ```
/// use replicate_core::{Classes, World, prelude::*};
///
/// #[derive(Actor, Default)]
/// struct Door {
///     #[replicated]
///     is_open: bool,
/// }
///
/// let mut world = World::new(Classes::new().with::<Door>())?;
/// let door = world.spawn(Door::default(), SpawnParams::default());
/// world.update(door, |door, _| door.is_open = true)?;
/// assert!(world.get(door)?.is_open);
///
/// world.destroy(door)?;
/// assert!(!world.contains(door));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    slots: Slots,
    players: Players,
    problems: Problems,
    outbox: Outbox,
    limits: ValueLimits,
    /// The client whose call is about to run.
    caller: Option<Caller>,
    /// Whether `demo` calls have a recorder to go to.
    is_recording: bool,
    net_mode: NetMode,
    now: Duration,
    registry: Registry,
    /// Of the actors that have a cull distance. A client has no use for it.
    grid: Grid,
    searches: search::Searches,
    queue: run::Queue,
    loans: loans::Loans,
    /// The slots and origins of the actors that are lent together.
    together: Vec<(SlotIndex, usize)>,
    /// What is added to all that happens to an actor just now.
    marks: DirtyFlags,
    timers: timers::Timers,
    requests: requests::Requests,
    /// Whether any actor has been outside the main room.
    has_rooms: bool,
    map: map::LoadedMap,
    /// The slots that are dirty. Only a server keeps them; it also decides when dead actors are released.
    dirty: Option<Vec<SlotIndex>>,
    expiries: BTreeSet<(Duration, SlotIndex)>,
    emitted: emitted::Emitted,
    proxy_checks: proxy_writes::ProxyChecks,
    host: host::Host,
    /// Kept once the game has asked for changes.
    journal: Option<Box<changes::Journal>>,
    copies: copies::Copies,
    motion: motion::Motion,
    observer: Option<Box<dyn Observer>>,
    /// The actors to tick, kept for its memory.
    ticking: Vec<(SlotIndex, ActorId)>,
}

impl World {
    /// A standalone world with no map, for a game or test that needs no network.
    ///
    /// # Errors
    /// If two classes have the same name, or one has a field or argument that cannot be sent.
    pub fn new(classes: Classes) -> Result<Self, ClassError> {
        Self::with_mode(classes, NetMode::Standalone, ValueLimits::default())
    }

    fn with_mode(classes: Classes, net_mode: NetMode, limits: ValueLimits) -> Result<Self, ClassError> {
        let slots = Slots::default();
        let limits = ValueLimits { run: slots.run().tag(), ..limits };
        let registry = Registry::new(classes, limits)?;
        Ok(Self {
            motion: motion::Motion::new(&registry),
            slots,
            players: Players::default(),
            problems: Problems::default(),
            outbox: Outbox::default(),
            limits,
            caller: None,
            is_recording: false,
            net_mode,
            now: Duration::ZERO,
            registry,
            grid: Grid::default(),
            searches: search::Searches::default(),
            queue: run::Queue::default(),
            loans: loans::Loans::default(),
            together: Vec::new(),
            marks: DirtyFlags::empty(),
            timers: timers::Timers::default(),
            requests: requests::Requests::default(),
            has_rooms: false,
            map: map::LoadedMap::default(),
            dirty: None,
            expiries: BTreeSet::new(),
            emitted: emitted::Emitted::default(),
            proxy_checks: proxy_writes::ProxyChecks::default(),
            host: host::Host::new(limits),
            journal: None,
            copies: copies::Copies::default(),
            observer: None,
            ticking: Vec::new(),
        })
    }

    /// What this machine is to the game.
    #[inline]
    pub fn net_mode(&self) -> NetMode {
        self.net_mode
    }

    /// The seconds for which this world has been ticked. After a [`load`](Self::load) it goes on from the saved time.
    pub fn time(&self) -> f64 {
        self.elapsed() + if self.net_mode == NetMode::Client { 0.0 } else { self.motion.time_shift() as f64 / 1e3 }
    }

    /// The time that packets bear, which never jumps.
    fn elapsed(&self) -> f64 {
        self.now.as_secs_f64()
    }

    /// Advances the time, runs every `tick`, `state_code` and timer that is due, ends the actors whose life span is over,
    /// fires `notify_host`, and hands over replies. A server or client does this to its own world in each of its ticks. A
    /// `dt` of over a year counts as one year.
    pub fn tick(&mut self, dt: Duration) {
        let _span = tracing::debug_span!("tick_world").entered();
        let dt = dt.min(MAX_TICK);
        self.release();
        self.notify_gathered();
        self.now = self.now.saturating_add(dt);
        self.journal.iter_mut().for_each(|journal| journal.note_tick());
        self.tick_motion(dt);
        self.tick_actors(dt.as_secs_f32());
        self.run_timers();
        self.expire_actors();
        self.notify_host();
        self.deliver_replies();
        self.check_proxies();
    }

    /// Leaves a value, such as a sound or an effect, for the host engine. The newest 4,096 of a type are kept; the loss
    /// of older ones is reported as an [`Overflow`](ProblemKind::Overflow).
    pub fn emit<E: Send + Sync + 'static>(&mut self, value: E) {
        self.emitted.push(value, &mut self.problems);
    }

    /// Takes the emitted values of one type, oldest first.
    pub fn take_emitted<E: Send + Sync + 'static>(&mut self) -> Vec<E> {
        self.emitted.take()
    }

    /// Takes the newest 256 problems, oldest first. If there were more, the first is an
    /// [`Overflow`](ProblemKind::Overflow) that says so. They are also logged through `tracing`.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        self.problems.take()
    }

    /// How many problems of a kind there have ever been.
    pub fn problem_count(&self, kind: ProblemKind) -> u64 {
        self.problems.count(kind)
    }

    /// On a server, the connections that are admitted and have not ended, oldest first.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> + use<> {
        let up = self.players.connections().filter(|&connection| self.players.link(connection).is_up);
        up.collect::<Vec<_>>().into_iter()
    }

    /// On a server, whether a player's link has dropped and their place is being held for them.
    pub fn is_away(&self, connection: ConnectionId) -> bool {
        self.players.is_away(connection)
    }

    /// On a server, the controllers of a connection, oldest first.
    pub fn controllers(&self, connection: ConnectionId) -> impl Iterator<Item = ActorRef> + use<> {
        let slots = self.players.controllers(connection).iter();
        slots.map(|&slot| self.slots[slot].id.typed()).collect::<Vec<_>>().into_iter()
    }

    /// Ends a connection at the end of this tick, after the reliable calls made so far. The client is told `reason`.
    ///
    /// # Errors
    /// [`Refused::NoSuchConnection`] if it is not one of this server's, or has ended.
    pub fn kick(&mut self, connection: ConnectionId, reason: impl Into<String>) -> Result<(), Refused> {
        self.players.kick(connection, reason.into()).then_some(()).ok_or(Refused::NoSuchConnection)
    }

    /// Whether this machine would send the actor to anyone it is relevant to.
    #[inline]
    pub(crate) fn is_replicated(&self, slot: &Slot) -> bool {
        let flags = slot.flags;
        self.net_mode != NetMode::Client
            && slot.remote_role != Role::None
            && self.registry.is_registered(slot.class_id)
            && !flags.has(Flags::TORN_OFF)
            && (!flags.has(Flags::IS_STATIC) || flags.has(Flags::ALWAYS_RELEVANT))
            && !(flags.has(Flags::KEPT) && flags.has(Flags::CLIENT_AUTHORITATIVE))
    }

    pub(crate) fn limits(&self) -> ValueLimits {
        self.limits
    }

    #[inline]
    pub(crate) fn slot_mut(&mut self, index: SlotIndex) -> &mut Slot {
        &mut self.slots[index]
    }

    /// An actor's state as it is now, unless its code is running.
    fn peek(&self, slot: &Slot) -> Option<Snapshot> {
        Some(capture::snapshot_of(slot.class, slot.actor.as_deref()?, &slot.builtins(), self.limits, &mut |_, _| {}))
    }

    /// Notes what has happened to an actor, for the server's next flush, the host's next diff and the engine.
    #[inline]
    pub(crate) fn mark_dirty(&mut self, index: SlotIndex, dirty: DirtyFlags) {
        let (slot, dirty) = (&mut self.slots[index], dirty | self.marks);
        if let Some(listed) = &mut self.dirty {
            if slot.dirty.is_empty() {
                listed.push(index);
            }
            slot.dirty |= dirty;
        }
        let notifies_host = slot.class.notifies_host;
        if slot.role < Role::Authority && !slot.awaits_proxy_check && slot.is_alive() {
            self.queue_proxy_check(index);
        }
        if notifies_host {
            self.mark_for_host(index, dirty);
        }
        if let Some(journal) = &mut self.journal {
            journal.note_access(index);
        }
    }

    /// Reports a refusal too, because game code rarely has a use for the result.
    #[cold]
    pub(crate) fn refuse<T>(&mut self, index: SlotIndex, operation: &'static str, why: Refused) -> Result<T, Refused> {
        self.problems.report(ProblemKind::Refused, (self.slots[index].class.name, operation), None, why);
        Err(why)
    }

    /// Refuses a setting that is not a finite number of zero or more.
    pub(crate) fn check_amount(
        &mut self,
        index: SlotIndex,
        operation: &'static str,
        amount: Option<f32>,
    ) -> Result<(), Refused> {
        match amount {
            Some(amount) if !(0.0..f32::INFINITY).contains(&amount) => {
                self.refuse(index, operation, Refused::InvalidNumber)
            }
            _ => Ok(()),
        }
    }

    /// Refuses a vector with a NaN or an infinity in it.
    #[inline]
    pub(crate) fn check_vector(
        &mut self,
        index: SlotIndex,
        operation: &'static str,
        vector: Vector,
    ) -> Result<(), Refused> {
        if is_finite(vector) { Ok(()) } else { self.refuse(index, operation, Refused::InvalidNumber) }
    }
}

#[inline]
fn is_finite(vector: Vector) -> bool {
    vector.x.is_finite() & vector.y.is_finite() & vector.z.is_finite()
}

impl AsRef<Self> for World {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actors = self.registry.actor_count();
        f.debug_struct("World")
            .field("net_mode", &self.net_mode)
            .field("time", &self.now)
            .field("actors", &actors)
            .finish()
    }
}
