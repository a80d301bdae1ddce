//! Who has what: when relevancy is evaluated, and what follows from each verdict.
//!
//! An actor is evaluated for everyone when it is spawned or its flags change, and all within its reach for a
//! connection when its viewers change. Only what depends on positions is evaluated again and again: see [`Watch`].

mod in_view;
mod restless;
mod rotation;
mod subscribers;
mod timers;
mod verdicts;

use std::collections::VecDeque;
use std::time::Duration;

use bitflags::bitflags;
use in_view::InView;
use replicate_core::__private::engine::{ActorId, DirtyFlags, Engine, SlotIndex, prefetch};
use replicate_core::{EndReason, World};
pub use restless::for_each_live;
use rustc_hash::FxHashSet;
pub use subscribers::{Subscriber, Subscribers};
use timers::Timers;

use super::bit_set::BitSet;
use super::chains::Chains;
use super::config::ServerConfig;
use super::connection::Connection;
use super::flush::Flush;
use super::geometry::Geometry;
use super::ids::{ConnectionIndex, Timestamp};
use super::relevancy::{self, Evaluator, Inherited, Relevancy, Watch};
use crate::protocol::ChannelId;

bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct ActorFlags: u8 {
        /// It was spawned in this tick.
        const NEW = 1;
        /// Something that its relevancy depends on has changed in this tick, and it has yet to be evaluated.
        const STALE = 1 << 1;
        /// It can become a secret with no change to it or to a viewer's identity.
        const VOLATILE = 1 << 2;
        /// The slot is in the rotation. This outlives an actor.
        const IN_ROTATION = 1 << 3;
        const RESTLESS = 1 << 4;
    }
}

#[derive(Debug, Default)]
struct ActorInterest {
    subscribers: Subscribers,
    /// When it was last evaluated for all its subscribers ahead of a diff.
    confirmed_at: Timestamp,
    /// The last of the `flushes` in which it had news for all.
    changed_in: u16,
    watch: Watch,
    flags: ActorFlags,
}

#[derive(Debug, Default)]
struct ConnectionInterest {
    in_view: InView,
    /// When the channel of each actor that is no longer relevant closes.
    closing: Timers,
    /// When that of each one that has gone out of sight is paused.
    pausing: Timers,
    /// Whether a relevant actor has gone without a channel, for want of room.
    is_full: bool,
}

impl ConnectionInterest {
    /// Stops an actor's timers.
    #[inline]
    fn reset(&mut self, slot: SlotIndex, is_in_view: bool) {
        self.closing.cancel(slot);
        self.pausing.cancel(slot);
        self.in_view.set(slot, is_in_view);
    }
}

pub struct Interest {
    geometry: Option<Box<dyn Geometry>>,
    timeout: Duration,
    interval: Duration,
    max_checks: usize,
    max_channels: u32,
    /// By slot.
    actors: Vec<ActorInterest>,
    /// By index.
    connections: Vec<ConnectionInterest>,
    /// The slots of the actors that may be relevant to a viewer from afar. The grid finds the rest.
    far_reaching: BitSet,
    /// The temporary actors that some connection has been sent.
    spent: FxHashSet<SlotIndex>,
    /// The actors to evaluate in this tick.
    dirty: Vec<SlotIndex>,
    /// The actors that are evaluated for everyone, in turn.
    rotation: VecDeque<SlotIndex>,
    restless: Vec<SlotIndex>,
    /// It wraps, which at worst makes an actor restless for one flush.
    flushes: u16,
    /// A place among the admitted connections.
    last_swept: usize,
    crossings: Vec<SlotIndex>,
    /// These two are of the flush under way.
    inherited: Inherited,
    volatile: Chains<(), bool>,
}

impl Interest {
    /// Takes the geometry out of `config`.
    pub fn new(config: &mut ServerConfig) -> Self {
        Self {
            geometry: config.geometry.take(),
            timeout: config.relevancy_timeout,
            interval: config.relevancy_interval,
            max_checks: config.relevancy_checks,
            max_channels: config.limits.channels,
            actors: Vec::new(),
            connections: Vec::new(),
            far_reaching: BitSet::default(),
            spent: FxHashSet::default(),
            dirty: Vec::new(),
            rotation: VecDeque::new(),
            restless: Vec::new(),
            flushes: 0,
            last_swept: 0,
            crossings: Vec::new(),
            inherited: Chains::default(),
            volatile: Chains::default(),
        }
    }

    #[inline]
    pub fn subscribers(&self, slot: SlotIndex) -> &Subscribers {
        &self.actors[slot.as_usize()].subscribers
    }

    /// It also answers for an actor that no flush has seen.
    #[inline]
    pub fn subscriber(&self, index: ConnectionIndex, slot: SlotIndex) -> Option<Subscriber> {
        self.actors.get(slot.as_usize())?.subscribers.find(index)
    }

    /// Starts to bring into the cache what [`subscribers`](Self::subscribers) reads.
    #[inline]
    pub fn prefetch(&self, slot: SlotIndex) {
        prefetch(&self.actors[slot.as_usize()]);
    }

    /// Whether an actor was spawned in this tick.
    pub fn is_new(&self, slot: SlotIndex) -> bool {
        self.actors[slot.as_usize()].flags.contains(ActorFlags::NEW)
    }

    /// Whether an actor can become a secret unnoticed, and so has to be asked before anything of it is sent.
    #[inline]
    pub fn is_volatile(&self, slot: SlotIndex) -> bool {
        self.actors[slot.as_usize()].flags.contains(ActorFlags::VOLATILE)
    }

    /// When the channel of an actor that is no longer relevant closes.
    pub fn closes_at(&self, index: ConnectionIndex, slot: SlotIndex) -> Option<Duration> {
        self.connections.get(index.as_usize())?.closing.deadline(slot)
    }

    /// The actors that may have ended, or changed who has them, in this tick.
    pub fn dirty(&self) -> &[SlotIndex] {
        &self.dirty
    }

    #[inline]
    pub fn evaluator<'a>(&'a self, world: &'a World, connection: &'a Connection) -> Evaluator<'a> {
        Evaluator {
            world,
            geometry: self.geometry.as_deref(),
            audience: connection.audience(),
            inherited: &self.inherited,
            sees_all: connection.sees_all(),
            is_saturated: connection.is_saturated(),
            ignores_tear_off: false,
        }
    }

    /// Takes in what has happened to actors and connections, and evaluates nothing yet.
    pub fn mark(&mut self, flush: &mut Flush<'_>, dirty: &[(SlotIndex, DirtyFlags)]) {
        self.actors.resize_with(flush.world.slots().indices().len(), ActorInterest::default);
        self.connections.resize_with(flush.connections.indices().len(), ConnectionInterest::default);
        self.forget_departed(flush);
        self.inherited.forget();
        self.volatile.forget();
        for &(slot, dirty) in dirty {
            if dirty.contains(DirtyFlags::RELEVANCY) {
                self.rewatch(flush.world, slot, dirty.contains(DirtyFlags::SPAWNED));
                self.dirty.push(slot);
            } else if flush.world.slots()[slot].class.has_verdict() {
                self.dirty.push(slot);
            }
        }
    }

    fn rewatch(&mut self, world: &World, slot: SlotIndex, is_new: bool) {
        let (actor, ActorInterest { subscribers, watch, flags, .. }) =
            (&world.slots()[slot], &mut self.actors[slot.as_usize()]);
        *watch = Watch::of(world, actor, self.geometry.is_some());
        let is_someones = actor.owner != ActorId::NONE || actor.instigator != ActorId::NONE;
        self.far_reaching.set(
            slot.as_usize() as u32,
            actor.is_alive() && world.is_replicated(actor) && (*watch != Watch::Grid || is_someones),
        );
        *flags |= ActorFlags::STALE;
        flags.set(ActorFlags::NEW, is_new);
        flags.set(
            ActorFlags::VOLATILE,
            *watch == Watch::Rotation && relevancy::is_volatile(world, actor, &self.volatile),
        );
        if *watch == Watch::Rotation && !flags.contains(ActorFlags::IN_ROTATION) {
            *flags |= ActorFlags::IN_ROTATION;
            self.rotation.push_back(slot);
        }
        if *watch != Watch::Grid {
            subscribers.iter().for_each(|each| self.connections[each.connection().as_usize()].in_view.set(slot, false));
        }
    }

    /// Evaluates all that is due. The channels of actors that have ended in this tick are closed already.
    pub fn update(&mut self, flush: &mut Flush<'_>) {
        let _span = tracing::debug_span!("judge_relevancy").entered();
        for place in 0..self.dirty.len() {
            let slot = self.dirty[place];
            let actor = &mut self.actors[slot.as_usize()];
            let is_stale = actor.flags.contains(ActorFlags::STALE);
            actor.flags -= ActorFlags::NEW | ActorFlags::STALE;
            if !flush.world.slots()[slot].is_alive() {
                *actor = ActorInterest { flags: actor.flags & ActorFlags::IN_ROTATION, ..ActorInterest::default() };
                self.spent.remove(&slot);
            } else if is_stale {
                self.evaluate_for_all(flush, slot);
            } else {
                self.for_each_subscriber(slot, |interest, each| interest.evaluate(flush, each.connection(), slot));
            }
        }
        self.dirty.clear();
        for place in 0..flush.connections.admitted().len() {
            self.update_connection(flush, flush.connections.admitted()[place]);
        }
        self.rotate(flush);
    }

    #[inline]
    fn update_connection(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex) {
        self.expire_timers(flush, index);
        let (connection, is_full) = (&mut flush.connections[index], &mut self.connections[index.as_usize()].is_full);
        let has_room_again = *is_full && connection.channels().len() < self.max_channels as usize;
        if connection.take_new_viewers() || has_room_again {
            *is_full = false;
            for slot in self.within_reach(flush.world, &flush.connections[index]) {
                self.evaluate(flush, index, slot);
            }
        }
    }

    /// The actors that a connection has, and all that may be relevant to it, in order.
    fn within_reach(&self, world: &World, connection: &Connection) -> Vec<SlotIndex> {
        let (slots, viewers, mut found) = (world.slots(), &connection.audience().viewers, Vec::new());
        if connection.sees_all() || viewers.iter().any(|viewer| viewer.all_pawns) {
            found.extend(slots.indices());
        } else {
            self.far_reaching.for_each(|number| found.push(SlotIndex::from_usize(number as usize)));
            found.extend(connection.channels().iter().map(|channel| channel.actor));
            for viewer in viewers {
                let target = slots.find(ActorId::of(viewer.target));
                found.extend(
                    target.into_iter().chain(target.and_then(|target| slots.find(slots[target].extra().parent))),
                );
                world.grid().near((viewer.room, viewer.location), None, |entries| {
                    let in_range =
                        entries.iter().filter(|entry| viewer.location.is_within(entry.cull_distance, entry.location));
                    found.extend(in_range.map(|entry| entry.slot));
                });
            }
            found.sort_unstable();
            found.dedup();
        }
        found.retain(|&slot| slots[slot].is_alive());
        found
    }

    /// Visits an actor's subscribers, each of which `visit` may remove.
    #[inline]
    pub fn for_each_subscriber(&mut self, slot: SlotIndex, mut visit: impl FnMut(&mut Self, Subscriber)) {
        for place in (0..self.subscribers(slot).len()).rev() {
            if let Some(&subscriber) = self.subscribers(slot).get(place) {
                visit(self, subscriber);
            }
        }
    }

    /// Gives an actor a channel that waits for its opening, unless the connection has all that it may.
    pub fn subscribe(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) -> Option<ChannelId> {
        let (actor, connection) = (&mut self.actors[slot.as_usize()], &mut self.connections[index.as_usize()]);
        let id = flush.connections[index].channels_mut().allocate(slot, self.max_channels);
        connection.is_full |= id.is_none();
        if actor.subscribers.is_empty() {
            actor.confirmed_at = flush.clock.now.into();
        }
        actor.subscribers.insert(index, Some(id?));
        connection.in_view.set(slot, actor.watch == Watch::Grid);
        self.follow_restless(flush, index, slot);
        id
    }

    /// Forgets a subscriber whose channel has ended. An actor that nobody has keeps no state.
    pub fn unsubscribe(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        self.connections[index.as_usize()].reset(slot, false);
        self.actors[slot.as_usize()].subscribers.remove(index);
        if self.subscribers(slot).is_empty() {
            flush.tracker.stop(slot);
        }
    }

    /// Closes a subscriber's channel, and forgets it.
    pub fn close(&mut self, flush: &mut Flush<'_>, subscriber: Subscriber, slot: SlotIndex) {
        if let Some(id) = subscriber.channel() {
            let (actor, reason) = (flush.world.slots()[slot].id, self.end_reason(flush, subscriber, slot));
            flush.connections[subscriber.connection()].close((id, actor), reason, flush.composer);
        }
        self.unsubscribe(flush, subscriber.connection(), slot);
    }

    /// What a subscriber is told of why its channel closes. One that has lost sight of an actor does not learn of its death.
    fn end_reason(&self, flush: &Flush<'_>, subscriber: Subscriber, slot: SlotIndex) -> EndReason {
        let (actor, connection) = (&flush.world.slots()[slot], &flush.connections[subscriber.connection()]);
        let is_elsewhere = || {
            connection.audience().viewers.iter().any(|viewer| viewer.room != actor.room)
                && self.evaluator(flush.world, connection).evaluate(actor).line == Relevancy::OtherRoom
        };
        match actor.end_reason {
            Some(EndReason::Destroyed) if subscriber.is_paused() => EndReason::OutOfSight,
            Some(reason) => reason,
            None if is_elsewhere() => EndReason::Travelled,
            None => EndReason::OutOfSight,
        }
    }

    /// Closes the channel of a temporary actor, which that connection is then never sent again.
    pub fn spend(&mut self, flush: &mut Flush<'_>, subscriber: Subscriber, slot: SlotIndex) {
        self.close(flush, subscriber, slot);
        self.actors[slot.as_usize()].subscribers.insert(subscriber.connection(), None);
        self.spent.insert(slot);
        flush.tracker.stop(slot);
    }

    /// Frees all that was kept for the connections that have left.
    pub fn forget_departed(&mut self, flush: &mut Flush<'_>) {
        while let Some((index, channels)) = flush.connections.take_departed() {
            self.connections[index.as_usize()] = ConnectionInterest::default();
            channels.iter().for_each(|channel| self.unsubscribe(flush, index, channel.actor));
            self.spent.iter().for_each(|slot| self.actors[slot.as_usize()].subscribers.remove(index));
        }
    }
}
