//! Has each client apply together what the game has changed `atomically`, and answers its calls.
//!
//! All of a tick's groups are one. Its actors' state goes in the main stream, beside their openings, calls and closings,
//! and a client reads that only once it has all of it. Their later updates say that they need it, so none can overtake it
//! and none has to wait for its acknowledgement. A client that has news of only one of them is told nothing of the group.
//!
//! A reply is in the group too, ahead of the closings, so a call that destroys its own actor still has its result.

use replicate_core::__private::engine::{DirtyFlags, Engine, OutgoingReply, SlotIndex, Version};

use super::connection::Stage;
use super::encode::Subject;
use super::flush::Flush;
use super::ids::ConnectionIndex;
use super::interest::{Interest, Subscriber};
use super::lifecycle::{Lifecycle, close_if_temporary};

/// One of the group's actors on one connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    connection: ConnectionIndex,
    slot: SlotIndex,
    has_moved: bool,
}

#[derive(Debug, Default)]
pub struct Groups {
    actors: Vec<(SlotIndex, DirtyFlags)>,
    members: Vec<Member>,
    /// The connections that have made a call with a reply, in order.
    asking: Vec<ConnectionIndex>,
}

impl Groups {
    /// Notes who has the group's actors, before any of their channels closes.
    pub fn start(&mut self, flush: &Flush<'_>, interest: &Interest, dirty: &[(SlotIndex, DirtyFlags)]) {
        self.actors.extend(dirty.iter().filter(|(_, flags)| flags.contains(DirtyFlags::GROUPED)));
        let is_opened = |each: Subscriber, _| {
            each.channel().is_some_and(|id| flush.connections[each.connection()].channels()[id].is_opened())
        };
        self.add_members(interest, is_opened);
    }

    fn add_members(&mut self, interest: &Interest, counts: impl Fn(Subscriber, DirtyFlags) -> bool) {
        for &(slot, flags) in &self.actors {
            let (subscribers, has_moved) = (interest.subscribers(slot).iter(), flags.contains(DirtyFlags::MOVED));
            let member = |each: &Subscriber| Member { connection: each.connection(), slot, has_moved };
            self.members.extend(subscribers.filter(|&&each| counts(each, flags)).map(member));
        }
    }

    pub fn answer(&mut self, flush: &mut Flush<'_>, replies: &[OutgoingReply]) {
        for reply in replies {
            let Some(index) = flush.connections.by_id(reply.connection) else { continue };
            if let Some((class, call)) = reply.call {
                flush.meter.charge(Some(flush.connections[index].peer()));
                flush.meter.reply(
                    flush.world.class(class),
                    call,
                    reply.answer.as_ref().map_or(0, |result| result.len()),
                );
            }
            flush.connections[index].reply(reply, flush.composer);
            self.asking.push(index);
        }
        self.asking.sort_unstable();
    }

    /// Follows this tick's diffs.
    pub fn send(&mut self, flush: &mut Flush<'_>, interest: &mut Interest, lifecycle: &mut Lifecycle) {
        // A new temporary actor's channel may have opened and closed for a call.
        self.add_members(interest, |each, flags| each.channel().is_some() || flags.contains(DirtyFlags::SPAWNED));
        self.members.sort_unstable();
        self.members.dedup();
        self.members.retain(|&member| has_news(flush, interest, member));
        for members in self.members.chunk_by(|one, next| one.connection == next.connection) {
            let index = members[0].connection;
            if members.len() > 1 || self.asking.binary_search(&index).is_ok() {
                flush.connections[index].channels_mut().mark_restless_pending();
                members.iter().for_each(|&member| send_in_order(flush, interest, lifecycle, member));
                flush.connections[index].finish_group(flush.composer);
            }
        }
        self.actors.clear();
        self.members.clear();
        self.asking.clear();
    }
}

/// Whether the client is to learn anything of an actor, other than movement that the group has not made.
fn has_news(flush: &Flush<'_>, interest: &Interest, Member { connection, slot, has_moved }: Member) -> bool {
    let Some(id) = interest.subscriber(connection, slot).and_then(Subscriber::channel) else {
        return flush.connections[connection].id().is_some();
    };
    let channels = flush.connections[connection].channels();
    let channel = &channels[id];
    if channel.stage == Stage::Waiting || channels.acked_age(id) == 0 {
        return true;
    }
    let subject = Subject::new(flush.world.slots(), flush.tracker, flush.conditions, slot);
    let (shadow, known) = (subject.tracked.shadow(), channels.known_version(id, flush.tracker.date()));
    let is_news = |(property, &stamp): (usize, &Version)| stamp > known && subject.allows(channel.conditions, property);
    channels.missed(id).iter().any(|missed| missed.is_owed)
        || shadow.stamps.iter().enumerate().skip(usize::from(!has_moved)).any(is_news)
}

/// Puts what a client lacks of an actor in the main stream, unless it is there already.
fn send_in_order(flush: &mut Flush<'_>, interest: &mut Interest, lifecycle: &mut Lifecycle, member: Member) {
    let Member { connection: index, slot, .. } = member;
    let Some(id) = interest.subscriber(index, slot).and_then(Subscriber::channel) else { return };
    let channels = flush.connections[index].channels();
    if channels[id].stage == Stage::Waiting {
        interest.confirm_waiting(flush, index, slot);
        if flush.connections[index].channels()[id].stage == Stage::Waiting {
            lifecycle.open(flush, interest, index, id, true);
            close_if_temporary(flush, interest, index, slot);
        }
    } else if channels.acked_age(id) > 0 {
        lifecycle.update_in_group(flush, index, id);
    }
}
