//! Hands the game's calls to the connections that they are for.

use replicate_core::__private::engine::{BitBuf, Delivery, Flags, OutgoingCall, Target, sending};
use replicate_core::{ProblemKind, Role};

use super::channels::Stage;
use super::connection::{Connection, Seat};
use super::openings::{Way, wait_for_side_lane};
use super::relevancy::{Judge, Relevancy};
use super::replicator::Replicator;
use crate::link::MAIN;
use crate::protocol::calls::compose_late;
use crate::protocol::message::{Kind, write_channel};

impl Replicator {
    pub fn dispatch(&mut self, call: &OutgoingCall, arguments: &BitBuf) {
        let is_new = self.records[call.slot].is_new;
        match call.target {
            Target::Client(id) => {
                if let Some(seat) = self.connections.seat_of(id) {
                    let is_reliable = sending::slots(&self.world)[call.slot].class.calls[call.call].spec.delivery
                        == Delivery::Reliable;
                    self.send_call(seat, call, arguments, is_reliable || is_new);
                }
            }
            Target::Everyone => {
                if is_new {
                    self.judge_actor(call.slot);
                }
                let mut index = 0;
                while let Some(&watcher) = self.records[call.slot].watchers.get(index) {
                    if self.may_hear(watcher, call.slot) {
                        self.send_call(watcher.seat, call, arguments, is_new);
                    }
                    index += 1;
                }
            }
            Target::Server | Target::Recorder => {}
        }
    }

    /// The actor's opened channel to a seat, which is opened now if `may_open`.
    fn channel_for_call(&mut self, seat: Seat, slot: u32, may_open: bool) -> Option<u32> {
        let may_open = may_open && sending::slots(&self.world)[slot].remote_role != Role::None;
        let number = match self.records[slot].watcher(seat) {
            Some(watcher) => watcher.channel()?,
            None if may_open => self.allocate_channel(seat, slot)?,
            None => return None,
        };
        if self.connections[seat].channels[number].stage == Stage::Waiting {
            if !may_open {
                return None;
            }
            // The call needs a copy to run on, which is no reason to tell a secret.
            let line =
                Judge { ignores_tear_off: true, ..self.judge(seat) }.judge(&sending::slots(&self.world)[slot]).line;
            let is_secret = matches!(line, Relevancy::OnlyToOtherOwner | Relevancy::ClassRefuses | Relevancy::Hidden);
            self.records[slot].set_paused(seat, is_secret);
            self.open(seat, number, Way::Main);
            self.opened_for_calls.push((seat, slot));
        }
        Some(number)
    }

    fn send_call(&mut self, seat: Seat, call: &OutgoingCall, arguments: &BitBuf, may_open: bool) {
        let function = &sending::slots(&self.world)[call.slot].class.calls[call.call];
        let (delivery, connection) = (function.spec.delivery, &self.connections[seat]);
        let is_blocked = delivery != Delivery::Reliable && (connection.is_saturated || connection.maps_loading > 0);
        let Some(number) = (!is_blocked).then(|| self.channel_for_call(seat, call.slot, may_open)).flatten() else {
            if is_blocked || call.target != Target::Everyone {
                let cause = if is_blocked {
                    "the connection is saturated or loading"
                } else {
                    "the client does not have the actor"
                };
                let (member, id) = ((function.class, function.spec.name), self.connections[seat].audience.connection);
                sending::problems(&mut self.world).report(ProblemKind::CallDropped, member, id, cause);
            }
            return;
        };
        let write = |out: &mut BitBuf| {
            write_channel(number, out);
            out.write_golomb(call.call as u64, 2);
            out.append(arguments.slice(call.arguments.clone()));
        };
        let actor = &sending::slots(&self.world)[call.slot];
        self.meter.call(actor.class, call.call, call.arguments.len());
        let Connection { link, channels, loose, origin, .. } = &mut self.connections[seat];
        // A loose call is read after the lanes, which would be too late if its channel closes in this flush.
        let is_closing = !actor.is_alive() || actor.flags.has(Flags::TORN_OFF | Flags::NET_TEMPORARY);
        if delivery != Delivery::Reliable && !is_closing {
            return loose.push(delivery == Delivery::Sequenced, write);
        }
        if channels[number].stage == Stage::Opening {
            wait_for_side_lane(link, channels, number);
        }
        if delivery == Delivery::Reliable {
            write(self.composer.start(Kind::Call));
            self.composer.push(&mut link.outgoing[MAIN]);
        } else {
            write(compose_late(&mut self.composer, link.next_sequence()));
            self.composer.push_timed(&mut link.outgoing[MAIN], self.time - *origin);
        }
    }

    /// Closes the channels that calls have opened, where they should not stay.
    pub fn settle_opened_for_calls(&mut self) {
        while let Some((seat, slot)) = self.opened_for_calls.pop() {
            self.close_if_temporary(seat, slot);
            let actor = &sending::slots(&self.world)[slot];
            if actor.is_alive() && !actor.flags.has(Flags::TORN_OFF) {
                self.judge_pair(seat, slot);
            }
        }
    }
}
