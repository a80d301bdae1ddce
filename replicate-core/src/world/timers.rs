//! Work that actors have put off until a time. Only the earliest timer is looked at in a tick.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::{SlotIndex, World};
use crate::class::PartId;
use crate::id::{ActorId, ActorRef};
use crate::wire::{DecodeError, Decoder, Encoder, NetValue, Quantising, Shape, Shapes};

/// After a stall, a repeating timer makes up for this many turns at most.
const MAX_MISSED: u32 = 1000;

/// Names a timer, to [cancel](crate::Context::cancel_timer) it by. The default names none.
///
/// [`Context::set_timer`](crate::Context::set_timer) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TimerHandle {
    actor: ActorId,
    number: u64,
}

impl NetValue for TimerHandle {
    fn __shape(exact: &Quantising, shapes: &mut Shapes) -> Shape {
        Shape::structure(
            "TimerHandle",
            [("actor", <ActorRef>::__shape(exact, shapes)), ("number", u64::__shape(exact, shapes))],
        )
    }

    fn __write(&self, exact: &Quantising, out: &mut Encoder<'_>) {
        (self.actor.typed::<()>(), self.number).__write(exact, out);
    }

    fn __read(exact: &Quantising, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        <(ActorRef, u64)>::__read(exact, input).map(|(actor, number)| Self { actor: ActorId::of(actor), number })
    }
}

/// When a timer runs, and what.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub due: Duration,
    pub period: Option<Duration>,
    /// The part that it is for, and the type of its function.
    pub code: (PartId, TypeId),
}

type Work = Box<dyn FnMut(&mut World) + Send>;

struct Timer {
    plan: Plan,
    /// Absent while it runs. Never locked: the mutex only spares the closure from having to be `Sync`.
    work: Option<Mutex<Work>>,
}

#[derive(Default)]
pub(super) struct Timers {
    /// By actor and number.
    all: BTreeMap<(SlotIndex, u64), Timer>,
    /// By time and number, so that those of one moment run in the order in which they were set.
    schedule: BTreeSet<(Duration, u64, SlotIndex)>,
    last_number: u64,
}

impl Timers {
    fn insert(&mut self, (index, number): (SlotIndex, u64), timer: Timer) {
        self.schedule.insert((timer.plan.due, number, index));
        self.all.insert((index, number), timer);
    }

    fn remove(&mut self, key @ (index, number): (SlotIndex, u64)) -> Option<Timer> {
        self.all.remove(&key).inspect(|timer| _ = self.schedule.remove(&(timer.plan.due, number, index)))
    }

    pub fn last_number(&self) -> u64 {
        self.last_number
    }

    /// Keeps new timers from the numbers that saved handles have.
    pub fn skip_numbers(&mut self, last: u64) {
        self.last_number = self.last_number.max(last);
    }

    /// An actor's timers, with their numbers.
    pub fn of(&self, index: SlotIndex) -> impl Iterator<Item = (u64, Plan)> {
        self.all.range((index, 0)..=(index, u64::MAX)).map(|(&(_, number), timer)| (number, timer.plan))
    }

    pub fn restore(&mut self, key: (SlotIndex, u64), plan: Plan, work: Work) {
        self.remove(key);
        self.skip_numbers(key.1);
        self.insert(key, Timer { plan, work: Some(Mutex::new(work)) });
    }

    pub fn forget(&mut self, index: SlotIndex) {
        while let Some((&key, _)) = self.all.range((index, 0)..=(index, u64::MAX)).next() {
            self.remove(key);
        }
    }
}

impl World {
    pub(crate) fn set_timer(&mut self, index: SlotIndex, plan: Plan, work: Work) -> TimerHandle {
        let number = self.timers.last_number + 1;
        self.timers.restore((index, number), plan, work);
        TimerHandle { actor: self.slots[index].id, number }
    }

    pub(crate) fn cancel_timer(&mut self, TimerHandle { actor, number }: TimerHandle) -> bool {
        self.slots.find(actor).and_then(|index| self.timers.remove((index, number))).is_some()
    }

    pub(crate) fn timer_remaining(&self, TimerHandle { actor, number }: TimerHandle) -> Option<Duration> {
        self.timers.all.get(&(self.slots.find(actor)?, number)).map(|timer| timer.plan.due.saturating_sub(self.now))
    }

    /// Those that are set meanwhile wait for the next tick, so that no chain of timers can hold this one up.
    pub(super) fn run_timers(&mut self) {
        let (now, newest, mut from) =
            (self.due_by(), self.timers.last_number, (Duration::ZERO, 0, SlotIndex::default()));
        while let Some(&(due, number, index)) = self.timers.schedule.range(from..).next().filter(|key| key.0 <= now) {
            from = (due, number, SlotIndex::from_usize(index.as_usize() + 1));
            if number <= newest {
                self.run_timer((index, number));
            }
        }
    }

    fn run_timer(&mut self, key: (SlotIndex, u64)) {
        let Some(Timer { plan, work: Some(mut work) }) = self.timers.remove(key) else { return };
        if let Some(period) = plan.period {
            let due =
                plan.due.saturating_add(period).max(self.now.saturating_sub(period.saturating_mul(MAX_MISSED - 2)));
            self.timers.insert(key, Timer { plan: Plan { due, ..plan }, work: None });
        }
        work.get_mut().unwrap_or_else(PoisonError::into_inner)(self);
        // Unless it has cancelled itself, or ended its actor.
        self.timers.all.entry(key).and_modify(|timer| timer.work = Some(work));
    }

    /// Ticks of 33,333,333 ns would otherwise overrun every round span by one.
    pub(super) fn due_by(&self) -> Duration {
        self.now.saturating_add(Duration::from_micros(50))
    }
}
