//! Hands the game's calls to the connections that they are for, ahead of all else in the tick.

use replicate_core::__private::engine::{BitBuf, Delivery, Engine, Flags, Outbox, OutgoingCall, SlotIndex, Target};
use replicate_core::Role;

use super::connection::Stage;
use super::flush::{Flush, Outcome};
use super::ids::ConnectionIndex;
use super::interest::Interest;
use super::lifecycle::{Lifecycle, close_if_temporary};
use super::relevancy::Evaluator;
use crate::protocol::ChannelId;
use crate::protocol::control::MapStamp;

/// How many of a multicast's connections are fetched from memory together.
const AT_ONCE: usize = 16;

/// Queues a tick's calls, with any change of map in its place among them.
pub fn queue_calls(flush: &mut Flush<'_>, interest: &mut Interest, lifecycle: &mut Lifecycle, outbox: &Outbox) {
    let _span = tracing::debug_span!("queue_calls").entered();
    let mut router = Router { flush, interest, lifecycle, arguments: &outbox.arguments, opened: Vec::new() };
    let (before, after) = outbox.calls.split_at(outbox.before_travel);
    before.iter().for_each(|call| router.route(call));
    router.announce_travel();
    after.iter().for_each(|call| router.route(call));
    for (index, slot) in router.opened {
        close_if_temporary(flush, interest, index, slot);
        let actor = &flush.world.slots()[slot];
        if actor.is_alive() && !actor.flags.has(Flags::TORN_OFF) {
            interest.evaluate(flush, index, slot);
        }
    }
}

struct Router<'a, 'f> {
    flush: &'a mut Flush<'f>,
    interest: &'a mut Interest,
    lifecycle: &'a mut Lifecycle,
    arguments: &'a BitBuf,
    /// The channels that calls have opened, which may not be meant to stay.
    opened: Vec<(ConnectionIndex, SlotIndex)>,
}

impl Router<'_, '_> {
    fn route(&mut self, call: &OutgoingCall) {
        let is_new = self.interest.is_new(call.slot);
        match call.target {
            Target::Client(id) => {
                let delivery = self.flush.world.class(call.class).calls[call.call].spec.delivery;
                if let Some(index) = self.flush.connections.by_id(id) {
                    self.send(index, call, is_new || delivery == Delivery::Reliable);
                }
            }
            Target::Everyone => {
                if is_new {
                    self.interest.evaluate_for_all(self.flush, call.slot);
                }
                for place in 0..self.interest.subscribers(call.slot).len() {
                    if place % AT_ONCE == 0 {
                        self.prefetch(call.slot, place);
                    }
                    if let Some(&subscriber) = self.interest.subscribers(call.slot).get(place)
                        && self.interest.may_hear(self.flush, subscriber, call.slot)
                    {
                        self.send(subscriber.connection(), call, is_new);
                    }
                }
            }
            Target::Server | Target::Recorder => {}
        }
    }

    fn prefetch(&self, slot: SlotIndex, first: usize) {
        for subscriber in self.interest.subscribers(slot).iter().skip(first).take(AT_ONCE) {
            if let Some(id) = subscriber.live_channel() {
                self.flush.connections[subscriber.connection()].prefetch_call(id);
            }
        }
    }

    fn send(&mut self, index: ConnectionIndex, call: &OutgoingCall, may_open: bool) {
        let (actor, connection) = (&self.flush.world.slots()[call.slot], &self.flush.connections[index]);
        let (function, id) = (&actor.class.calls[call.call], connection.id());
        let dropped =
            |cause| Outcome::CallDropped { function: (function.class, function.spec.name), connection: id, cause };
        if function.spec.delivery != Delivery::Reliable && connection.link().is_paused() {
            return;
        }
        if function.spec.delivery != Delivery::Reliable && (connection.is_saturated() || connection.is_loading()) {
            return self.flush.outcomes.push(dropped("the connection is saturated or loading"));
        }
        let Some(channel) = self.channel(index, call.slot, may_open && actor.remote_role != Role::None) else {
            let is_missed = call.target != Target::Everyone;
            return self.flush.outcomes.extend(is_missed.then(|| dropped("the client does not have the actor")));
        };
        self.flush.meter.charge(Some(self.flush.connections[index].peer()));
        self.flush.meter.call(actor.class, call.call, call.arguments.len());
        let is_closing = !actor.is_alive() || actor.flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY);
        self.flush.connections[index].call(channel, function.spec.delivery, is_closing, self.flush.composer, |out| {
            channel.write(out);
            out.write_golomb(call.call as u64, 2);
            out.append(self.arguments.slice(call.arguments.clone()));
        });
    }

    /// An actor's opened channel to a connection, which is opened now if `may_open`.
    fn channel(&mut self, index: ConnectionIndex, slot: SlotIndex, may_open: bool) -> Option<ChannelId> {
        let Self { flush, interest, .. } = self;
        let id = match interest.subscriber(index, slot) {
            Some(subscriber) => subscriber.channel()?,
            None => may_open.then(|| interest.subscribe(flush, index, slot))??,
        };
        if flush.connections[index].channels()[id].stage != Stage::Waiting {
            return Some(id);
        }
        may_open.then(|| {
            // The call needs a copy to run on, which is no reason to tell a secret.
            let evaluator =
                Evaluator { ignores_tear_off: true, ..interest.evaluator(flush.world, &flush.connections[index]) };
            if evaluator.evaluate(&flush.world.slots()[slot]).line.withholds_state() {
                interest.pause(flush, index, slot, true);
            }
            self.lifecycle.open(flush, interest, index, id, true);
            self.opened.push((index, slot));
            id
        })
    }

    /// Tells each client that has another map to load this one, after the old one's actors have gone.
    fn announce_travel(&mut self) {
        let (world, mut map) = (self.flush.world, None);
        for place in 0..self.flush.connections.admitted().len() {
            let index = self.flush.connections.admitted()[place];
            if self.flush.connections[index].map_epoch() != world.map_epoch() {
                let map = map.get_or_insert_with(|| {
                    self.lifecycle.close_ended(self.flush, self.interest);
                    MapStamp::of(world.map(), world.map_epoch())
                });
                self.flush.connections[index].travel(map, self.flush.composer);
            }
        }
    }
}
