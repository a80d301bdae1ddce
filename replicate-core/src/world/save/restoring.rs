//! Puts a save's actors into a world. Nothing here fails, and no actor's code runs until all are whole.

use std::time::Duration;

use super::classes::SavedClass;
use super::contents::{Contents, Whole, next_value};
use super::placing::places_today;
use super::record::{Record, SavedAnswers, UNSAVED, Unusual, connection};
use super::report::{SaveError, SaveReport};
use crate::class::{ClassId, Flags};
use crate::end_reason::EndReason;
use crate::id::translation::{self, Translation};
use crate::id::{ActorId, ActorRef, Origin};
use crate::motion::Footing;
use crate::role::Role;
use crate::room::Room;
use crate::serde_bridge::Guard;
use crate::state::builtin::Expiry;
use crate::wire::{BitReader, Decoder};
use crate::world::engine::Engine;
use crate::world::slots::Tie;
use crate::world::slots::{Answers, Parent, Restrictions, Rule};
use crate::world::{DirtyFlags, Plan, SlotIndex, World};

pub(super) fn world(world: &mut World, contents: &Contents<'_>, whole: &Whole<'_>, report: &mut SaveReport) {
    let places = places_today(world, &contents.classes, &whole.placements);
    let placed = |place: usize| ActorId::new(Origin::Placed, whole.epoch, place as u32);
    let moved = places.iter().enumerate().filter(|&(old, &new)| new != Some(old));
    let handles = moved.map(|(old, new)| (placed(old).bits(), new.map_or(0, |new| placed(new).bits()))).collect();
    world.batch(|world| {
        empty(world);
        world.map.epoch = whole.epoch;
        world.motion.set_time_shift(contents.time - (world.elapsed() * 1e3).round() as i64);
        world.players.restore(&whole.connections, whole.admitted);
        let ids = contents.actors.iter().map(|(record, _)| record.id).filter(|id| id.origin() == Origin::Server);
        if let Some(any) = world.registry.entries().first() {
            world.slots.resume((whole.first_generation, &whole.generations), ids, (any.class, ClassId::from_usize(0)));
        }

        let mut add = |(record, _): &(Record, _)| {
            let class = contents.classes[record.class].kept_as(world)?;
            if record.id.origin() == Origin::Server {
                world.slots.offer(record.id);
                return Some(world.add(Ok(record.id), class, (world.registry[class].class.create)()));
            }
            let old = record.id.index() as usize;
            let Some(id) = places[old].filter(|_| whole.placements[old].0 == record.class).map(placed) else {
                report.lose(&contents.classes[record.class].name, "was placed in the map, and is no longer", 1);
                return None;
            };
            let index = world.add(Ok(id), class, world.map.remake(id)?);
            let flags = &mut world.slots[index].flags;
            flags.set(Flags::KEPT, flags.has(Flags::IS_STATIC | Flags::NO_DELETE));
            Some(index)
        };
        let indices: Vec<_> = contents.actors.iter().map(&mut add).collect();

        let mut is_known = vec![false; world.map.marks().len()];
        for (&(class, _), place) in whole.placements.iter().zip(&places) {
            let (class, Some(place)) = (&contents.classes[class], *place) else { continue };
            let may_be_gone = |now| !world.registry[now].class.defaults.flags.has(Flags::IS_STATIC | Flags::NO_DELETE);
            is_known[place] = !class.was_skipped && class.kept_as(world).is_some_and(may_be_gone);
        }
        for place in (0..is_known.len()).filter(|&place| !is_known[place]) {
            if world.slots.find(placed(place)).is_none() {
                world.place_anew(place);
            }
        }
        fill(world, contents, &indices, Translation { handles, ..Translation::default() }, None, report);
    });
    if world.dirty.is_none() {
        whole.connections.iter().for_each(|&connection| world.authority().remove_player(connection));
    }
}

/// Returns the first actor's id.
pub(super) fn actors(
    world: &mut World,
    contents: &Contents<'_>,
    owner: ActorId,
    report: &mut SaveReport,
) -> Result<ActorId, SaveError> {
    let class = &contents.classes[contents.actors[0].0.class];
    class.kept_as(world).ok_or_else(|| SaveError::UnknownClass(class.name.clone()))?;
    Ok(world.batch(|world| {
        let shift = (world.server_time() * 1e3).round() as i64 - contents.time;
        let mut translation = Translation { is_closed: true, shift, ..Translation::default() };
        let add = |(record, _): &(Record, _)| {
            let class = contents.classes[record.class].kept_as(world)?;
            let index = world.add(Err(Origin::Server), class, (world.registry[class].class.create)());
            translation.handles.insert(record.id.bits(), world.slots[index].id.bits());
            Some(index)
        };
        let indices: Vec<_> = contents.actors.iter().map(add).collect();
        let room = world.slots.get(owner).map_or(Room::MAIN, |owner| owner.room);
        fill(world, contents, &indices, translation, Some(room), report);
        let root = indices[0].expect("its class is known");
        _ = world.set_owner(root, owner);
        world.slots[root].id
    }))
}

/// Removes every actor, and runs none of their events.
fn empty(world: &mut World) {
    for index in world.slots.indices() {
        if world.slots[index].is_alive() {
            world.slots[index].end_reason = Some(EndReason::Travelled);
            world.unlink(index);
        }
    }
}

/// Gives the actors that have been added all that was saved of them. An import has one `room` for all.
fn fill(
    world: &mut World,
    contents: &Contents<'_>,
    indices: &[Option<SlotIndex>],
    translation: Translation,
    room: Option<Room>,
    report: &mut SaveReport,
) {
    let added = || {
        contents.actors.iter().zip(indices).filter_map(|((record, fields), index)| Some((record, fields, (*index)?)))
    };
    let mut guard = Guard { map_handle: translation::handle, ..contents.guard.clone() };
    world.timers.skip_numbers(contents.last_timer);
    let translation = translation::during(translation, || {
        for (record, fields, index) in added() {
            let class = &contents.classes[record.class];
            read_fields(world, index, class, contents.bits.slice(fields.clone()), &mut guard, report);
            let slot = &mut world.slots[index];
            (slot.rotation, slot.velocity) = (record.movement.pose.rotation, record.movement.velocity);
            world.put_in_room(index, room.unwrap_or(record.room));
            world.set_location(index, record.movement.pose.location);
            let unusual = record.unusual.as_deref();
            if let Some(left) = unusual.and_then(|unusual| unusual.life_span) {
                let at = |left| Expiry::At(world.now.saturating_add(Duration::from_nanos(left)));
                world.set_expiry(index, left.map_or(Expiry::Never, at));
            }
            if let Some(unusual) = unusual {
                restore_settings(world, index, unusual);
                restore_restrictions(world, index, (unusual, class), room.is_none(), report);
                restore_timers(world, index, (unusual, class), report);
            }
        }
        added().for_each(|(record, _, index)| link(world, index, record));
    });
    // An import's old owner is not missed as its owner.
    let is_given_away = room.is_some() && contents.actors[0].0.owner != ActorId::NONE;
    report.lose(
        "ActorRef",
        "names an actor that was not exported, and is `NONE`",
        translation.cut.saturating_sub(is_given_away.into()),
    );
    for (_, _, index) in added() {
        if world.slots[index].flags.has(Flags::PLAYER) {
            let connection = world.slots[index].connection;
            world
                .slots
                .descendants(index, Tie::Owned)
                .into_iter()
                .for_each(|owned| world.slots[owned].connection = connection);
        }
        world.mark_dirty(index, DirtyFlags::SPAWNED | DirtyFlags::WRITTEN | DirtyFlags::RELEVANCY);
        let (id, loaded) = (world.slots[index].id, &world.slots[index].class.events.loaded);
        if !loaded.is_empty() {
            world.defer(move |world| world.slots.find(id).into_iter().for_each(|index| world.fire(index, loaded, ())));
        }
    }
}

fn here(world: &World, saved: ActorRef) -> ActorId {
    ActorId::from_bits(translation::handle(ActorId::of(saved).bits())).in_run(world.limits.run)
}

fn read_fields(
    world: &mut World,
    index: SlotIndex,
    saved: &SavedClass,
    mut values: BitReader<'_>,
    guard: &mut Guard,
    report: &mut SaveReport,
) {
    let slot = &mut world.slots[index];
    let (class, Some(actor)) = (slot.class, slot.actor.as_deref_mut()) else { return };
    for kept in &saved.fields {
        let (Some(bits), Some((place, conversion))) = (next_value(&mut values), kept) else { continue };
        let (field, depth) = (&class.saving.fields[*place], guard.depth);
        let mut read = |bits: BitReader<'_>, guard: &mut Guard| {
            field.ops.run.read(class.part_mut(actor, field.ops.part), &mut Decoder::new(bits, guard).exact())
        };
        let outcome = match conversion {
            None => read(bits, guard).map(|()| true),
            Some(conversion) => {
                conversion.checked(bits, guard).and_then(|(bits, fits)| read(bits.reader(), guard).map(|()| fits))
            }
        };
        guard.depth = depth;
        match outcome {
            Ok(true) => {}
            Ok(false) => {
                report.lose(&field.schema.name, "has a number that no longer fits, and now has the nearest", 1)
            }
            Err(error) => report.lose(&field.schema.name, format_args!("cannot be read: {error}"), 1),
        }
    }
}

fn restore_settings(world: &mut World, index: SlotIndex, saved: &Unusual) {
    let (instigator, view_target) = (here(world, saved.instigator), here(world, saved.view_target));
    let [set, cleared] = [saved.flags_set, saved.flags_cleared].map(|bits| Flags::from_bits_truncate(bits) - UNSAVED);
    let slot = &mut world.slots[index];
    slot.flags = (slot.flags | set) - (cleared - Flags::PLAYER);
    slot.remote_role =
        if set.has(Flags::PLAYER) { Role::AutonomousProxy } else { saved.remote_role.unwrap_or(slot.remote_role) };
    slot.update_frequency = saved.update_frequency.unwrap_or(slot.update_frequency);
    (slot.instigator, slot.connection) = (instigator, saved.connection.map(connection));
    let extra = slot.extra.get_mut();
    (extra.always_relevant_distance, extra.ambient_radius, extra.priority) =
        (saved.always_relevant_distance, saved.ambient_radius, saved.priority);
    (extra.view_target, extra.view_location, extra.replicate_all_pawns) =
        (view_target, saved.view_location.map(Into::into), saved.replicate_all_pawns);
    world.players.controllers_mut(slot.connection).into_iter().for_each(|controllers| controllers.push(index));
    if saved.cull_distance.is_some() {
        world.set_cull_distance(index, saved.cull_distance);
    }
}

/// Keeps an actor that has lost its parent or owner from anyone new. Another server's connections are all strangers here.
fn restore_restrictions(
    world: &mut World,
    index: SlotIndex,
    (saved, class): (&Unusual, &SavedClass),
    knows_connections: bool,
    report: &mut SaveReport,
) {
    let answers = |&(stranger, is_personal, ref listed): &SavedAnswers| {
        let mut exceptions: Vec<_> =
            listed.iter().filter(|_| knows_connections).map(|&(to, access)| (connection(to), access)).collect();
        exceptions.sort_unstable();
        Answers { stranger, is_personal, exceptions }
    };
    let rules = saved.lost_rules.iter().filter_map(|(rule, saved)| {
        let Some((place, is_initial)) = *rule else { return Some((Rule::IsRelevantTo, answers(saved))) };
        let index = class.conditions[place as usize];
        report.lose(
            &class.name,
            "was held to a condition that has changed, since it lost its owner",
            index.is_none().into(),
        );
        Some((Rule::Condition { index: index?, is_initial }, answers(saved)))
    });
    let (rules, parent): (Vec<_>, _) = (rules.collect(), saved.lost_parent.as_ref());
    if parent.is_some() || !rules.is_empty() {
        let parent = parent.map(|&(ref saved, cull_distance)| Parent { answers: answers(saved), cull_distance });
        world.slots[index].extra.get_mut().restrictions = Some(Box::new(Restrictions { parent, rules }));
    }
}

fn restore_timers(
    world: &mut World,
    index: SlotIndex,
    (saved, class): (&Unusual, &SavedClass),
    report: &mut SaveReport,
) {
    for &(method, number, left, period) in &saved.timers {
        let (id, (name, timer)) = (world.slots[index].id, &class.timers[method as usize]);
        let Some(timer) = *timer else {
            report.lose(name, "is no longer given to a timer", 1);
            continue;
        };
        let work = move |world: &mut World| {
            if let Some(index) = world.slots.find(id) {
                world.note_write(index);
                world.lend(index, timer.run.part, timer.run.run);
            }
        };
        let due = world.now.saturating_add(Duration::from_nanos(left));
        let plan = Plan { due, period: period.map(Duration::from_nanos), code: (timer.run.part, timer.function) };
        world.timers.restore((index, number), plan, Box::new(work));
    }
}

/// Ties an actor to its owner and to what carries it, which moves nothing. The save has no cycles.
fn link(world: &mut World, index: SlotIndex, record: &Record) {
    let find = |world: &World, saved: ActorRef| {
        world.slots.find(here(world, saved)).map(|found| (found, world.slots[found].id))
    };
    if let Some((owner, id)) = find(world, record.owner.typed()) {
        world.slots.tie(Tie::Owned, index, owner);
        world.slots[index].owner = id;
    }
    let Some(unusual) = &record.unusual else { return };
    if let Some(((parent, id), offset)) =
        unusual.parent.and_then(|(parent, offset)| Some((find(world, parent)?, offset)))
    {
        world.slots.tie(Tie::Attached, index, parent);
        let extra = world.slots[index].extra.get_mut();
        (extra.parent, extra.offset) = (id, offset.into());
    }
    if let Some((base, offset, yaw)) =
        unusual.base.and_then(|(base, offset, yaw)| Some((find(world, base)?.1, offset, yaw)))
    {
        world.stand(index, Footing { base, offset: offset.into(), yaw });
    }
}
