//! Tells the game and the log who comes and goes.

use std::collections::VecDeque;
use std::mem;
use std::num::NonZeroU64;
use std::time::Duration;

use replicate_core::__private::engine::Engine;
use replicate_core::{ProblemKind, World};

use crate::limits::{Limits, RateMeter};
use crate::server::event::{Login, OnEvent, ServerEvent};

/// `NotAdmitted` is left out of a queue that is this long, since anyone can cause any number of them.
const MAX_BACKLOG_FOR_REFUSALS: usize = 1024;
/// Joins and leaves get so many lines in the log, and then one a second.
const LOG_BURST: Duration = Duration::from_secs(256);

pub struct Events {
    hook: Option<Box<OnEvent>>,
    unhandled: VecDeque<ServerEvent>,
    untaken: VecDeque<ServerEvent>,
    /// More than one tick can raise.
    max_untaken: usize,
    dropped: u64,
    log_rate: RateMeter,
    unlogged: u64,
    refusals: u64,
}

impl Events {
    pub fn new(hook: Option<Box<OnEvent>>, limits: &Limits) -> Self {
        Self {
            hook,
            unhandled: VecDeque::new(),
            untaken: VecDeque::new(),
            max_untaken: 4 * limits.connections.max(MAX_BACKLOG_FOR_REFUSALS),
            dropped: 0,
            log_rate: RateMeter::default(),
            unlogged: 0,
            refusals: 0,
        }
    }

    pub fn raise(&mut self, event: ServerEvent, now: Duration) {
        self.log(&event, now);
        let is_refusal = matches!(event, ServerEvent::NotAdmitted { .. });
        let is_wanted = |queue: &VecDeque<_>| !is_refusal || queue.len() < MAX_BACKLOG_FOR_REFUSALS;
        if self.hook.is_some() && is_wanted(&self.unhandled) {
            self.unhandled.push_back(event.clone());
        }
        if is_wanted(&self.untaken) {
            if self.untaken.len() == self.max_untaken {
                self.untaken.pop_front();
                self.dropped += 1;
            }
            self.untaken.push_back(event);
        }
    }

    fn log(&mut self, event: &ServerEvent, now: Duration) {
        match event {
            ServerEvent::Joined { connection, login } => {
                if let Some(left_out) = self.take_line(now) {
                    tracing::info!(address = login.address().map(display), left_out, "{connection} joined");
                }
            }
            ServerEvent::Left { connection, reason, .. } => {
                if let Some(left_out) = self.take_line(now) {
                    tracing::info!(left_out, "{connection} ended: {reason}");
                }
            }
            ServerEvent::Away { connection, reason } => {
                if let Some(left_out) = self.take_line(now) {
                    tracing::info!(left_out, "{connection} is away: {reason}");
                }
            }
            ServerEvent::Rejoined { connection } => {
                if let Some(left_out) = self.take_line(now) {
                    tracing::info!(left_out, "{connection} rejoined");
                }
            }
            ServerEvent::NotAdmitted { address, reason } => {
                self.refusals += 1;
                // Anyone can cause these, so after the first few only the 32nd, 64th.. are logged.
                if self.refusals <= 16 || self.refusals.is_power_of_two() {
                    let (address, count) = (address.map(tracing::field::display), self.refusals);
                    tracing::warn!(address, count, "a client was not admitted: {reason}");
                }
            }
        }
    }

    /// If a line may be logged, how many were left out before it, if any.
    fn take_line(&mut self, now: Duration) -> Option<Option<NonZeroU64>> {
        let Some(after) = self.log_rate.after(Duration::from_secs(1), LOG_BURST, now) else {
            self.unlogged += 1;
            return None;
        };
        self.log_rate = after;
        Some(NonZeroU64::new(mem::take(&mut self.unlogged)))
    }

    /// Gives the events so far to the game's hook, if it has one.
    pub fn run_hook(&mut self, world: &mut World) {
        while let Some(hook) = &mut self.hook
            && let Some(event) = self.unhandled.pop_front()
        {
            let (connection, login) = match &event {
                ServerEvent::Joined { connection, login } => (Some(*connection), Some(login.clone())),
                ServerEvent::Left { connection, .. }
                | ServerEvent::Away { connection, .. }
                | ServerEvent::Rejoined { connection } => (Some(*connection), None),
                ServerEvent::NotAdmitted { .. } => (None, None),
            };
            world.authority().isolate(("ServerConfig", "on_event"), connection, |world| {
                hook(world, event);
                login.iter().for_each(Login::resume_panic);
            });
        }
    }

    /// Dropped events are reported only here, because a game that never takes any has lost nothing.
    pub fn take(&mut self, world: &mut World) -> Vec<ServerEvent> {
        if let count @ 1.. = mem::take(&mut self.dropped) {
            let detail = format!("the oldest {count} events were dropped; take them after each tick");
            world.problems().report(ProblemKind::Overflow, ("Server", "take_events"), None, detail);
        }
        self.untaken.drain(..).collect()
    }
}
