//! A server's tick, stage by stage.

use std::time::Duration;

use replicate_core::__private::engine::{Engine, MAX_TICK};

use super::Server;
use super::connection::Sent;
use super::flush::{self, Flush, Outcome};
use super::gateway::{OnChat, Scope};
use super::send::Shared;
use super::{calls, diff};

/// Borrows a server's fields one by one, so that a stage can take others beside them.
macro_rules! flush {
    ($server:ident) => {
        &mut Flush {
            world: &$server.world,
            clock: $server.clock,
            connections: &mut $server.connections,
            tracker: &mut $server.tracker,
            conditions: &mut $server.conditions,
            composer: &mut $server.composer,
            meter: &$server.meter,
            outcomes: &mut $server.outcomes,
        }
    };
}

macro_rules! scope {
    ($server:ident) => {
        &mut Scope {
            world: &mut $server.world,
            connections: &mut $server.connections,
            meter: &$server.meter,
            now: $server.clock.now,
        }
    };
}

impl Server {
    /// One whole tick: [`begin_tick`](Self::begin_tick), then [`end_tick`](Self::end_tick).
    pub fn tick(&mut self, dt: Duration) {
        self.begin_tick(dt);
        self.end_tick();
    }

    /// Lets `dt` pass, runs the calls that have arrived, and ticks the world.
    ///
    /// A long `dt` is the server's own stall, and counts for a second at most towards any client's timeout.
    pub fn begin_tick(&mut self, dt: Duration) {
        self.begin_tick_with(dt, &mut |_, _| {});
    }

    pub(crate) fn begin_tick_with(&mut self, dt: Duration, on_chat: &mut OnChat<'_>) {
        let (_span, dt) = (tracing::debug_span!("server_begin_tick").entered(), dt.min(MAX_TICK));
        (self.clock.now, self.clock.dt) = (self.clock.now + dt, self.clock.dt + dt);
        self.meter.time(dt);
        #[cfg(not(target_family = "wasm"))]
        self.save_if_due();
        self.connections.prefetch();
        self.gateway.receive(scope!(self), dt, &mut *self.transport, on_chat);
        self.world.tick(dt);
    }

    /// Sends each client this tick's calls, and as much of what has changed as its budget allows.
    pub fn end_tick(&mut self) {
        let _span = tracing::debug_span!("server_end_tick").entered();
        self.collect();
        self.record();
        self.groups.start(&*flush!(self), &self.interest, &self.activity.dirty);
        calls::queue_calls(flush!(self), &mut self.interest, &mut self.lifecycle, &self.activity.outbox);
        self.groups.answer(flush!(self), &self.activity.outbox.replies);
        self.gateway.dismiss(scope!(self));
        self.interest.forget_departed(flush!(self));
        self.lifecycle.close_ended(flush!(self), &mut self.interest);
        self.interest.update(flush!(self));
        let cache = self.crew.start(self.world.slots().indices().len());
        diff::diff_due(flush!(self), &mut self.interest, &self.activity.dirty, cache);
        let sending = tracing::debug_span!("send").entered();
        self.groups.send(flush!(self), &mut self.interest, &mut self.lifecycle);
        self.lifecycle.open_waiting(flush!(self), &mut self.interest);
        self.send();
        #[cfg(feature = "inspector")]
        self.observe();
        self.commit();
        self.gateway.finish_tick(scope!(self), &mut *self.transport);
        drop(sending);
        self.gateway.run_event_hook(&mut self.world);
    }

    /// Takes what the game did out of the world, which then stays as it is until the flush is committed.
    fn collect(&mut self) {
        flush::collect(&mut self.world, &mut self.activity);
        let date = self.connections.begin_flush(&self.world, self.clock.now);
        self.tracker.set_time(self.clock.now, date);
        self.activity.dirty.iter().for_each(|&(slot, dirty)| self.tracker.mark(slot, dirty));
        self.interest.mark(flush!(self), &self.activity.dirty);
    }

    fn record(&mut self) {
        if let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.is_running()) {
            recorder.record(flush!(self), &self.activity);
            self.world.set_recording(recorder.is_running());
        }
    }

    fn send(&mut self) {
        let (slots, meter, clock) = (self.world.slots(), &self.meter, self.clock);
        let shared =
            Shared { slots, tracker: &self.tracker, conditions: &self.conditions, meter, clock, forward: self.forward };
        self.crew.send(&shared, &mut self.connections, &mut *self.transport, &mut |id, sent| {
            self.outcomes.extend((sent != Sent::default()).then_some(Outcome::Sent(id, sent)));
        });
    }

    fn commit(&mut self) {
        flush::commit(&mut self.world, &mut self.activity, &mut self.tracker, &mut self.outcomes);
        let channels = self.connections.iter().flat_map(|connection| connection.channels().iter());
        self.conditions.collect_garbage(channels.map(|channel| channel.conditions));
        self.clock.dt = Duration::ZERO;
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn finish_parting(&mut self) {
        self.gateway.finish_parting(scope!(self), &mut *self.transport);
    }

    /// Kicks a client for a call that it made. If it is a relay, its primary spectator goes instead.
    pub(crate) fn kick_caller(&mut self, connection: replicate_core::ConnectionId, reason: Option<String>) {
        self.gateway.kick_caller(scope!(self), connection, reason);
    }
}
