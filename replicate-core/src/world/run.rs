//! Runs game code: lends an actor out, and works through what was deferred meanwhile.

use std::any::Any;
use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use super::SlotIndex;
use super::{DirtyFlags, World};
use crate::actor::AnyActor;
use crate::class::Event;
use crate::context::Context;
use crate::id::ActorId;
use crate::problem::ProblemKind;
use crate::role::{ConnectionId, Role};

/// More deferred work than this from one call is taken for a loop.
const MAX_DEFERRED: u32 = 1_000_000;

/// Likewise for so many panics in the work that one client has caused.
const MAX_PANICS: u32 = 16;

type Deferred = Box<dyn FnOnce(&mut World) + Send>;

pub(super) enum Task {
    BeginPlay(ActorId),
    Destroy(ActorId),
    /// Never locked: the mutex only spares the closure from having to be `Sync`.
    Run(Mutex<Deferred>),
}

#[derive(Default)]
pub(super) struct Queue {
    tasks: VecDeque<Task>,
    /// How many calls into the world are under way.
    depth: u32,
}

impl World {
    /// Whether game code is running.
    pub(super) fn is_running(&self) -> bool {
        self.queue.depth > 0
    }

    /// Runs a task once no game code is running, which may be now.
    pub(super) fn enqueue(&mut self, task: Task) {
        self.queue.tasks.push_back(task);
        self.settle();
    }

    #[inline]
    fn settle(&mut self) {
        if self.queue.depth == 0 && !self.queue.tasks.is_empty() {
            self.batch(Self::drain);
        }
    }

    fn drain(&mut self) {
        for _ in 0..MAX_DEFERRED {
            match self.queue.tasks.pop_front() {
                None => return,
                Some(Task::Run(run)) => run.into_inner().unwrap_or_else(PoisonError::into_inner)(self),
                Some(Task::BeginPlay(id)) => {
                    if let Some(index) = self.slots.find(id) {
                        self.fire(index, self.slots[index].class.events.begin_play, ());
                    }
                }
                Some(Task::Destroy(id)) => {
                    if let Some(index) = self.slots.find(id) {
                        let destroyed = self.slots[index].class.events.destroyed;
                        let outcome = catch_unwind(AssertUnwindSafe(|| self.fire(index, destroyed, ())));
                        self.remove(index);
                        outcome.unwrap_or_else(|panic| resume_unwind(panic));
                    }
                }
            }
        }
        if self.queue.tasks.is_empty() {
            return;
        }
        let detail = format!("{MAX_DEFERRED} deferred calls ran and more kept coming; the rest were dropped");
        self.problems.report(ProblemKind::DeferLoop, ("World", "defer"), None, detail);
        self.abandon_deferred();
    }

    fn abandon_deferred(&mut self) {
        for task in mem::take(&mut self.queue.tasks) {
            if let Task::Destroy(id) = task
                && let Some(index) = self.slots.find(id)
            {
                self.remove(index);
            }
        }
    }

    /// Runs game code on behalf of one client, while none is running. A panic in it, or in what it defers, is reported
    /// as one of `member`, ends that connection in this tick, and gives `None`.
    #[inline]
    pub(crate) fn isolate<R>(
        &mut self,
        member: (&'static str, &'static str),
        connection: Option<ConnectionId>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> Option<R> {
        // What is left from a panic that the game caught is not this client's doing.
        self.settle();
        catch_unwind(AssertUnwindSafe(|| work(self))).map_err(|panic| self.recover(member, connection, panic)).ok()
    }

    /// Finishes the deferred work here, where it cannot be taken for another client's.
    #[cold]
    fn recover(
        &mut self,
        member: (&'static str, &'static str),
        connection: Option<ConnectionId>,
        mut panic: Box<dyn Any + Send>,
    ) {
        if let Some(connection) = connection {
            self.players.kick(connection, None);
        }
        for _ in 0..MAX_PANICS {
            self.caller = None;
            self.problems.report_panic(member, connection, panic);
            match catch_unwind(AssertUnwindSafe(|| self.settle())) {
                Ok(()) => return,
                Err(next) => panic = next,
            }
        }
        self.abandon_deferred();
    }

    /// Holds deferred work back until `work` is done.
    pub(super) fn batch<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.queue.depth += 1;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.queue.depth -= 1;
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        self.settle();
        result
    }

    /// Lends an actor to game code, unless it is lent already. It is put back even if that code panics.
    #[inline]
    pub(crate) fn lend<R>(
        &mut self,
        index: SlotIndex,
        code: impl FnOnce(&mut dyn AnyActor, Context<'_>) -> R,
    ) -> Option<R> {
        let mut actor = self.slots[index].actor.take()?;
        self.mark_dirty(index, DirtyFlags::WRITTEN);
        self.queue.depth += 1;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let cx = Context::new(self, index, &*actor);
            code(&mut *actor, cx)
        }));
        self.queue.depth -= 1;
        self.slots[index].actor = Some(actor);
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        self.settle();
        Some(result)
    }

    #[inline]
    pub(super) fn fire<A>(&mut self, index: SlotIndex, event: Option<Event<A>>, argument: A) {
        if let Some(event) = event {
            let class = self.slots[index].class;
            self.lend(index, |actor, cx| (event.run)(class.part_mut(actor, event.depth), cx, argument));
        }
    }

    /// Actors spawned meanwhile wait for the next tick.
    pub(super) fn tick_actors(&mut self, dt: f32) {
        let mut ticking = mem::take(&mut self.ticking);
        self.registry.ticking().for_each(|index| ticking.push((index, self.slots[index].id)));
        for (index, id) in ticking.drain(..) {
            let is_there = |world: &Self| world.slots[index].id == id && world.slots[index].is_alive();
            let events = &self.slots[index].class.events;
            if is_there(self) {
                self.fire(index, events.tick, dt);
            }
            if events.state_code.is_some() && is_there(self) && self.runs_state_code(index) {
                self.fire(index, events.state_code, dt);
            }
        }
        self.ticking = ticking;
    }

    fn runs_state_code(&self, index: SlotIndex) -> bool {
        let slot = &self.slots[index];
        let state = slot.class.events.is_state_simulated.zip(slot.actor.as_deref());
        slot.role >= Role::AutonomousProxy
            || state.is_some_and(|(is_simulated, actor)| (is_simulated.run)(slot.class.part(actor, is_simulated.depth)))
    }
}
