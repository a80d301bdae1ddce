//! Lag compensation: where actors were when a client drew them.

use super::spec::{Smoothing, update_period};
use crate::class::Flags;
use crate::error::AccessError;
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::{Rotator, Vector};
use crate::motion::{MAX_DELAY, Pose, ServerTime, ViewTime};
use crate::role::{ConnectionId, NetMode, Role};
use crate::room::Room;
use crate::world::SlotIndex;
use crate::world::{Slot, World};

/// How much older than its round trips explain a claim may be, for jitter and the wait for a tick on each side.
const SLACK: f64 = 0.1;

/// The actors of a world, where one player saw them. [`Context::rewind`](crate::Context::rewind) gives it.
///
/// By the time that a shot reaches the server, its target has moved on. So the server remembers where the actors of a
/// class with `lag_compensation = <seconds>` have been, and the game tests the shot against those places. Nothing is
/// moved, and fields are not rewound. For a player at this machine, actors are where they are drawn now.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// #[actor(lag_compensation = 0.5)]
/// struct Pawn {
///     wounds: u8,
/// }
///
/// fn explode(cx: &mut Context<Pawn>, centre: Vector, view: ViewTime) {
///     for victim in cx.rewind(view).within::<Pawn>(centre, 2.0) {
///         cx.defer(victim, |victim, _| victim.wounds += 1);
///     }
/// }
/// # let mut world = World::new(Classes::new().with::<Pawn>())?;
/// # let pawn = world.spawn(Pawn::default(), SpawnParams::default());
/// # world.update(pawn, |_, cx| explode(cx, Vector::ZERO, cx.view_time()))?;
/// # assert_eq!(world.get(pawn)?.wounds, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Limits
/// The view is the client's claim, so the server keeps it:
///
/// - no later than now;
/// - no earlier than two of that connection's round trips (one is for a resent call) and 100 ms, plus an interpolation
///   delay of at most 250 ms;
/// - within the target's `lag_compensation`, and after its last teleport.
///
/// Within those bounds a modified client can choose its moment. `lag_compensation` has to cover the players' round
/// trip, their delay and about 100 ms, and is best no longer.
#[derive(Clone, Copy, Debug)]
pub struct Rewound<'w> {
    world: &'w World,
    /// Unless the player is at this machine.
    claim: Option<Claim>,
    room: Room,
}

#[derive(Clone, Copy, Debug)]
struct Claim {
    connection: ConnectionId,
    time: ServerTime,
    delay: f64,
}

impl Rewound<'_> {
    /// Where the player saw an actor. One whose class has no `lag_compensation` is where it is now.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve.
    pub fn location(&self, handle: ActorRef<impl ?Sized>) -> Result<Vector, AccessError> {
        self.pose(ActorId::of(handle)).map(|pose| pose.location)
    }

    /// Where the player saw an actor face.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve.
    pub fn rotation(&self, handle: ActorRef<impl ?Sized>) -> Result<Rotator, AccessError> {
        self.pose(ActorId::of(handle)).map(|pose| pose.rotation)
    }

    /// Every actor in the player's room that is a `T` and was seen at most `radius` from `centre`. Each `T` is tested in
    /// turn. The iterator borrows nothing.
    pub fn within<T: ?Sized + 'static>(
        &self,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<T>> + use<T> {
        let is_near = |&actor: &ActorRef<T>| self.location(actor).is_ok_and(|seen| centre.is_within(radius, seen));
        let is_here = |&actor: &ActorRef<T>| self.world.info(actor).is_ok_and(|info| info.room() == self.room);
        self.world.actors().filter(is_here).filter(is_near).collect::<Vec<_>>().into_iter()
    }

    fn pose(&self, id: ActorId) -> Result<Pose, AccessError> {
        self.world.slots.get(id).map(|slot| self.shifted(slot, 0.0)).ok_or(AccessError::Gone)
    }

    /// An actor's pose so many seconds after the player saw it.
    pub(super) fn shifted(&self, slot: &Slot, seconds: f64) -> Pose {
        let world = self.world;
        let Some(claim) = self.claim else { return world.drawn_pose(slot) };
        // An attached actor is drawn with what carries it.
        let carrier = world.slots.parents(slot).last().unwrap_or(slot);
        let history = world.slots.find(slot.id).and_then(|index| world.motion.histories.get(&index));
        let seen = history.zip(slot.class.defaults.motion.lag_compensation).and_then(|(history, kept)| {
            let oldest = ServerTime(world.elapsed()) - f64::from(kept);
            history.at((claim.time_of(carrier)? - -seconds).max(oldest), slot.extra().teleports)
        });
        seen.unwrap_or(Pose::from(slot))
    }
}

impl Claim {
    /// The time at which the client drew an actor, unless it predicts that one.
    fn time_of(&self, slot: &Slot) -> Option<ServerTime> {
        if slot.predicting_connection() == Some(self.connection) || slot.flags.has(Flags::SIMULATED) {
            return None;
        }
        let is_simulated =
            slot.remote_role.for_client(slot.connection == Some(self.connection)) == Role::SimulatedProxy;
        let is_delayed = is_simulated && slot.class.defaults.motion.smoothing == Some(Smoothing::Interpolate);
        Some(if is_delayed { self.time - self.delay - update_period(slot.class) } else { self.time })
    }
}

impl World {
    pub(crate) fn rewind(&self, index: SlotIndex, view: ViewTime) -> Rewound<'_> {
        let claim = self.slots[index].connection.filter(|_| self.net_mode != NetMode::Client).map(|connection| {
            let round_trip = self.motion.timings.get(&connection).map_or(0.0, |timing| timing.round_trip.as_secs_f64());
            let now = ServerTime(self.elapsed());
            // The second round trip is for a call that had to be sent again.
            let oldest = now - self.motion.step.waited - 2.0 * round_trip - SLACK;
            let time = ServerTime::from_millis(view.millis).min(now).max(oldest);
            Claim { connection, time, delay: (f64::from(view.delay) / 1e3).min(MAX_DELAY) }
        });
        Rewound { world: self, claim, room: self.slots[index].room }
    }
}
