//! Actors that a client shows before its server has spawned them.
//!
//! A move or call that may spawn has a ticket. Both sides make an actor's id of the connection, that ticket and the spawn's
//! place in its turn, so the server's opening finds the client's guess. The ticket's reply lists the spawns that were made,
//! and comes in one group with their openings.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::class::{Actor, ClassId, Flags, class_of};
use crate::context::Context;
use crate::end_reason::EndReason;
use crate::error::{NotRun, Refused};
use crate::id::{ActorId, ActorRef};
use crate::math::Vector;
use crate::motion::{Blend, Movement};
use crate::problem::ProblemKind;
use crate::reply::{NoReply, Ticket, nth_ticket, ticket_number};
use crate::role::{ConnectionId, NetMode, Role};
use crate::state::builtin::Expiry;
use crate::wire::BitBuf;
use crate::world::run::Task;
use crate::world::{Answer, DirtyFlags, OutgoingReply, SlotIndex, SpawnParams, World, is_finite};

/// A server remembers so many of a client's tickets, and takes older ones for used.
const REMEMBERED: usize = 4096;
/// While it eases over, an actor is drawn faster or slower by about this share of its speed.
const HASTE: f32 = 0.25;
/// The bounds of the seconds that this takes.
const SHORTEST_BLEND: f32 = 0.15;
const LONGEST_BLEND: f32 = 3.0;
/// The seconds for which an actor may have flown on the server when its opening is written.
const HEAD_START: f32 = 0.1;

/// What became of an actor that this client [predicted](Context::spawn_predicted). It is the argument of the spawner's
/// `spawn_settled` event, which comes once for each such actor, also if that has ended by then.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// #[actor(kind = projectile, life_span = 3.0)]
/// struct Fireball;
///
/// #[derive(Actor, Default)]
/// struct Mage {
///     #[replicated]
///     mana: u8,
/// }
///
/// #[actor]
/// impl Mage {
///     #[rpc(server, reliable, predicted)]
///     fn cast(&mut self, cx: &mut Context<Self>, aim: Vector) {
///         if self.mana > 0 {
///             self.mana -= 1;
///             cx.spawn_predicted(Fireball, SpawnParams::at(cx.location()).velocity(aim.normalize_or_zero() * 20.0));
///         }
///     }
///
///     #[event]
///     fn spawn_settled(&mut self, cx: &mut Context<Self>, outcome: SpawnOutcome) {
///         if let SpawnOutcome::Refused(_) = outcome {
///             cx.emit("fizzle");
///         }
///     }
/// }
/// # let mut world = World::new(Classes::new().with::<Mage>().with::<Fireball>())?;
/// # let mage = world.spawn(Mage { mana: 1 }, SpawnParams::default());
/// # world.update(mage, |mage, cx| [(); 2].map(|()| mage.cast(cx, Vector::ZERO)))?;
/// # assert_eq!(world.actors::<Fireball>().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnOutcome {
    /// The server has spawned it too. If this client is not sent it, as when it hit something at once, its copy has ended.
    Confirmed(ActorRef),
    /// The server has not, or the connection ended before it said so. The copy has ended.
    Refused(ActorRef),
}

/// The move or call that is running, as far as its spawns go.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cause {
    side: Side,
    ticket: Option<Ticket>,
    next_ordinal: u32,
    /// A bit for each ordinal that has been spawned under its predicted id.
    spawned: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Side {
    /// Nothing is predicted: it is neither a move nor a `predicted` call, or it is the server's own.
    #[default]
    Neither,
    /// On a client, by this actor. Its first spawn gets it a ticket, if it has none.
    Guessing(SlotIndex),
    /// On a client, which has no way to tell the server of them.
    Unheard,
    /// On a server. A ticket that is not fresh names no actor, or a client could give one id to two.
    Confirming { connection: ConnectionId, is_fresh: bool },
}

impl Cause {
    pub(crate) fn guessing(spawner: SlotIndex, ticket: Option<Ticket>) -> Self {
        Self { side: Side::Guessing(spawner), ticket, ..Self::default() }
    }

    pub(super) fn unheard() -> Self {
        Self { side: Side::Unheard, ..Self::default() }
    }

    fn next_id(&mut self, connection: ConnectionId) -> Option<(ActorId, u32)> {
        let ordinal = self.next_ordinal;
        self.next_ordinal = ordinal.saturating_add(1);
        ActorId::predicted(connection.get(), ticket_number(self.ticket?), ordinal).map(|id| (id, 1 << ordinal))
    }
}

/// Runs the code of a move or call, and on a server answers its ticket. Returns that ticket.
pub(crate) fn because<T>(
    cx: &mut Context<'_, T>,
    cause: Cause,
    code: impl FnOnce(&mut Context<'_, T>),
) -> Option<Ticket> {
    let outer = mem::replace(&mut cx.world_mut().motion.spawns.cause, cause);
    let outcome = catch_unwind(AssertUnwindSafe(|| code(cx)));
    let cause = mem::replace(&mut cx.world_mut().motion.spawns.cause, outer);
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
    if let (Side::Confirming { connection, .. }, Some(ticket)) = (cause.side, cause.ticket) {
        let mut spawned = BitBuf::default();
        spawned.write_varint(cause.spawned.into());
        cx.world_mut().outbox.replies.push(OutgoingReply { connection, ticket, call: None, answer: Ok(spawned) });
    }
    cause.ticket
}

/// A predicted actor that the server has not sent.
#[derive(Clone, Copy, Debug)]
pub(in crate::world) struct Guess {
    spawned_at: Duration,
    first: Movement,
    /// These are as its opening found them.
    last: Movement,
    drawn: Vector,
    expiry: Expiry,
}

/// A copy that is still easing over from its guess, as it was before an update.
#[derive(Clone, Copy, Debug)]
pub(in crate::world) struct Blending {
    drawn: Vector,
    teleports: u8,
}

/// A ticket that has not been answered.
#[derive(Clone, Copy, Debug)]
struct Asked {
    spawner: ActorId,
    is_call: bool,
    /// A bit for each ordinal that has been shown.
    guessed: u32,
}

#[derive(Debug, Default)]
pub(super) struct Spawns {
    cause: Cause,

    // On a client.
    may_guess: bool,
    asked: FxHashMap<Ticket, Asked>,
    deadlines: Vec<(Duration, Ticket)>,
    guesses: FxHashMap<SlotIndex, Guess>,
    blends: FxHashMap<SlotIndex, Blend>,

    // On a server.
    used: FxHashMap<ConnectionId, BTreeSet<Ticket>>,
}

impl Spawns {
    pub fn forget(&mut self, index: SlotIndex) {
        if self.may_guess {
            self.guesses.remove(&index);
            self.blends.remove(&index);
        }
    }

    pub fn give_up_at(&mut self, deadline: Duration, ticket: Ticket) {
        self.deadlines.push((deadline, ticket));
    }
}

impl World {
    pub(crate) fn spawn_predicted<A: Actor>(&mut self, actor: A, params: SpawnParams) -> ActorRef<A> {
        let class = self.registry.id_of(TypeId::of::<A>(), class_of::<A>);
        let side = self.motion.spawns.cause.side;
        let id = match side {
            Side::Guessing(spawner) => self.guess(spawner, class, Box::new(actor), &params),
            Side::Unheard => None,
            Side::Neither if self.net_mode == NetMode::Client => {
                self.problems.report(
                    ProblemKind::Refused,
                    (A::__NAME, "spawn_predicted"),
                    None,
                    Refused::NotPredicting,
                );
                None
            }
            Side::Confirming { connection, is_fresh: true }
                if let Some((id, bit)) = self.motion.spawns.cause.next_id(connection)
                    && self.slots.find(id).is_none() =>
            {
                let index = self.grouping(|world| world.spawn_boxed(Ok(id), class, Box::new(actor), &params));
                self.motion.spawns.cause.spawned |= index.map_or(0, |_| bit);
                index.map(|index| self.slots[index].id)
            }
            Side::Neither | Side::Confirming { .. } => return self.spawn(actor, params),
        };
        id.unwrap_or(ActorId::REFUSED).typed()
    }

    /// The cause for a client's move or call that bears a ticket.
    pub(crate) fn confirming(&mut self, connection: ConnectionId, ticket: Ticket) -> Cause {
        let used = self.motion.spawns.used.entry(connection).or_default();
        let is_fresh = used.insert(ticket) && (used.len() <= REMEMBERED || used.pop_first() != Some(ticket));
        Cause { side: Side::Confirming { connection, is_fresh }, ticket: Some(ticket), ..Cause::default() }
    }

    /// Answers the ticket of a move that was never run.
    pub(super) fn refuse_spawns(&mut self, connection: ConnectionId, ticket: Ticket) {
        self.outbox.replies.push(OutgoingReply { connection, ticket, call: None, answer: Err(NotRun::Dropped.into()) });
    }

    pub(in crate::world) fn forget_tickets(&mut self, connection: ConnectionId) {
        self.motion.spawns.used.remove(&connection);
    }

    pub(in crate::world) fn allow_guesses(&mut self) {
        self.motion.spawns.may_guess = true;
    }

    pub(crate) fn ask_about_spawns(&mut self, spawner: SlotIndex, is_call: bool) -> Ticket {
        let ticket = self.requests.add(None, None, Self::settle_spawns);
        self.motion.spawns.asked.insert(ticket, Asked { spawner: self.slots[spawner].id, is_call, guessed: 0 });
        ticket
    }

    fn guess(
        &mut self,
        spawner: SlotIndex,
        class: ClassId,
        actor: Box<dyn crate::AnyActor>,
        params: &SpawnParams,
    ) -> Option<ActorId> {
        let own = self.players.own_id().filter(|_| self.motion.spawns.may_guess && self.players.server().is_up)?;
        if self.motion.spawns.cause.ticket.is_none() && !self.requests.is_full() {
            self.motion.spawns.cause.ticket = Some(self.ask_about_spawns(spawner, false));
        }
        let Spawns { cause, asked, .. } = &mut self.motion.spawns;
        let (id, bit) = cause.next_id(own).filter(|_| is_finite(params.location) && is_finite(params.velocity))?;
        let guessed = &mut asked.get_mut(&cause.ticket?)?.guessed;
        if mem::replace(guessed, *guessed | bit) & bit != 0 || self.slots.find(id).is_some() {
            return Some(id.in_run(self.limits.run));
        }
        let index = self.add(Ok(id), class, actor);
        let connection = self.slots.get(params.owner).and_then(|owner| owner.connection);
        let slot = &mut self.slots[index];
        (slot.role, slot.remote_role) =
            (params.remote_role.unwrap_or(slot.remote_role).for_client(false), Role::Authority);
        (slot.owner, slot.instigator, slot.connection) = (params.owner, params.instigator, connection);
        (slot.rotation, slot.velocity) = (params.rotation, params.velocity);
        self.set_location(index, params.location);
        self.put_in_room(index, params.room.unwrap_or(params.spawners_room));
        let first = Movement { pose: (&self.slots[index]).into(), velocity: params.velocity };
        let guess = Guess { spawned_at: self.now, first, last: first, drawn: params.location, expiry: Expiry::Unset };
        self.motion.spawns.guesses.insert(index, guess);
        self.mark_dirty(index, DirtyFlags::WRITTEN);
        self.enqueue(Task::BeginPlay(self.slots[index].id));
        Some(self.slots[index].id)
    }

    /// Answers the tickets of the actors that are no longer predicted here, which the server may never have heard of.
    pub(super) fn give_up_guesses(&mut self) {
        for (_, ticket) in self.motion.spawns.deadlines.extract_if(.., |(deadline, _)| *deadline <= self.now) {
            self.requests.answer(ticket, Err(NoReply::Gone));
        }
    }

    fn settle_spawns(&mut self, ticket: Ticket, answer: Answer) {
        let Some((asked, own)) = self.motion.spawns.asked.remove(&ticket).zip(self.players.own_id()) else { return };
        let spawner = self.slots.find(asked.spawner);
        if let Some(prediction) = spawner.and_then(|spawner| self.motion.predictions.get_mut(&spawner)) {
            prediction.note_settled(ticket);
        }
        let is_last =
            || !self.motion.spawns.asked.values().any(|other| other.is_call && other.spawner == asked.spawner);
        if let Some(spawner) = spawner.filter(|_| asked.is_call && is_last()) {
            self.revert_writes(spawner);
        }
        let spawned = answer.map_or(0, |bits| bits.reader().read_varint());
        for ordinal in (0..u32::BITS).filter(|ordinal| asked.guessed >> ordinal & 1 == 1) {
            let Some(id) = ActorId::predicted(own.get(), ticket_number(ticket), ordinal) else { continue };
            let (outcome, reason) = match (spawned >> ordinal & 1, id.in_run(self.limits.run).typed()) {
                (1, actor) => (SpawnOutcome::Confirmed(actor), EndReason::Destroyed),
                (_, actor) => (SpawnOutcome::Refused(actor), EndReason::Refused),
            };
            if let Some(index) = self.slots.find(id).filter(|&index| self.is_guess(index)) {
                self.queue_destroy(index, reason);
            }
            if let Some(spawner) = self.slots.find(asked.spawner) {
                self.fire(spawner, &self.slots[spawner].class.events.spawn_settled, outcome);
            }
        }
    }

    pub(crate) fn is_guess(&self, index: SlotIndex) -> bool {
        self.motion.spawns.guesses.contains_key(&index)
    }

    /// Whether this client has shown an actor that the server has yet to answer for.
    pub(in crate::world) fn has_guessed(&self, id: ActorId) -> bool {
        id.prediction().zip(self.players.own_id()).is_some_and(|((ticket, ordinal), own)| {
            ActorId::predicted(own.get(), ticket, ordinal) == Some(id)
                && self
                    .motion
                    .spawns
                    .asked
                    .get(&nth_ticket(ticket))
                    .is_some_and(|asked| asked.guessed >> ordinal & 1 == 1)
        })
    }

    /// Makes way for the opening of an actor, if the guess under its id is of another class.
    pub(in crate::world) fn drop_unlike_guess(&mut self, id: ActorId, class: ClassId) {
        if let Some(index) =
            self.slots.find(id).filter(|&index| self.is_guess(index) && self.slots[index].class_id != class)
        {
            self.slots[index].end_reason = Some(EndReason::Refused);
            self.remove(index);
            if let Some(((ticket, ordinal), asked)) = id.prediction().map(|key| (key, &mut self.motion.spawns.asked)) {
                asked.entry(nth_ticket(ticket)).and_modify(|asked| asked.guessed &= !(1 << ordinal));
            }
        }
    }

    /// Notes where a guess is, ahead of its opening.
    pub(in crate::world) fn note_guess_drawn(&mut self, index: SlotIndex) {
        if let Some(&guess) = self.motion.spawns.guesses.get(&index) {
            let (slot, drawn) = (&self.slots[index], self.drawn_pose_at(index).location);
            let last = Movement { pose: slot.into(), velocity: slot.velocity };
            self.motion.spawns.guesses.insert(index, Guess { last, drawn, expiry: slot.extra().expiry, ..guess });
        }
    }

    pub(in crate::world) fn take_guess(&mut self, index: SlotIndex) -> Option<Guess> {
        self.motion.spawns.guesses.remove(&index)
    }

    /// Has a copy that has been opened go on from where its guess was drawn.
    pub(in crate::world) fn adopt(&mut self, index: SlotIndex, &Guess { first, last, drawn, expiry, .. }: &Guess) {
        let slot = &mut self.slots[index];
        // Each machine flies its own copy, so this one keeps its lead and takes only what it had guessed wrong.
        if slot.flags.has(Flags::NET_TEMPORARY) && last.pose.location != first.pose.location {
            let (miss, heading) = (slot.location - first.pose.location, first.velocity.normalize_or_zero());
            let flown = miss.dot(heading).clamp(0.0, first.velocity.length() * HEAD_START);
            slot.velocity += last.velocity - first.velocity;
            slot.rotation += last.pose.rotation - first.pose.rotation;
            self.set_location(index, last.pose.location + miss - heading * flown);
            self.set_expiry(index, expiry);
        }
        self.blend_from(index, drawn);
    }

    #[inline]
    pub(in crate::world) fn blending_from(&self, index: SlotIndex) -> Option<Box<Blending>> {
        let slot = &self.slots[index];
        let is_blending =
            slot.id.prediction().is_some() && !self.is_guess(index) && self.drawn_lead(index) != Vector::ZERO;
        is_blending.then(|| {
            Box::new(Blending { drawn: self.drawn_pose_at(index).location, teleports: slot.extra().teleports })
        })
    }

    /// Follows an update of such a copy. After a lost packet, that can be far on from its opening.
    pub(in crate::world) fn go_on_blending(&mut self, index: SlotIndex, Blending { drawn, teleports }: Blending) {
        self.motion.spawns.blends.remove(&index);
        self.ease_from(index, None);
        if self.slots[index].extra().teleports == teleports {
            self.blend_from(index, drawn);
        }
    }

    fn blend_from(&mut self, index: SlotIndex, drawn: Vector) {
        let arrival = self.motion.clock.arrival(super::spec::update_period(self.slots[index].class));
        self.motion.drawings[index.as_usize()].lead_in(&arrival);
        let gap = drawn - self.drawn_pose_at(index).location;
        let lasts = (gap.length() / (HASTE * self.slots[index].velocity.length())).min(LONGEST_BLEND);
        let lasts = if self.slots[index].velocity == Vector::ZERO { SHORTEST_BLEND } else { lasts.max(SHORTEST_BLEND) };
        self.motion.spawns.blends.insert(index, Blend::new(gap, self.elapsed(), lasts.into()));
    }

    /// How far a predicted actor is drawn from where any other copy would be.
    pub(super) fn drawn_lead(&self, index: SlotIndex) -> Vector {
        let (slot, spawns) = (&self.slots[index], &self.motion.spawns);
        match spawns.guesses.get(&index) {
            // One that the game moves is drawn as it is.
            Some(guess) if slot.role == Role::SimulatedProxy && slot.location == guess.first.pose.location => {
                slot.velocity * (self.now - guess.spawned_at).as_secs_f32()
            }
            _ => spawns.blends.get(&index).map_or(Vector::ZERO, |blend| blend.at(self.elapsed())),
        }
    }
}
