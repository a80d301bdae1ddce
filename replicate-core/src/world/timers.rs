//! Work that actors have put off until a time. Only the earliest timer is looked at in a tick.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::{SlotIndex, World};
use crate::id::ActorId;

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

type Work = Box<dyn FnMut(&mut World) + Send>;

struct Timer {
    due: Duration,
    period: Option<Duration>,
    /// Absent while it runs. Never locked: the mutex only spares the closure from having to be `Sync`.
    work: Option<Mutex<Work>>,
}

#[derive(Default)]
pub(super) struct Timers {
    /// By actor and number.
    all: BTreeMap<(SlotIndex, u64), Timer>,
    /// By time and number, so that those of one moment run in the order in which they were set.
    schedule: BTreeMap<(Duration, u64), SlotIndex>,
    last_number: u64,
}

impl Timers {
    fn insert(&mut self, (index, number): (SlotIndex, u64), timer: Timer) {
        self.schedule.insert((timer.due, number), index);
        self.all.insert((index, number), timer);
    }

    fn remove(&mut self, key @ (_, number): (SlotIndex, u64)) -> Option<Timer> {
        self.all.remove(&key).inspect(|timer| _ = self.schedule.remove(&(timer.due, number)))
    }

    pub fn forget(&mut self, index: SlotIndex) {
        while let Some((&key, _)) = self.all.range((index, 0)..=(index, u64::MAX)).next() {
            self.remove(key);
        }
    }
}

impl World {
    pub(crate) fn set_timer(&mut self, index: SlotIndex, wait: Duration, repeats: bool, work: Work) -> TimerHandle {
        self.timers.last_number += 1;
        let (number, due) = (self.timers.last_number, self.now.saturating_add(wait));
        self.timers
            .insert((index, number), Timer { due, period: repeats.then_some(wait), work: Some(Mutex::new(work)) });
        TimerHandle { actor: self.slots[index].id, number }
    }

    pub(crate) fn cancel_timer(&mut self, TimerHandle { actor, number }: TimerHandle) -> bool {
        self.slots.find(actor).and_then(|index| self.timers.remove((index, number))).is_some()
    }

    pub(crate) fn timer_remaining(&self, TimerHandle { actor, number }: TimerHandle) -> Option<Duration> {
        self.timers.all.get(&(self.slots.find(actor)?, number)).map(|timer| timer.due.saturating_sub(self.now))
    }

    /// Those that are set meanwhile wait for the next tick, so that no chain of timers can hold this one up.
    pub(super) fn run_timers(&mut self) {
        let (now, newest, mut from) = (self.due_by(), self.timers.last_number, (Duration::ZERO, 0));
        while let Some((&(due, number), &index)) =
            self.timers.schedule.range(from..).next().filter(|(key, _)| key.0 <= now)
        {
            from = (due, number + 1);
            if number <= newest {
                self.run_timer((index, number));
            }
        }
    }

    fn run_timer(&mut self, key: (SlotIndex, u64)) {
        let Some(Timer { due, period, work: Some(mut work) }) = self.timers.remove(key) else { return };
        if let Some(period) = period {
            let due = due.saturating_add(period).max(self.now.saturating_sub(period.saturating_mul(MAX_MISSED - 2)));
            self.timers.insert(key, Timer { due, period: Some(period), work: None });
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
