//! Diffs the actors that are due, evaluates their conditions, and marks the channels that have news.

use replicate_core::__private::engine::{BitBuf, DirtyFlags, Engine, Flags, Reads, SlotIndex, Turn, prefetch};

use super::conditions::{ALWAYS, MOVEMENT, Occasion};
use super::connection::Channels;
use super::encode::{Subject, UpdateCache};
use super::flush::Flush;
use super::interest::{Interest, Subscriber, for_each_live};

/// How many actors apart the steps of fetching one actor's memory are.
const STRIDE: usize = 3;
/// The updates of an actor with more channels than this share the cost of fetching it again to encode them.
const FEW_SUBSCRIBERS: usize = 8;

/// Gives each queued actor its turn, and leaves in `cache` the updates that are cheapest to encode at once.
pub fn diff_due(
    flush: &mut Flush<'_>,
    interest: &mut Interest,
    dirty: &[(SlotIndex, DirtyFlags)],
    cache: &mut UpdateCache,
) {
    let _span = tracing::debug_span!("find_changes").entered();
    for &(slot, _) in dirty.iter().filter(|(_, dirty)| dirty.contains(DirtyFlags::RELEVANCY)) {
        if have_conditions_turned(flush, interest.subscribers(slot), slot) {
            flush.tracker.mark(slot, DirtyFlags::FORCED);
        }
    }
    for _ in 0..flush.tracker.queue().len() {
        prefetch_coming(flush, interest);
        let Some(slot) = flush.tracker.dequeue().filter(|&slot| flush.tracker.get(slot).is_some()) else { continue };
        let (actor, is_volatile) = (&flush.world.slots()[slot], interest.is_volatile(slot));
        let is_sending = match flush.tracker.take_turn(slot, actor, actor.class.reads == Reads::World) {
            turn @ (Turn::Due | Turn::Forced) => {
                interest.confirm_subscribers(flush, slot);
                if compare(flush, interest.subscribers(slot), slot, turn == Turn::Forced) {
                    interest.tell_all(flush, slot);
                }
                encode_while_cached(flush, interest.subscribers(slot), slot, cache);
                true
            }
            turn => {
                (is_volatile || turn == Turn::Early && actor.class.reads > Reads::Flags)
                    && hold_back_secrets(flush, interest, slot)
            }
        };
        if is_volatile && is_sending {
            flush.tracker.enqueue(slot);
        }
    }
    interest.settle_restless(flush);
}

/// Goes one pointer further into each of the actors that are one to four strides ahead.
#[inline]
fn prefetch_coming(flush: &Flush<'_>, interest: &Interest) {
    let (slots, tracker) = (flush.world.slots(), &*flush.tracker);
    let ahead = |strides: usize| tracker.queue().get(strides * STRIDE).copied();
    if let Some(slot) = ahead(4) {
        prefetch(&slots[slot]);
        tracker.prefetch(slot);
        interest.prefetch(slot);
    }
    if let Some(slot) = ahead(3) {
        slots[slot].prefetch_actor();
        tracker.get(slot).into_iter().for_each(prefetch);
        prefetch(&**interest.subscribers(slot));
    }
    if let Some(tracked) = ahead(2).and_then(|slot| tracker.get(slot)) {
        tracked.prefetch();
    }
    if let Some((slot, tracked)) = ahead(1).and_then(|slot| Some((slot, tracker.get(slot)?))) {
        tracked.shadow().snapshot.blobs().iter().for_each(BitBuf::prefetch);
        let subscribers = interest.subscribers(slot);
        for subscriber in subscribers.iter().take_while(|_| subscribers.len() <= FEW_SUBSCRIBERS) {
            if let Some(id) = subscriber.live_channel() {
                flush.connections[subscriber.connection()].channels().prefetch_key(id);
            }
        }
    }
}

/// Whether a change of owner or flags has turned a condition for anyone.
fn have_conditions_turned(flush: &mut Flush<'_>, subscribers: &[Subscriber], slot: SlotIndex) -> bool {
    subscribers.iter().any(|subscriber| {
        let (connection, actor) = (&flush.connections[subscriber.connection()], &flush.world.slots()[slot]);
        subscriber.live_channel().map(|id| &connection.channels()[id]).is_some_and(|channel| {
            channel.is_opened()
                && channel.conditions
                    != flush.conditions.evaluate(flush.world, actor, connection.audience(), Occasion::Update)
        })
    })
}

/// Between diffs, stops what waits to be sent, or sent again, if it has become a secret. Returns whether any channel has
/// such state.
fn hold_back_secrets(flush: &mut Flush<'_>, interest: &mut Interest, slot: SlotIndex) -> bool {
    let (actor, mut is_sending) = (&flush.world.slots()[slot], false);
    interest.for_each_subscriber(slot, |interest, subscriber| {
        let connection = &mut flush.connections[subscriber.connection()];
        let Some(id) = subscriber.live_channel().filter(|&id| connection.channels().is_sending(id)) else { return };
        is_sending = true;
        if actor.class.reads > Reads::Flags {
            let occasion = Occasion::Recheck(connection.channels()[id].conditions);
            let conditions = flush.conditions.evaluate(flush.world, actor, connection.audience(), occasion);
            let subject = Subject::new(flush.world.slots(), flush.tracker, flush.conditions, slot);
            connection.channels_mut().set_conditions(id, conditions, subject);
        }
        if interest.is_volatile(slot) {
            interest.evaluate(flush, subscriber.connection(), slot);
        }
    });
    is_sending
}

/// Brings an actor's shadow up to date ahead of an opening, and starts one if it has none.
pub fn refresh(flush: &mut Flush<'_>, interest: &mut Interest, slot: SlotIndex) {
    let actor = &flush.world.slots()[slot];
    if flush.tracker.get(slot).is_none() {
        flush.tracker.start(slot, actor, flush.world.default_state(actor.class_id));
    } else if flush.tracker.is_written(slot) {
        interest.confirm_subscribers(flush, slot);
        diff(flush, interest.subscribers(slot), slot, false);
    }
    if actor.class.reads == Reads::World || interest.is_volatile(slot) {
        flush.tracker.enqueue(slot);
    }
}

/// Compares an actor with its shadow, and marks the channels that have news.
pub fn diff(flush: &mut Flush<'_>, subscribers: &[Subscriber], slot: SlotIndex, may_flags_have_changed: bool) {
    if compare(flush, subscribers, slot, may_flags_have_changed) {
        for_each_live(flush.connections, subscribers, Channels::mark_pending);
    }
}

/// Returns whether all have news, and otherwise marks those that do.
///
/// Conditions are evaluated at the same moment, so that the shadow never holds a
/// value from after one of them turned false while that one still counts as true.
#[inline]
fn compare(flush: &mut Flush<'_>, subscribers: &[Subscriber], slot: SlotIndex, may_flags_have_changed: bool) -> bool {
    let actor = &flush.world.slots()[slot];
    flush.tracker.diff(slot, actor);
    if may_flags_have_changed || actor.class.reads > Reads::Flags {
        evaluate_conditions(flush, subscribers, slot);
    }
    if flush.tracker.changes().is_empty() {
        return false;
    }
    let of_properties = flush.conditions.of_properties(actor);
    let changed = || flush.tracker.changes().iter().map(|change| of_properties[change.property as usize]);
    // Replicated movement is no secret from anyone. A channel that is told of it in vain finds nothing to send.
    if changed().any(|each| each == ALWAYS || each == MOVEMENT && actor.flags.has(Flags::REPLICATE_MOVEMENT)) {
        return true;
    }
    // Neighbours mostly have the same conditions.
    let mut last = None;
    for (index, id) in subscribers.iter().filter_map(|each| Some((each.connection(), each.live_channel()?))) {
        let channels = flush.connections[index].channels_mut();
        let set = channels[id].conditions;
        let known = last.filter(|&(other, _)| other == set);
        if last.insert(known.unwrap_or_else(|| (set, changed().any(|each| flush.conditions.holds(set, each))))).1 {
            channels.mark_pending(id);
        }
    }
    false
}

fn evaluate_conditions(flush: &mut Flush<'_>, subscribers: &[Subscriber], slot: SlotIndex) {
    // Conditions that read no viewer come out the same for all who do not own the actor.
    let (actor, mut for_bystanders) = (&flush.world.slots()[slot], None);
    for subscriber in subscribers {
        let connection = &mut flush.connections[subscriber.connection()];
        let Some(id) = subscriber.live_channel().filter(|&id| connection.channels()[id].is_opened()) else { continue };
        let mut evaluate = || flush.conditions.evaluate(flush.world, actor, connection.audience(), Occasion::Update);
        let is_bystander =
            actor.class.reads < Reads::World && !connection.audience().owns(actor) && !actor.has_lost_owner();
        let conditions = if is_bystander { *for_bystanders.get_or_insert_with(evaluate) } else { evaluate() };
        if conditions != connection.channels()[id].conditions {
            let subject = Subject::new(flush.world.slots(), flush.tracker, flush.conditions, slot);
            connection.channels_mut().set_conditions(id, conditions, subject);
        }
    }
}

/// Encodes the updates that the last diff calls for, which a connection's turn then finds ready.
#[inline]
fn encode_while_cached(flush: &Flush<'_>, subscribers: &[Subscriber], slot: SlotIndex, cache: &mut UpdateCache) {
    if flush.tracker.changes().is_empty() || subscribers.len() > FEW_SUBSCRIBERS {
        return;
    }
    for subscriber in subscribers {
        let connection = &flush.connections[subscriber.connection()];
        if let Some(id) = subscriber.live_channel()
            && connection.channels()[id].shares_updates()
            && !connection.is_saturated()
        {
            let subject = || Subject::new(flush.world.slots(), flush.tracker, flush.conditions, slot);
            cache.shared(slot, connection.channels().key(id), subject);
        }
    }
}
