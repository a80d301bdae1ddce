//! Finds what a client writes to its proxies' replicated state, which no update will put right.
//!
//! A client may run ahead of the server, so a write is reported only once the server has had time to follow it. A
//! client's own actor that changes another's proxy has taken itself for the server, and that is undone at once.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::SlotIndex;
use super::{Audience, World};
use crate::class::capture;
use crate::class::{ClassId, Flags, Reads};
use crate::id::ActorId;
use crate::problem::ProblemKind;
use crate::role::Role;
use crate::state::builtin::{Expiry, Status, TRAILING};
use crate::state::{Capture, CaptureScratch, PropertyKind, Shadow, Snapshot, Source};

/// A proxy that code has had mutably is compared this much later, and again for as long as it differs.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug)]
struct Check {
    due: Duration,
    id: ActorId,
    /// The properties that differed at the last check, and whether each has been reported.
    differing: Vec<(usize, bool)>,
    /// What had been received by then, if any differed.
    received: Snapshot,
}

#[derive(Debug, Default)]
pub(super) struct ProxyChecks {
    /// The earliest first.
    queue: VecDeque<Check>,
    memory: CheckMemory,
}

/// Room to compare in, so that a check which finds nothing allocates nothing.
#[derive(Debug, Default)]
struct CheckMemory {
    shadows: FxHashMap<ClassId, Shadow>,
    scratch: CaptureScratch,
}

impl World {
    pub(super) fn queue_proxy_check(&mut self, index: SlotIndex) {
        self.slots[index].awaits_proxy_check = true;
        let (due, id) = (self.now.saturating_add(CHECK_INTERVAL), self.slots[index].id);
        self.proxy_checks.queue.push_back(Check { due, id, differing: Vec::new(), received: Snapshot::default() });
    }

    /// What the server has said of a proxy, unless each machine simulates its own.
    fn servers_word(&self, index: SlotIndex) -> Option<&Snapshot> {
        let slot = &self.slots[index];
        let is_served = slot.role < Role::Authority && !slot.flags.has(Flags::NET_TEMPORARY);
        self.received(index, slot.id).filter(|_| is_served && self.players.server().is_up)
    }

    /// Whether a proxy has a life span from the server.
    pub(crate) fn is_timed_by_server(&self, index: SlotIndex) -> bool {
        self.servers_word(index).is_some_and(|word| word.expiry(&self.slots[index].class.layout).time().is_some())
    }

    pub(super) fn check_proxies(&mut self) {
        let now = self.now;
        for _ in 0..self.proxy_checks.queue.len() {
            let Some(last) = self.proxy_checks.queue.pop_front_if(|check| check.due <= now) else { break };
            // A copy that has gone and come back under the same id may have two checks queued; one of them ends here.
            let Some(index) = self.slots.find(last.id).filter(|&index| self.slots[index].awaits_proxy_check) else {
                continue;
            };
            let mut memory = mem::take(&mut self.proxy_checks.memory);
            let written = self.servers_word(index).map(|word| self.written_properties(index, word, &mut memory));
            let properties = written.unwrap_or_default();
            self.proxy_checks.memory = memory;
            let Some(received) = self.servers_word(index).filter(|_| !properties.is_empty()).cloned() else {
                self.slots[index].awaits_proxy_check = false;
                continue;
            };
            let layout = &self.slots[index].class.layout;
            let (mut differing, mut unreported) = (Vec::new(), Vec::new());
            for property in properties {
                let earlier = last.differing.iter().find(|&&(other, _)| other == property);
                let earlier = earlier.filter(|_| received.agrees_with(&last.received, &layout.properties[property]));
                unreported.extend(earlier.filter(|(_, is_reported)| !is_reported).map(|_| property));
                differing.push((property, earlier.is_some()));
            }
            let detail = "this client changed its copy and the server has not followed, so they differ until the \
                          server's value changes; ask the server with a `server` call";
            self.report_writes(index, &unreported, detail);
            let due = now.saturating_add(CHECK_INTERVAL);
            self.proxy_checks.queue.push_back(Check { due, id: last.id, differing, received });
        }
    }

    /// The properties in which a proxy differs from what it has received, but for those that are the client's to write.
    fn written_properties(&self, index: SlotIndex, received: &Snapshot, memory: &mut CheckMemory) -> Vec<usize> {
        let slot = &self.slots[index];
        let (class, Some(actor)) = (slot.class, slot.actor.as_deref()) else { return Vec::new() };
        let (layout, mut builtins) = (&class.layout, slot.builtins());
        let status = received.status(layout);
        builtins.status = Status { hidden: builtins.status.hidden, ..status };
        let CheckMemory { shadows, scratch } = memory;
        let shadow =
            shadows.entry(slot.class_id).or_insert_with(|| Shadow::new(layout, received.clone(), class.copies));
        let mut differences = |actors: &[&dyn crate::AnyActor]| {
            for property in &layout.properties {
                match property.kind {
                    PropertyKind::List => shadow.snapshot.list_mut(property).stand_in_for(received.list(property)),
                    _ => shadow.snapshot.copy_property(received, property),
                }
            }
            shadow.copies.fill_with(|| None);
            for &actor in actors {
                let mut capture = Capture::new(layout, shadow, scratch, self.limits);
                capture::capture_fields(class, actor, &mut capture, |_| true, &mut |_, _| {});
            }
            scratch.changes.iter().map(|change| change.property as usize).collect::<Vec<_>>()
        };
        let mut properties = differences(&[actor]);
        if !properties.is_empty() {
            // Not every value encodes as it arrived, so the copy is compared with an untouched one as well.
            let mut untouched = (class.create)();
            for (field, (member, range)) in class.fields.iter().zip(&layout.fields).enumerate() {
                let mut guard = self.limits.guard();
                let mut source = Source::new(received, layout, field, &mut guard);
                let part = class.part_mut(&mut *untouched, member.ops.part);
                (0..range.len()).for_each(|place| drop(member.ops.run.store(part, place, &mut source)));
            }
            if let Some(predictor) = class.defaults.motion.predictor.filter(|_| self.is_predicting(index)) {
                (predictor.restore)(class, &mut *untouched, (predictor.save)(class, actor));
            }
            let confirmed = differences(&[&*untouched, actor]);
            properties.retain(|property| confirmed.contains(property) && !self.is_clients_own(index, *property));
        }
        let pose = (slot.location, slot.velocity, slot.rotation);
        let is_moved_by_server = slot.flags.has(Flags::REPLICATE_MOVEMENT) && !self.is_predicting(index);
        let has_moved = is_moved_by_server && self.received_movement(index) != Some(pose);
        if has_moved || builtins.status != status {
            let now = capture::snapshot_of(class, actor, &builtins, self.limits, &mut |_, _| {});
            let built_in = has_moved.then_some(0).into_iter().chain([layout.first_trailing()]);
            properties.extend(built_in.filter(|&property| !now.agrees_with(received, &layout.properties[property])));
        }
        let is_untimed = match received.expiry(layout) {
            Expiry::Unset => class.defaults.life_span.is_none(),
            expiry => expiry == Expiry::Never,
        };
        properties.extend(builtins.expiry.time().filter(|_| is_untimed).map(|_| layout.expiry()));
        properties
    }

    /// Gives a proxy the server's value of all that this client has written to.
    pub(super) fn revert_writes(&mut self, index: SlotIndex) {
        let written =
            self.servers_word(index).map(|word| self.written_properties(index, word, &mut CheckMemory::default()));
        for property in written.into_iter().flatten() {
            self.restore_property(index, property);
            self.note_write(index);
        }
    }

    /// Whether the server leaves a field to this client: it goes only to others, as under `!net_owner`.
    fn is_clients_own(&self, index: SlotIndex, property: usize) -> bool {
        let slot = &self.slots[index];
        let condition =
            slot.class.layout.properties[property].field.and_then(|field| slot.class.fields[field].condition);
        let holds = |condition, audience| self.condition_holds(slot, condition, &audience, false);
        condition.is_some_and(|condition| {
            slot.class.conditions[condition].reads == Reads::Flags
                && !holds(condition, Audience { connection: slot.connection, ..Audience::default() })
                && holds(condition, Audience { is_recorder: true, ..Audience::default() })
        })
    }

    /// The state of an actor that one of this client's own is about to change, if it is another's proxy.
    pub(crate) fn state_to_guard(&self, id: ActorId) -> Option<Snapshot> {
        let index = self.slots.find(id).filter(|&index| self.slots[index].connection.is_none())?;
        self.servers_word(index).and_then(|_| self.peek(&self.slots[index]))
    }

    /// Gives each property of a proxy that has changed since `before` the server's value.
    pub(crate) fn undo_writes(&mut self, id: ActorId, before: &Snapshot) {
        let Some((index, after)) = self.slots.find(id).zip(self.state_to_guard(id)) else { return };
        let layout = &self.slots[index].class.layout;
        let first = usize::from(!self.slots[index].flags.has(Flags::REPLICATE_MOVEMENT));
        let is_changed = |&property: &usize| !after.agrees_with(before, &layout.properties[property]);
        let properties: Vec<_> = (first..layout.properties.len()).filter(is_changed).collect();
        properties.iter().for_each(|&property| self.restore_property(index, property));
        let detail = "an actor of this client's own changed a proxy, and that was undone; `has_authority` holds for what \
                      a client spawns too, so ask `net_mode` if you mean the server";
        self.report_writes(index, &properties, detail);
    }

    fn report_writes(&mut self, index: SlotIndex, properties: &[usize], detail: &str) {
        let class = self.slots[index].class;
        let member = |&property: &usize| match class.layout.properties[property].field {
            Some(field) => (class.fields[field].class, class.fields[field].name),
            None if property == 0 => (class.name, "movement"),
            None => (class.name, TRAILING[property - class.layout.first_trailing()]),
        };
        let mut members: Vec<_> = properties.iter().map(member).collect();
        members.dedup();
        members.into_iter().for_each(|member| self.problems.report(ProblemKind::ProxyWrite, member, None, detail));
    }
}
