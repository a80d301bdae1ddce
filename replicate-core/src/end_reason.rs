//! Why an actor leaves a machine.

/// Why an actor has gone from this machine, so that a death can look different from walking out of view.
///
/// Its own `destroyed` event has it from [`Context::end_reason`](crate::Context::end_reason), and an engine from
/// [`World::why_gone`](crate::World::why_gone).
///
/// ```
/// # use replicate_core::{ActorChange, Classes, World, prelude::*};
/// # #[derive(Actor, Default)]
/// # struct Barrel;
/// # let mut world = World::new(Classes::new().with::<Barrel>())?;
/// let barrel = world.spawn(Barrel, SpawnParams::default());
/// world.take_changes();
/// world.restart()?;
/// assert_eq!(world.take_changes(), [ActorChange::Gone(barrel.upcast())]);
/// assert_eq!(world.why_gone(barrel), Some(EndReason::Travelled));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EndReason {
    /// It was destroyed, or its life span ran out.
    Destroyed,
    /// This client may no longer have it, or a demo has jumped. A client is not told what became of an actor that was
    /// hidden from it.
    OutOfSight,
    /// The map has changed, or it and this client's player are no longer in the same room.
    Travelled,
    /// This client [predicted](crate::Context::spawn_predicted) it, and the server did not spawn it.
    Refused,
}

/// Each reason that a server gives, at the place that is its code on the wire and in demos.
pub const END_REASONS: [EndReason; 3] = [EndReason::Destroyed, EndReason::OutOfSight, EndReason::Travelled];

/// How a copy stops getting updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closing {
    /// It lives on as an authority.
    TornOff,
    /// It goes, unless it is temporary or part of the map.
    Gone(EndReason),
}
