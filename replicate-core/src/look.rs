//! A look at an actor: its built-in values and its fields, compared with a shadow.

use std::mem;
use std::time::Duration;

use crate::actor::AnyActor;
use crate::class::{Class, Field, Flags};
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::state::builtin::{Expiry, Status};
use crate::state::{Capture, CaptureScratch, Shadow, Snapshot};
use crate::wire::{Flaws, Scalar, ValueLimits};

/// What replicates of an actor besides its fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Builtins {
    pub location: Vector,
    pub velocity: Vector,
    pub rotation: Rotator,
    pub status: Status,
    pub owner: ActorId,
    pub instigator: ActorId,
    pub parent: ActorId,
    pub offset: Vector,
    pub expiry: Expiry,
}

impl Builtins {
    pub fn of_class(class: &Class) -> Self {
        let hidden = class.defaults.flags.has(Flags::HIDDEN);
        Self {
            location: Vector::ZERO,
            velocity: Vector::ZERO,
            rotation: Rotator::ZERO,
            status: Status { remote_role: class.defaults.remote_role, hidden, is_player: false, teleports: 0 },
            owner: ActorId::NONE,
            instigator: ActorId::NONE,
            parent: ActorId::NONE,
            offset: Vector::ZERO,
            expiry: Expiry::Unset,
        }
    }
}

/// Hears of each value that was clamped or cannot be sent. No field means a built-in vector.
pub(crate) type OnFlaw<'a> = dyn FnMut(Option<&Field>, Flaws) + 'a;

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
    let expiry = builtins.expiry.to_lanes();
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
    ];
    if !capture.holds(first, &all) {
        for (index, lanes) in [[status, 0, 0], owner, instigator, parent, offset, expiry].iter().enumerate() {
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
    for (index, field) in class.fields.iter().enumerate().filter(|(_, field)| wanted(field)) {
        field.ops.run.capture(class.part(actor, field.ops.depth), index, capture);
        if capture.flaws.clamped || capture.flaws.error.is_some() {
            on_flaw(Some(field), mem::take(&mut capture.flaws));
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
        (Shadow::new(&class.layout, class.layout.blank(), class.copies), CaptureScratch::default());
    capture_actor(class, actor, builtins, &mut Capture::new(&class.layout, &mut shadow, &mut scratch, limits), on_flaw);
    shadow.snapshot.lists.iter_mut().for_each(|list| list.forget_versions());
    shadow.snapshot
}

/// Keeps looks at one actor to its update frequency.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cadence {
    /// In microseconds, plus one so that zero can mean never.
    last: u64,
    has_waited: bool,
}

impl Cadence {
    /// Three ticks of 33,333,333 ns count as a tenth of a second.
    const SLACK: u64 = 50;

    /// Whether a look is due. If it is, it counts as taken.
    #[inline]
    pub fn take(&mut self, now: Duration, frequency: f32) -> bool {
        let (now, period) = (Self::micros(now), (1e6 / f64::from(frequency.max(0.0))) as u64);
        let due = self.last.saturating_add(period);
        if self.last != 0 && now + Self::SLACK < due {
            self.has_waited = true;
            return false;
        }
        // The part of a tick that an actor waited too long is credited, or 8 a second would come out as 7.5.
        self.last = if mem::take(&mut self.has_waited) { due.max(now.saturating_sub(period / 2)) } else { now };
        true
    }

    /// Counts a look that was taken whether it was due or not.
    pub fn restart(&mut self, now: Duration) {
        *self = Self { last: Self::micros(now), has_waited: false };
    }

    #[inline]
    fn micros(time: Duration) -> u64 {
        time.as_secs() * 1_000_000 + u64::from(time.subsec_micros()) + 1
    }
}
