//! Tells connections of their actors' changes. An actor that changes in flush after flush is *restless*: they are told when that
//! starts and stops, and not each time.

use replicate_core::__private::engine::SlotIndex;

use super::subscribers::Subscriber;
use super::{ActorFlags, Interest};
use crate::protocol::ChannelId;
use crate::server::connection::{Channels, Connections};
use crate::server::flush::Flush;
use crate::server::ids::ConnectionIndex;

/// Visits the channels of those subscribers that are not paused.
#[inline]
pub fn for_each_live(
    connections: &mut Connections,
    subscribers: &[Subscriber],
    visit: impl Fn(&mut Channels, ChannelId),
) {
    for subscriber in subscribers {
        if let (Some(connection), Some(id)) = (connections.get_mut(subscriber.connection()), subscriber.live_channel())
        {
            visit(connection.channels_mut(), id);
        }
    }
}

impl Interest {
    /// Sees to it that all of an actor's channels are pending when their connections are served.
    #[inline]
    pub fn tell_all(&mut self, flush: &mut Flush<'_>, slot: SlotIndex) {
        let actor = &mut self.actors[slot.as_usize()];
        let changed_before = std::mem::replace(&mut actor.changed_in, self.flushes) == self.flushes.wrapping_sub(1);
        if actor.flags.contains(ActorFlags::RESTLESS) {
            return;
        }
        if changed_before {
            actor.flags |= ActorFlags::RESTLESS;
            self.restless.push(slot);
            for_each_live(flush.connections, &actor.subscribers, |channels, id| channels.set_restless(id, true));
        } else {
            for_each_live(flush.connections, &actor.subscribers, Channels::mark_pending);
        }
    }

    /// Follows a flush's diffs: those that had no news are restless no more.
    pub fn settle_restless(&mut self, flush: &mut Flush<'_>) {
        self.restless.retain(|slot| {
            let actor = &mut self.actors[slot.as_usize()];
            if actor.changed_in != self.flushes {
                actor.flags -= ActorFlags::RESTLESS;
                for_each_live(flush.connections, &actor.subscribers, |channels, id| channels.set_restless(id, false));
            }
            actor.flags.contains(ActorFlags::RESTLESS)
        });
        self.flushes = self.flushes.wrapping_add(1);
    }

    /// Follows a channel's start, pause or resumption.
    pub(super) fn follow_restless(&self, flush: &mut Flush<'_>, index: ConnectionIndex, slot: SlotIndex) {
        if self.actors[slot.as_usize()].flags.contains(ActorFlags::RESTLESS)
            && let Some(subscriber) = self.subscriber(index, slot)
            && let Some(id) = subscriber.channel()
        {
            flush.connections[index].channels_mut().set_restless(id, !subscriber.is_paused());
        }
    }
}
