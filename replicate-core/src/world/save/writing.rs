//! Turns a world, or some of its actors, into a save.

use super::classes;
use super::file::{MAX_ACTORS, Saved};
use super::record::{Record, UNSAVED, Unusual, save_answers};
use super::report::{SaveError, SaveReport};
use crate::class::Flags;
use crate::id::{ActorId, Origin};
use crate::schema::bytes::Put;
use crate::serde_bridge::FORMAT;
use crate::state::builtin::Expiry;
use crate::wire::{BitBuf, Encoder};
use crate::world::slots::Rule;
use crate::world::{SlotIndex, World};

/// How many ids of one slot, and of connections, a server may give out between its last save and a crash.
const MARGIN: u32 = 256;
/// How many actors ahead their memory is fetched.
const AHEAD: usize = 8;

fn head(world: &World, is_world: bool) -> Vec<u8> {
    let mut out = vec![is_world.into()];
    out.text(FORMAT);
    out.number((world.server_time() * 1e3).round() as u64);
    out.number(world.timers.last_number());
    out.count(world.registry.entries().len());
    world.registry.entries().iter().for_each(|entry| classes::write(entry.class, &mut out));
    out
}

pub(super) fn world(world: &World, annex: &[u8], is_last: bool) -> Result<(Saved, SaveReport), SaveError> {
    let (mut out, margin) = (head(world, true), if is_last { 0 } else { MARGIN });
    out.text(world.map.map.name());
    out.number(world.map.epoch.into());
    out.count(world.map.marks().len());
    for (type_id, mark) in world.map.marks() {
        out.count(world.registry.find(type_id).map_or(0, |class| class.as_usize()));
        mark.into_iter().for_each(|word| out.signed(word.cast_signed().into()));
    }
    out.number((world.slots.first_generation() + margin).into());
    out.count(world.slots.generations().len());
    world.slots.generations().for_each(|generation| out.number((generation + margin).into()));
    out.number(world.players.admitted() + u64::from(margin));
    out.count(world.players.count());
    world.players.connections().for_each(|connection| out.number(connection.get()));
    out.count(annex.len());
    out.extend(annex);
    if world.slots.indices().len() > MAX_ACTORS {
        return Err(SaveError::TooLarge);
    }
    finish(world, out, world.slots.indices().filter(|&index| world.slots[index].is_alive()).collect())
}

pub(super) fn actors(world: &World, indices: Vec<SlotIndex>) -> Result<(Saved, SaveReport), SaveError> {
    let root = &world.slots[indices[0]];
    if root.class.saving.is_skipped || !world.registry.is_registered(root.class_id) {
        return Err(SaveError::UnknownClass(root.class.name.into()));
    }
    finish(world, head(world, false), indices)
}

fn finish(world: &World, head: Vec<u8>, indices: Vec<SlotIndex>) -> Result<(Saved, SaveReport), SaveError> {
    let (mut out, mut value, mut report) = (BitBuf::default(), BitBuf::default(), SaveReport::default());
    let mut counts = vec![(0, 0); world.registry.entries().len()];
    for (place, &index) in indices.iter().enumerate() {
        indices.get(place + AHEAD).into_iter().for_each(|&coming| world.slots[coming].prefetch_actor());
        let (slot, class) = (&world.slots[index], world.slots[index].class);
        let Some(actor) = slot.actor.as_deref().filter(|_| !class.saving.is_skipped) else { continue };
        let (saved, unknown) = &mut counts[slot.class_id.as_usize()];
        if !world.registry.is_registered(slot.class_id) && slot.id.origin() != Origin::Placed {
            *unknown += 1;
            continue;
        }
        *saved += 1;
        Record::write(slot, &unusual(world, index, &mut report), &mut out);
        for field in &class.saving.fields {
            let mut flaws = world.limits.flaws();
            value.clear();
            field.ops.run.write(
                class.part(actor, field.ops.part),
                &mut Encoder::new(&mut value, &mut flaws, world.limits.depth).exact(),
            );
            if out.write_bit(flaws.error.is_none()) {
                out.write_golomb(value.len() as u64, 5);
                out.append(value.reader());
            }
            if let Some(error) = flaws.error {
                report.lose(&field.schema.name, format_args!("cannot be written: {error}"), 1);
            } else if flaws.clamped {
                report.lose(&field.schema.name, "has a vector that is not finite, or is beyond ±2³¹", 1);
            }
        }
    }
    for (entry, (saved, unknown)) in world.registry.entries().iter().zip(counts) {
        let class = entry.class;
        report.lose(class.name, "is missing from `Classes`; add it, or mark it `#[save(skip)]`", unknown);
        if let Some(state) = class.saving.unsaved_state {
            report.lose(
                format_args!("{}.{state}", class.name),
                "is a state; mark it `#[save]`, or `#[save(skip)]`",
                saved,
            );
        }
    }
    Ok((Saved::new(head, out)?, report.logged("saving")))
}

fn unusual(world: &World, index: SlotIndex, report: &mut SaveReport) -> Unusual {
    let slot = &world.slots[index];
    let (extra, defaults) = (slot.extra(), &slot.class.defaults);
    let left = |time: std::time::Duration| u64::try_from(time.saturating_sub(world.now).as_nanos()).unwrap_or(u64::MAX);
    let (flags, default_flags, restrictions) = (slot.flags - UNSAVED, defaults.flags(), extra.restrictions.as_deref());
    let rule = |rule: Rule| {
        if let Rule::Condition { index, is_initial } = rule { Some((index as u32, is_initial)) } else { None }
    };
    let timers = world.timers.of(index).filter_map(|(number, plan)| {
        let method = slot.class.saving.timers.iter().position(|timer| (timer.run.part, timer.function) == plan.code);
        if method.is_none() {
            report.lose(
                slot.class.name,
                "has a timer that runs a closure; give it `Self::method`, in that method's block",
                1,
            );
        }
        Some((
            method? as u32,
            number,
            left(plan.due),
            plan.period.map(|period| u64::try_from(period.as_nanos()).unwrap_or(u64::MAX)),
        ))
    });
    Unusual {
        flags_set: (flags - default_flags).bits(),
        flags_cleared: (default_flags - flags).bits(),
        remote_role: Some(slot.remote_role).filter(|&role| role != defaults.remote_role),
        cull_distance: Some(slot.cull_distance).filter(|&own| own != defaults.cull_distance.unwrap_or(f32::INFINITY)),
        update_frequency: Some(slot.update_frequency).filter(|&own| own != defaults.update_frequency()),
        always_relevant_distance: extra.always_relevant_distance,
        ambient_radius: extra.ambient_radius,
        priority: extra.priority,
        life_span: (extra.expiry != Expiry::Unset).then(|| extra.expiry.time().map(left)),
        instigator: slot.instigator.typed(),
        parent: (extra.parent != ActorId::NONE).then(|| (extra.parent.typed(), extra.offset.to_array())),
        base: world.base_of(slot).map(|base| (base.id.typed(), extra.footing.offset.to_array(), extra.footing.yaw)),
        connection: slot.connection.filter(|_| flags.has(Flags::PLAYER)).map(|connection| connection.get()),
        view_target: extra.view_target.typed(),
        view_location: extra.view_location.map(|location| location.to_array()),
        replicate_all_pawns: extra.replicate_all_pawns,
        lost_parent: restrictions
            .and_then(|kept| kept.parent.as_ref())
            .map(|lost| (save_answers(&lost.answers), lost.cull_distance)),
        lost_rules: restrictions
            .iter()
            .flat_map(|kept| &kept.rules)
            .map(|(lost, answers)| (rule(*lost), save_answers(answers)))
            .collect(),
        timers: timers.collect(),
    }
}
