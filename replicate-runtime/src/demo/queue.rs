//! Carries a recording from the tick to its writer. The lock is never held while anything is written.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::DemoError;
use super::header::Header;
use super::state::Segment;

/// A writer that is further behind than this ends the recording, since the tick may neither wait nor use up memory.
const MAX_BACKLOG: usize = 64 << 20;

#[derive(Debug)]
pub enum Job {
    Begin(Arc<Header>),
    Write(Segment),
    /// Nothing follows. With an error, the demo is left cut off.
    End(Result<(), DemoError>),
}

impl Job {
    fn weight(&self) -> usize {
        size_of::<Self>() + if let Self::Write(segment) = self { segment.bytes.capacity() } else { 0 }
    }
}

#[derive(Debug, Default)]
struct State {
    jobs: VecDeque<Job>,
    backlog: usize,
    /// Whether it takes no more jobs.
    is_closed: bool,
    outcome: Option<Result<(), DemoError>>,
}

#[derive(Debug, Default)]
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a job. Returns whether more are wanted.
    pub fn push(&self, job: Job) -> bool {
        let mut state = self.lock();
        if !state.is_closed {
            let job = if state.backlog > MAX_BACKLOG { Job::End(Err(DemoError::FellBehind)) } else { job };
            state.is_closed = matches!(job, Job::End(_));
            state.backlog += job.weight();
            state.jobs.push_back(job);
            self.changed.notify_all();
        }
        !state.is_closed
    }

    /// Takes the next job. With `waits`, there is none only once the work is over.
    pub fn pop(&self, waits: bool) -> Option<Job> {
        let is_idle = |state: &mut State| waits && state.jobs.is_empty() && state.outcome.is_none();
        let mut state = self.changed.wait_while(self.lock(), is_idle).unwrap_or_else(PoisonError::into_inner);
        let job = state.jobs.pop_front()?;
        state.backlog -= job.weight();
        Some(job)
    }

    /// Says how the writer's work has ended, unless that has been said.
    pub fn finish(&self, outcome: Result<(), DemoError>) {
        let mut state = self.lock();
        state.is_closed = true;
        state.outcome.get_or_insert(outcome);
        let unwritten = std::mem::take(&mut state.jobs);
        drop(state);
        self.changed.notify_all();
        drop(unwritten);
    }

    pub fn outcome(&self) -> Option<Result<(), DemoError>> {
        self.lock().outcome.clone()
    }

    /// Waits for the outcome, up to this long.
    pub fn wait(&self, patience: Duration) -> Option<Result<(), DemoError>> {
        let waited = self.changed.wait_timeout_while(self.lock(), patience, |state| state.outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.outcome.clone()
    }
}
