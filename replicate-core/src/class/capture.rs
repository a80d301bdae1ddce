//! Compares an actor's built-in values and its fields with a shadow.

use std::any::Any;

use super::erased::PartId;
use super::members::Field;
use super::table::Class;
use crate::actor::AnyActor;
use crate::id::ActorId;
use crate::math::Vector;
use crate::state::builtin::Builtins;
use crate::state::{Capture, CaptureScratch, Shadow, Snapshot};
use crate::wire::{Flaws, Scalar, ValueLimits};

/// Hears of each value that was clamped or cannot be sent. No field means a built-in vector.
pub(crate) type OnFlaw<'a> = dyn FnMut(Option<&Field>, Flaws) + 'a;

#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn capture_actor(
    class: &Class,
    actor: &dyn AnyActor,
    builtins: &Builtins,
    capture: &mut Capture<'_>,
    on_flaw: &mut OnFlaw<'_>,
) {
    let mut flaws = Flaws::default();
    let (movement, Builtins { location, velocity, rotation, offset, .. }) = (&class.layout.movement, *builtins);
    capture.words(0, &movement.quantise((location, velocity, rotation), &mut flaws));
    let offset = if offset == Vector::ZERO { [0; 3] } else { movement.location.quantise_vector(offset, &mut flaws) };
    capture_fields(class, actor, capture, |_| true, on_flaw);

    // The rest changes rarely, so it is first compared all at once.
    let (first, status) = (class.layout.first_trailing(), builtins.status.to_word());
    let handle = |id: ActorId| Scalar::Handle.pack(id.bits() as i64);
    let (owner, instigator, parent) = (handle(builtins.owner), handle(builtins.instigator), handle(builtins.parent));
    let (expiry, base) = (builtins.expiry.to_lanes(), handle(builtins.base));
    let all = [
        status,
        owner[0],
        owner[1],
        instigator[0],
        instigator[1],
        parent[0],
        parent[1],
        offset[0],
        offset[1],
        offset[2],
        expiry[0],
        expiry[1],
        builtins.room.0,
        base[0],
        base[1],
    ];
    if !capture.holds(first, &all) {
        for (index, lanes) in [[status, 0, 0], owner, instigator, parent, offset, expiry, [builtins.room.0, 0, 0], base]
            .iter()
            .enumerate()
        {
            capture.words(first + index, lanes);
        }
    }
    if flaws.clamped {
        on_flaw(None, flaws);
    }
}

#[inline]
pub(crate) fn capture_fields(
    class: &Class,
    actor: &dyn AnyActor,
    capture: &mut Capture<'_>,
    wanted: impl Fn(&Field) -> bool,
    on_flaw: &mut OnFlaw<'_>,
) {
    // A struct's fields come in a row, so each part is found about once.
    let mut part: (PartId, &dyn Any) = (PartId::WHOLE, actor);
    for (index, field) in class.fields.iter().enumerate().filter(|(_, field)| wanted(field)) {
        if part.0 != field.ops.part {
            part = (field.ops.part, class.part(actor, field.ops.part));
        }
        field.ops.run.capture(part.1, (index, field.copy), capture);
        if let Some(flaws) = capture.take_flaws() {
            on_flaw(Some(field), flaws);
        }
    }
}

/// The state of an actor that has no shadow.
pub(crate) fn snapshot_of(
    class: &Class,
    actor: &dyn AnyActor,
    builtins: &Builtins,
    limits: ValueLimits,
    on_flaw: &mut OnFlaw<'_>,
) -> Snapshot {
    let (mut shadow, mut scratch) =
        (Shadow::new(&class.layout, Snapshot::blank(&class.layout), class.copies), CaptureScratch::default());
    capture_actor(class, actor, builtins, &mut Capture::new(&class.layout, &mut shadow, &mut scratch, limits), on_flaw);
    shadow.snapshot.forget_versions();
    shadow.snapshot
}
