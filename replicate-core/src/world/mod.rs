//! The actors of one machine.

mod access;
mod changes;
mod grid;
mod host;
mod info;
mod ledger;
mod lifecycle;
mod map;
pub mod motion;
mod placement;
mod players;
pub mod receiving;
pub mod recording;
mod references;
pub mod relaying;
mod run;
pub mod sending;
mod slots;
mod spawn_params;

use std::any::{Any, TypeId};
use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::time::Duration;

pub use changes::ActorChange;
pub use grid::{Grid, GridEntry};
pub use info::ActorInfo;
pub use map::{Map, Placed};
pub use players::{LinkState, Player, Players};
use rustc_hash::FxHashMap;
pub use slots::{DirtyFlags, Extra, Slot, SlotIndex, SlotNumber, Slots, Touch};
pub use spawn_params::SpawnParams;

use crate::class::{ClassError, Classes, Flags, Registry};
use crate::error::Refused;
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::problem::{Problem, ProblemKind, Problems};
use crate::role::{ConnectionId, NetMode, Role};
use crate::stub::Outbox;
use crate::wire::ValueLimits;

/// How many emitted values of one type are kept until they are taken.
const EMITTED_KEPT: usize = 4096;

/// The actors of one machine: a server, a client, or a game with no network.
///
/// Servers and clients each own one and tick it. Actor code reaches it through a [`Context`](crate::Context).
pub struct World {
    pub(crate) slots: Slots,
    pub(crate) players: Players,
    pub(crate) problems: Problems,
    pub(crate) outbox: Outbox,
    pub(crate) limits: ValueLimits,
    /// The client whose call is about to run.
    pub(crate) caller: Option<ConnectionId>,
    /// Whether `demo` calls have a recorder to go to.
    pub(crate) is_recording: bool,
    net_mode: NetMode,
    now: Duration,
    registry: Registry,
    grid: Grid,
    queue: run::Queue,
    map: map::LoadedMap,
    /// The slots whose `touch` is set. Only a server keeps them; it also decides when dead actors are released.
    touched: Option<Vec<u32>>,
    expiries: BTreeSet<(Duration, u32)>,
    /// A `VecDeque<E>` for each type `E`.
    emitted: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
    host: host::HostCopies,
    /// Kept once the game has asked for changes.
    journal: Option<Box<changes::Journal>>,
    replica: receiving::Replica,
    motion: motion::Motion,
    tap: Option<Box<dyn recording::Tap>>,
    /// The actors to tick, kept for its memory.
    ticking: Vec<(u32, ActorId)>,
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
        let registry = Registry::new(classes, limits)?;
        Ok(Self {
            motion: motion::Motion::new(&registry),
            slots: Slots::default(),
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
            queue: run::Queue::default(),
            map: map::LoadedMap::default(),
            touched: None,
            expiries: BTreeSet::new(),
            emitted: FxHashMap::default(),
            host: host::HostCopies::default(),
            journal: None,
            replica: receiving::Replica::default(),
            tap: None,
            ticking: Vec::new(),
        })
    }

    /// What this machine is to the game.
    #[inline]
    pub fn net_mode(&self) -> NetMode {
        self.net_mode
    }

    /// The seconds for which this world has been ticked.
    pub fn time(&self) -> f64 {
        self.now.as_secs_f64()
    }

    /// Advances the time, runs every `tick` and `state_code`, ends the actors whose life span is over, and fires
    /// `notify_host`. A server or client does this to its own world in each of its ticks.
    pub fn tick(&mut self, dt: Duration) {
        let _span = tracing::debug_span!("tick_world").entered();
        self.now = self.now.saturating_add(dt);
        self.tick_motion(dt);
        self.tick_actors(dt.as_secs_f32());
        self.expire_actors();
        self.notify_host();
    }

    /// Leaves a value, such as a sound or an effect, for the host engine. The newest 4,096 of a type are kept.
    pub fn emit<E: Send + Sync + 'static>(&mut self, value: E) {
        let queue = self.emitted.entry(TypeId::of::<E>()).or_insert_with(|| Box::new(VecDeque::<E>::new()));
        let queue: &mut VecDeque<E> = queue.downcast_mut().expect("each queue is filed under its type");
        if queue.len() == EMITTED_KEPT {
            queue.pop_front();
        }
        queue.push_back(value);
    }

    /// Takes the emitted values of one type, oldest first.
    pub fn take_emitted<E: Send + Sync + 'static>(&mut self) -> Vec<E> {
        let queue = self.emitted.get_mut(&TypeId::of::<E>()).and_then(|queue| queue.downcast_mut::<VecDeque<E>>());
        queue.map_or_else(Vec::new, |queue| queue.drain(..).collect())
    }

    /// Takes the newest 256 problems, oldest first. They are also logged through `tracing`.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        self.problems.take()
    }

    /// How many problems of a kind there have ever been.
    pub fn problem_count(&self, kind: ProblemKind) -> u64 {
        self.problems.count(kind)
    }

    /// On a server, the connections that are admitted and have not ended, oldest first.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> + use<> {
        let up = self.players.remote.iter().filter(|(_, player)| player.link.is_up);
        up.map(|(&connection, _)| connection).collect::<Vec<_>>().into_iter()
    }

    /// On a server, the controllers of a connection, oldest first.
    pub fn controllers(&self, connection: ConnectionId) -> impl Iterator<Item = ActorRef> + use<> {
        let slots = self.players.remote.get(&connection).into_iter().flat_map(|player| &player.controllers);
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
            && (slot.class_id as usize) < self.registry.registered
            && !flags.has(Flags::TORN_OFF)
            && (!flags.has(Flags::IS_STATIC) || flags.has(Flags::ALWAYS_RELEVANT))
            && !(flags.has(Flags::KEPT) && flags.has(Flags::CLIENT_AUTHORITATIVE))
    }

    /// Notes what has happened to an actor, for the server's next flush, the host's next look and the engine.
    #[inline]
    pub(crate) fn touch(&mut self, index: u32, touch: Touch) {
        let slot = &mut self.slots[index];
        if let Some(touched) = &mut self.touched {
            if slot.touch == Touch::default() {
                touched.push(index);
            }
            slot.touch = slot.touch.and(touch);
        }
        if slot.class.notifies_host {
            self.queue_host_look(index, touch);
        }
        self.note_write(index);
    }

    /// Reports a refusal too, because game code rarely has a use for the result.
    #[cold]
    pub(crate) fn refuse<T>(&mut self, index: u32, operation: &'static str, why: Refused) -> Result<T, Refused> {
        self.problems.report(ProblemKind::Refused, (self.slots[index].class.name, operation), None, why);
        Err(why)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actors = sending::actor_count(self);
        f.debug_struct("World")
            .field("net_mode", &self.net_mode)
            .field("time", &self.now)
            .field("actors", &actors)
            .finish()
    }
}
