//! Runs game code: lends an actor out, and works through what was deferred meanwhile.

use std::any::Any;
use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::{DirtyFlags, SlotIndex, World};
use crate::class::{Caster, Handlers, PartId};
use crate::context::Context;
use crate::id::ActorId;
use crate::problem::ProblemKind;
use crate::role::{ConnectionId, Role};

/// More deferred work than this from one call is taken for a loop.
const MAX_DEFERRED: u32 = 1_000_000;

/// Likewise for so many panics in the work that one client has caused.
const MAX_PANICS: u32 = 16;

/// A group whose events take more memory than this has them run early. No honest server gets near it.
const MAX_HELD_BYTES: usize = 64 << 20;
/// About what a task takes besides its own values.
const TASK_BYTES: usize = 256;

type Deferred = Box<dyn FnOnce(&mut World) + Send>;

pub(super) enum Task {
    BeginPlay(ActorId),
    Destroy(ActorId),
    /// Never locked: the mutex only spares the closure from having to be `Sync`.
    Run(Mutex<Deferred>),
    /// What a copy is to hear once its group is complete.
    Held(ActorId, Arrival, Mutex<Deferred>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    State,
    Call,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Each with the world's marks when it was queued.
    tasks: VecDeque<(Task, DirtyFlags)>,
    /// How many calls into the world are under way.
    depth: u32,
    /// While a client applies a group, no task runs. This is the memory that they take meanwhile.
    held_bytes: Option<usize>,
}

impl World {
    /// Whether game code is running.
    pub(super) fn is_running(&self) -> bool {
        self.queue.depth > 0
    }

    /// Runs a task once no game code is running, which may be now.
    pub(super) fn enqueue(&mut self, task: Task) {
        self.queue.tasks.push_back((task, self.marks));
        self.settle();
    }

    #[inline]
    fn settle(&mut self) {
        if self.queue.depth == 0 && !self.queue.tasks.is_empty() && !self.is_holding() {
            self.batch(Self::drain);
        }
    }

    /// Runs no game code until [`release`](Self::release), so that none sees half of a group.
    pub(super) fn hold(&mut self) {
        self.queue.held_bytes.get_or_insert(0);
    }

    #[inline]
    pub(super) fn is_holding(&self) -> bool {
        self.queue.held_bytes.is_some()
    }

    #[inline]
    pub(super) fn release(&mut self) {
        if self.queue.held_bytes.take().is_some() {
            self.put_notifies_last();
            self.settle();
        }
    }

    /// So that no notify counts an actor which the group destroys. Each actor still hears things in their order.
    fn put_notifies_last(&mut self) {
        let (mut has_more, mut last) = (FxHashSet::default(), VecDeque::new());
        for entry in mem::take(&mut self.queue.tasks).into_iter().rev() {
            match entry.0 {
                Task::Held(id, Arrival::State, _) if !has_more.contains(&id) => last.push_front(entry),
                Task::Held(id, ..) | Task::Destroy(id) => {
                    has_more.insert(id);
                    self.queue.tasks.push_front(entry);
                }
                Task::BeginPlay(_) | Task::Run(_) => self.queue.tasks.push_front(entry),
            }
        }
        self.queue.tasks.append(&mut last);
    }

    /// Defers work that takes so many bytes, and skips it if its actor has gone by then.
    pub(super) fn once_released(
        &mut self,
        (index, arrival): (SlotIndex, Arrival),
        bytes: usize,
        work: impl FnOnce(&mut Self, SlotIndex) + Send + 'static,
    ) {
        let id = self.slots[index].id;
        let work = move |world: &mut Self| _ = world.slots.find(id).map(|index| work(world, index));
        self.enqueue(Task::Held(id, arrival, Mutex::new(Box::new(work))));
        self.queue.held_bytes = self.queue.held_bytes.map(|held| held + bytes + TASK_BYTES);
        if self.queue.held_bytes > Some(MAX_HELD_BYTES) {
            self.release();
        }
    }

    fn drain(&mut self) {
        for _ in 0..MAX_DEFERRED {
            let Some((task, marks)) = self.queue.tasks.pop_front() else { return };
            self.marking(marks, |world| world.run_task(task));
        }
        if self.queue.tasks.is_empty() {
            return;
        }
        let detail = format!("{MAX_DEFERRED} deferred calls ran and more kept coming; the rest were dropped");
        self.problems.report(ProblemKind::DeferLoop, ("World", "defer"), None, detail);
        self.abandon_deferred();
    }

    fn run_task(&mut self, task: Task) {
        match task {
            Task::Run(run) | Task::Held(_, _, run) => run.into_inner().unwrap_or_else(PoisonError::into_inner)(self),
            Task::BeginPlay(id) => {
                if let Some(index) = self.slots.find(id) {
                    self.fire(index, &self.slots[index].class.events.begin_play, ());
                }
            }
            Task::Destroy(id) => {
                if let Some(index) = self.slots.find(id) {
                    let outcome = catch_unwind(AssertUnwindSafe(|| {
                        self.deliver_last_replies(index);
                        self.fire(index, &self.slots[index].class.events.destroyed, ());
                        self.deliver_last_replies(index);
                    }));
                    self.remove(index);
                    outcome.unwrap_or_else(|panic| resume_unwind(panic));
                }
            }
        }
    }

    fn abandon_deferred(&mut self) {
        for (task, _) in mem::take(&mut self.queue.tasks) {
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

    /// Lends one part of an actor to game code, unless the actor is lent already. It is put back even after a panic.
    #[inline]
    pub(crate) fn lend<R>(
        &mut self,
        index: SlotIndex,
        part: PartId,
        code: impl FnOnce(&mut dyn Any, Context<'_>) -> R,
    ) -> Option<R> {
        let mut loan = self.take_out(index, part)?;
        self.queue.depth += 1;
        let outcome = loan.run(self, code);
        self.queue.depth -= 1;
        self.put_back(loan);
        let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        self.settle();
        Some(result)
    }

    /// Lends an actor as the `T` that `caster` finds in it.
    #[inline]
    pub(crate) fn lend_as<T: ?Sized, R>(
        &mut self,
        index: SlotIndex,
        caster: Caster<T>,
        code: impl FnOnce(&mut T, &mut Context<'_, T>) -> R,
    ) -> Option<R> {
        self.lend(index, caster.part(), |part, cx| code(caster.of_part(part), &mut cx.retyped()))
    }

    #[inline]
    pub(super) fn fire<A: Copy>(&mut self, index: SlotIndex, handlers: &Handlers<A>, argument: A) {
        let run = |world: &mut Self| {
            for handler in handlers.as_slice() {
                world.lend(index, handler.part, |part, cx| (handler.run)(part, cx, argument));
            }
        };
        // Held back, so that an actor which one of them destroys is still there for the rest.
        if handlers.as_slice().len() > 1 { self.batch(run) } else { run(self) }
    }

    /// Actors spawned meanwhile wait for the next tick.
    pub(super) fn tick_actors(&mut self, dt: f32) {
        let mut ticking = mem::take(&mut self.ticking);
        self.registry.ticking().for_each(|index| ticking.push((index, self.slots[index].id)));
        for (index, id) in ticking.drain(..) {
            let is_there = |world: &Self| world.slots[index].id == id && world.slots[index].is_alive();
            let events = &self.slots[index].class.events;
            if is_there(self) {
                self.fire(index, &events.tick, dt);
            }
            if !events.state_code.is_empty() && is_there(self) && self.runs_state_code(index) {
                self.fire(index, &events.state_code, dt);
            }
        }
        self.ticking = ticking;
    }

    fn runs_state_code(&self, index: SlotIndex) -> bool {
        let slot = &self.slots[index];
        let state = slot.class.events.is_state_simulated.zip(slot.actor.as_deref());
        slot.role >= Role::AutonomousProxy
            || state.is_some_and(|(is_simulated, actor)| (is_simulated.run)(slot.class.part(actor, is_simulated.part)))
    }
}
