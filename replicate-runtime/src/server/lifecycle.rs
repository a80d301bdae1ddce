//! Opens channels, and ends those of actors that have died or been torn off.

use replicate_core::__private::engine::{Engine, Flags, Slot, SlotIndex, bit_length, write_handle};
use replicate_core::Role;

use super::conditions::{ConditionSet, Occasion};
use super::connection::Stage;
use super::diff;
use super::encode::{Subject, UpdateEncoder};
use super::flush::{Flush, Outcome};
use super::ids::ConnectionIndex;
use super::interest::{Interest, Subscriber};
use crate::protocol::ChannelId;
use crate::protocol::message::Kind;

/// Whether an actor's copies are to become authorities.
pub fn is_torn_off(actor: &Slot) -> bool {
    actor.flags.has(Flags::TORN_OFF) && actor.remote_role != Role::None
}

#[derive(Debug, Default)]
pub struct Lifecycle {
    encoder: UpdateEncoder,
}

impl Lifecycle {
    /// Writes the openings that each connection has room for.
    pub fn open_waiting(&mut self, flush: &mut Flush<'_>, interest: &mut Interest) {
        for index in flush.connections.indices() {
            let Some(connection) = flush.connections.get_mut(index).filter(|it| it.channels().has_waiting()) else {
                continue;
            };
            connection.start_budget(flush.clock, flush.composer);
            while let Some(id) = flush.connections[index].next_to_open() {
                let slot = flush.connections[index].channels()[id].actor;
                interest.confirm_waiting(flush, index, slot);
                if flush.connections[index].channels()[id].stage == Stage::Waiting {
                    self.open(flush, interest, index, id, false);
                    close_if_temporary(flush, interest, index, slot);
                }
            }
        }
    }

    /// Writes a waiting channel's opening.
    pub fn open(
        &mut self,
        flush: &mut Flush<'_>,
        interest: &mut Interest,
        index: ConnectionIndex,
        id: ChannelId,
        is_in_order: bool,
    ) {
        let (world, slot) = (flush.world, flush.connections[index].channels()[id].actor);
        diff::refresh(flush, interest, slot);
        let (actor, connection) = (&world.slots()[slot], &mut flush.connections[index]);
        let conditions = match interest.subscriber(index, slot).is_some_and(Subscriber::is_paused) {
            true => [ConditionSet::paused(true); 2],
            false => [Occasion::Opening, Occasion::Update]
                .map(|occasion| flush.conditions.evaluate(world, actor, connection.audience(), occasion)),
        };
        let (subject, out) =
            (Subject::new(world.slots(), flush.tracker, flush.conditions, slot), flush.composer.start(Kind::Open));
        id.write(out);
        write_handle(actor.id, out);
        out.write(actor.class_id.as_usize() as u64, bit_length(world.classes().len() as u64 - 1));
        out.write_bit(actor.flags.has(Flags::NET_TEMPORARY));
        let update_at = out.len();
        self.encoder.opening(subject, conditions[0], world.default_state(actor.class_id), out);
        flush.meter.charge(Some(connection.peer()));
        flush.meter.opening(actor.class);
        flush.meter.update(actor.class, out.slice(update_at..out.len()), true);
        connection.open((id, actor.id), is_in_order, flush.composer);
        connection.channels_mut().start_conditions(id, conditions, subject);
    }

    /// Ends the channels of every actor that has died or been torn off in this tick.
    pub fn close_ended(&mut self, flush: &mut Flush<'_>, interest: &mut Interest) {
        for place in 0..interest.dirty().len() {
            let slot = interest.dirty()[place];
            let actor = &flush.world.slots()[slot];
            if is_torn_off(actor) {
                self.tear_off(flush, interest, slot);
            }
            if is_torn_off(actor) || !actor.is_alive() {
                interest.for_each_subscriber(slot, |interest, subscriber| interest.close(flush, subscriber, slot));
            }
        }
    }

    /// Ends with the actor's last state each opened channel that may have it.
    fn tear_off(&mut self, flush: &mut Flush<'_>, interest: &mut Interest, slot: SlotIndex) {
        interest.for_each_subscriber(slot, |interest, subscriber| match interest.may_hear(flush, subscriber, slot) {
            true => interest.resume(flush, subscriber, slot),
            false => interest.close(flush, subscriber, slot),
        });
        diff::diff(flush, interest.subscribers(slot), slot, true);
        interest.for_each_subscriber(slot, |interest, subscriber| {
            let channels = flush.connections[subscriber.connection()].channels();
            let Some(id) = subscriber.channel().filter(|&id| channels[id].is_opened()) else { return };
            self.compose_update(flush, Kind::TearOff, subscriber.connection(), id);
            flush.connections[subscriber.connection()].tear_off(id, flush.composer);
            interest.unsubscribe(flush, subscriber.connection(), slot);
        });
    }

    /// Queues all that an opened channel owes, as part of a group.
    pub fn update_in_group(&mut self, flush: &mut Flush<'_>, index: ConnectionIndex, id: ChannelId) {
        self.compose_update(flush, Kind::Update, index, id);
        flush.composer.needs(0);
        flush.connections[index].update_in_group(id, flush.composer);
    }

    /// Starts a message with a channel and all that it owes.
    fn compose_update(&mut self, flush: &mut Flush<'_>, kind: Kind, index: ConnectionIndex, id: ChannelId) {
        let channels = flush.connections[index].channels();
        let subject = Subject::new(flush.world.slots(), flush.tracker, flush.conditions, channels[id].actor);
        let out = flush.composer.start(kind);
        id.write(out);
        let update_at = out.len();
        self.encoder.absolute(subject, channels.key(id), channels.missed(id), out);
        flush.meter.charge(Some(flush.connections[index].peer()));
        flush.meter.update(subject.actor.class, out.slice(update_at..out.len()), true);
    }
}

/// Closes the channel of a temporary actor that has just been opened. Others are left as they are.
pub fn close_if_temporary(flush: &mut Flush<'_>, interest: &mut Interest, index: ConnectionIndex, slot: SlotIndex) {
    let actor = &flush.world.slots()[slot];
    if actor.flags.has(Flags::NET_TEMPORARY)
        && let Some(subscriber) = interest.subscriber(index, slot).filter(|subscriber| subscriber.channel().is_some())
    {
        flush.outcomes.extend(flush.connections[index].audience().owns(actor).then_some(Outcome::SpentForOwner(slot)));
        interest.spend(flush, subscriber, slot);
    }
}
