//! What the runtime reads from a world, and the few things that it tells one. Clients use the part about calls.

use std::mem;
use std::time::Duration;

use super::restrictions::Rule;
use super::slots::Life;
use super::{ActorInfo, Grid, LinkState, Map, Players, Slot, Slots, Touch, World};
use crate::arguments::Arguments;
use crate::class::{Class, ClassError, ClassId, Classes, Flags, Reads};
use crate::look;
use crate::problem::{ProblemKind, Problems};
use crate::role::{ConnectionId, NetMode};
use crate::schema::Schema;
use crate::state::{Capture, CaptureScratch, Shadow, Snapshot};
use crate::stub::Outbox;
use crate::view::{Audience, View, Viewer};
use crate::wire::{BitReader, DecodeError, ValueLimits};

/// A server's world, which keeps track of what changes.
pub fn new_world(classes: Classes, net_mode: NetMode, limits: ValueLimits) -> Result<World, ClassError> {
    let mut world = World::with_mode(classes, net_mode, limits)?;
    world.touched = Some(Vec::new());
    Ok(world)
}

/// Its actors.
#[inline]
pub fn slots(world: &World) -> &Slots {
    &world.slots
}

/// Its grid.
pub fn grid(world: &World) -> &Grid {
    &world.grid
}

/// Its connections.
#[inline]
pub fn players(world: &mut World) -> &mut Players {
    &mut world.players
}

/// Its record of problems.
pub fn problems(world: &mut World) -> &mut Problems {
    &mut world.problems
}

/// The calls that wait to be sent.
#[inline]
pub fn outbox(world: &mut World) -> &mut Outbox {
    &mut world.outbox
}

/// Its time.
#[inline]
pub fn now(world: &World) -> Duration {
    world.now
}

/// Says whether `demo` calls have a recorder to go to.
pub fn set_recording(world: &mut World, is_recording: bool) {
    world.is_recording = is_recording;
}

/// What both sides must agree on.
pub fn schema(world: &World) -> Schema {
    world.registry.schema()
}

/// The registered classes in the order of their ids, each with its default state.
pub fn classes(world: &World) -> impl ExactSizeIterator<Item = (&'static Class, &Snapshot)> {
    world.registry.entries[..world.registry.registered].iter().map(|entry| (entry.class, &entry.default))
}

/// How many actors are alive.
pub fn actor_count(world: &World) -> usize {
    world.registry.entries.iter().map(|entry| entry.members.len()).sum()
}

/// A class.
#[inline]
pub fn class(world: &World, class: ClassId) -> &'static Class {
    world.registry.entries[class as usize].class
}

/// On a client, the state of its connection.
pub fn server_link(world: &World) -> LinkState {
    world.players.server
}

/// A class's default state.
#[inline]
pub fn default_of(world: &World, class: ClassId) -> &Snapshot {
    &world.registry.entries[class as usize].default
}

/// How many maps it has loaded.
#[inline]
pub fn map_epoch(world: &World) -> u32 {
    world.map.epoch
}

/// Gives `write` all that two machines must agree on about a map, besides its name.
pub fn digest_map(map: &Map, write: &mut dyn FnMut(&[u8])) {
    map.digest(write);
}

/// Whether an actor would be sent to anyone it is relevant to.
#[inline]
pub fn is_replicated(world: &World, slot: &Slot) -> bool {
    world.is_replicated(slot)
}

/// Adds to `out` each actor that something has happened to since the last call.
pub fn take_touched(world: &mut World, out: &mut Vec<(u32, Touch)>) {
    let touched = world.touched.iter_mut().flat_map(|touched| touched.drain(..));
    out.extend(touched.map(|index| (index, mem::take(&mut world.slots[index].touch))));
}

/// Frees the slot of a dead actor, whose last calls have been sent.
pub fn release(world: &mut World, index: u32) {
    if world.slots[index].life == Life::Dead {
        world.slots.release(index);
    }
}

/// Notes that a temporary actor's channel to its owner has closed.
pub fn spend_for_owner(world: &mut World, index: u32) {
    world.slots[index].flags.set(Flags::SPENT_FOR_OWNER, true);
}

/// Destroys the controllers of a connection that has ended, and forgets it.
pub fn remove_player(world: &mut World, connection: ConnectionId) {
    while let Some(&controller) = world.players.remote.get(&connection).and_then(|player| player.controllers.last()) {
        let member = (world.slots[controller].class.name, "destroyed");
        world.isolate(member, Some(connection), |world| world.doom(controller));
    }
    world.players.remote.remove(&connection);
}

/// Runs game code on behalf of one client. A panic is reported, ends that connection in this tick, and gives `None`.
#[inline]
pub fn isolate<R>(
    world: &mut World,
    member: (&'static str, &'static str),
    connection: Option<ConnectionId>,
    work: impl FnOnce(&mut World) -> R,
) -> Option<R> {
    world.isolate(member, connection, work)
}

/// A shadow at the class default.
pub fn new_shadow(world: &World, index: u32) -> Shadow {
    let slot = &world.slots[index];
    Shadow::new(&slot.class.layout, default_of(world, slot.class_id).clone(), slot.class.copies)
}

/// Brings an actor's shadow up to date, and leaves what changed in `scratch`.
pub fn capture(world: &mut World, index: u32, shadow: &mut Shadow, scratch: &mut CaptureScratch, reports_flaws: bool) {
    let (slot, limits) = (&world.slots[index], world.limits);
    let mut capture = Capture::new(&slot.class.layout, shadow, scratch, limits);
    let Some(actor) = slot.actor.as_deref() else { return };
    look::capture_actor(slot.class, actor, &slot.builtins(), &mut capture, &mut |field, flaws| {
        if !reports_flaws {
            return;
        }
        let member = field.map_or((slot.class.name, "location"), |field| (field.class, field.name));
        let (kind, detail) = match flaws.error {
            Some(DecodeError::TooLarge) => {
                (ProblemKind::Unsendable, format!("the value is over the limit of {} bytes", limits.value_bytes))
            }
            Some(error) => (ProblemKind::Unsendable, error.to_string()),
            None => {
                let described =
                    slot.class.schema.fields.iter().find(|field| (&*field.name.class, &*field.name.name) == member);
                let form = described.map(|field| format!(" as {}", field.shape)).unwrap_or_default();
                (ProblemKind::Clamped, format!("the value is outside what can be sent{form}"))
            }
        };
        world.problems.report(kind, member, None, detail);
    });
}

/// An actor's state as a look would find it now.
pub fn peek(world: &World, slot: &Slot) -> Option<Snapshot> {
    Some(look::snapshot_of(slot.class, slot.actor.as_deref()?, &slot.builtins(), world.limits, &mut |_, _| {}))
}

/// The fields of an actor that cannot be sent as they are now.
pub fn unsendable_fields(world: &World, slot: &Slot) -> Vec<usize> {
    let mut found = Vec::new();
    if let Some(actor) = slot.actor.as_deref() {
        look::snapshot_of(slot.class, actor, &slot.builtins(), world.limits, &mut |field, flaws| {
            let field = field.filter(|_| flaws.error.is_some());
            found.extend(field.and_then(|field| slot.class.fields.element_offset(field)));
        });
    }
    found
}

/// Finds a connection's viewers anew. Returns whether anything but their locations has changed.
pub fn refresh_viewers(world: &World, audience: &mut Audience) -> bool {
    let player = audience.connection.and_then(|connection| world.players.remote.get(&connection));
    let controllers = player.map_or(&[][..], |player| &player.controllers);
    let mut has_changed = controllers.len() != audience.viewers.len();
    audience.viewers.resize(controllers.len(), Viewer::default());
    for (viewer, &index) in audience.viewers.iter_mut().zip(controllers) {
        let (slot, old) = (&world.slots[index], *viewer);
        let info = ActorInfo::new(world, slot);
        *viewer = Viewer {
            controller: slot.id.typed(),
            target: info.view_target(),
            location: info.view_location(),
            all_pawns: slot.extra().replicate_all_pawns,
        };
        has_changed |= Viewer { location: viewer.location, ..old } != *viewer;
    }
    if has_changed {
        audience.controllers = audience.viewers.iter().map(|viewer| viewer.controller).collect();
    }
    has_changed
}

/// Whether one of an actor's conditions holds for any viewer of an audience.
pub fn condition_holds(world: &World, slot: &Slot, condition: usize, audience: &Audience, is_initial: bool) -> bool {
    let holds = |viewer: &Viewer| View::new(world, slot, audience, *viewer, is_initial).holds(condition);
    let holds = if slot.class.conditions[condition].reads < Reads::World || audience.viewers.is_empty() {
        holds(&Viewer::default())
    } else {
        audience.viewers.iter().any(holds)
    };
    let rule = Rule::Condition { index: condition, is_initial };
    holds && slot.restrict(rule, audience.connection, Some(true)) == Some(true)
}

/// The class's own verdict on an actor's relevancy to one viewer.
#[inline]
pub fn verdict(world: &World, slot: &Slot, audience: &Audience, viewer: Viewer) -> Option<bool> {
    slot.class.events.is_relevant_to?;
    let verdict = View::new(world, slot, audience, viewer, false).verdict();
    slot.restrict(Rule::IsRelevantTo, audience.connection, verdict)
}

/// Runs a call that has arrived: from `caller` on a server, else from the server. Failures are reported as problems.
///
/// Returns the least size on the wire that is allowed as much memory as its arguments took.
pub fn run_call(
    world: &mut World,
    index: u32,
    call: usize,
    arguments: BitReader<'_>,
    caller: Option<ConnectionId>,
) -> usize {
    if let Some(tap) = &mut world.tap {
        tap.call(world.slots[index].id, call, arguments);
    }
    world.note_write(index);
    let class = world.slots[index].class;
    let call = &class.calls[call];
    let connection = caller.map(ConnectionId::get);
    let _span = tracing::debug_span!("call", class = call.class, function = call.spec.name, connection).entered();
    let size_limit = world.limits.call_bytes(call.spec.direction, call.spec.max_size);
    let mut guard = if caller.is_some() { world.limits.client_guard(size_limit) } else { world.limits.guard() };
    let memory = guard.memory;
    let outcome = world.lend(index, |actor, cx| {
        cx.world.caller = caller;
        let mut arguments = Arguments::new(arguments, &mut guard);
        (call.receive.run)(class.part_mut(actor, call.receive.depth), cx, &mut arguments)
    });
    world.caller = None;
    if let Some(Err(error)) = outcome {
        let kind = if error == DecodeError::NotFinite { ProblemKind::CallRejected } else { ProblemKind::Undecodable };
        world.problems.report(kind, (call.class, call.spec.name), caller, error);
    }
    ValueLimits::size_for_memory(memory - guard.memory)
}
