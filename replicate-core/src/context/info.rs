//! What the world keeps about an actor, to read.

use super::Context;
use crate::class::Flags;
use crate::end_reason::EndReason;
use crate::id::ActorRef;
use crate::math::{Rotator, Vector};
use crate::role::{ConnectionId, NetMode, Role};
use crate::room::Room;
use crate::world::engine::Engine;
use crate::world::{Slot, World};

/// What the world keeps about an actor besides its fields. A [`Context`] has the same getters for its own actor.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// # #[derive(Actor, Default)]
/// # struct Barrel;
/// # let mut world = World::new(Classes::new().with::<Barrel>())?;
/// let barrel = world.spawn(Barrel, SpawnParams::at(Vector::new(1.0, 2.0, 0.0)));
/// let info = world.info(barrel)?;
/// assert_eq!((info.class_name(), info.location().y, info.role()), ("Barrel", 2.0, Role::Authority));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ActorInfo<'w> {
    world: &'w World,
    slot: &'w Slot,
}

impl<'w> ActorInfo<'w> {
    /// The info of one of a world's slots.
    #[doc(hidden)]
    #[inline]
    pub fn new(world: &'w World, slot: &'w Slot) -> Self {
        Self { world, slot }
    }

    fn chain(self) -> impl Iterator<Item = &'w Slot> {
        std::iter::once(self.slot).chain(self.world.slots().owners(self.slot))
    }

    #[inline]
    pub(crate) fn target(self) -> &'w Slot {
        self.world.slots().get(self.slot.extra().view_target).unwrap_or(self.slot)
    }
}

macro_rules! getters {
    ($info:ident, $slot:ident; $($(#[$doc:meta])* $name:ident -> $Type:ty = $value:expr;)*) => {
        impl ActorInfo<'_> {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self) -> $Type {
                let $info = *self;
                let $slot = $info.slot;
                $value
            }
        )*}

        impl<T: ?Sized> Context<'_, T> {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self) -> $Type {
                ActorInfo::new(self.world, self.slot()).$name()
            }
        )*}
    };
}

getters! {
    info, slot;
    /// The name of the actor's own class.
    class_name -> &'static str = slot.class.name;
    /// A small number that no other actor on this machine has while this one is here, to keep an engine's tables dense.
    local_index -> usize = info.world.slots().find(slot.id).unwrap_or_default().as_usize();
    /// The actor's role on this machine.
    role -> Role = slot.role;
    /// Its role on the other side: on a server, the most that a client's copy has.
    remote_role -> Role = slot.remote_role;
    /// Whether this machine has the original. On a client, that is so for what it spawned and for torn-off copies.
    has_authority -> bool = slot.role == Role::Authority;
    /// Its owner, or `NONE`.
    owner -> ActorRef = slot.owner.typed();
    /// Who is responsible for what it does, or `NONE`.
    instigator -> ActorRef = slot.instigator.typed();
    /// The connection whose controller ends its owner chain. A client knows only whether that is its own.
    connection -> Option<ConnectionId> = slot.connection;
    /// Whether it is a player's controller.
    is_player -> bool = slot.flags.has(Flags::PLAYER);
    /// Whether it is, or is owned by, the controller of a player at this machine.
    is_locally_owned -> bool = match info.world.net_mode() {
        NetMode::Client => slot.connection.is_some(),
        _ => slot.connection.is_none() && info.chain().any(|above| above.flags.has(Flags::PLAYER)),
    };
    /// Whether a location that is set on this machine counts: it is the authority of an actor that is not `is_static`, or the
    /// client that has been given a `client_moved` one.
    is_movable_here -> bool = match slot.role {
        Role::Authority => !slot.flags.has(Flags::IS_STATIC),
        role => role == Role::AutonomousProxy && slot.class.defaults.motion.predictor.is_some_and(|by| by.claim.is_some()),
    };
    /// Where it is.
    location -> Vector = slot.location;
    /// Which room it is in.
    room -> Room = slot.room;
    /// Why it is going, in its `destroyed` event or while that is queued.
    end_reason -> Option<EndReason> = slot.end_reason;
    /// Where it faces.
    rotation -> Rotator = slot.rotation;
    /// How far it goes in a second. The world does not move it.
    velocity -> Vector = slot.velocity;
    /// Where to draw it in this frame. On a client that is smoothed between updates, and eased after a correction.
    drawn_location -> Vector = info.world.drawn_pose(slot).location;
    /// Where to draw it facing.
    drawn_rotation -> Rotator = info.world.drawn_pose(slot).rotation;
    /// Both of those, for the cost of one.
    drawn_pose -> (Vector, Rotator) = { let pose = info.world.drawn_pose(slot); (pose.location, pose.rotation) };
    /// How often the server has put this client's prediction of it right, since the client took control.
    corrections -> u64 = info.world.corrections(slot);
    /// What it is attached to, or `NONE`.
    attached_to -> ActorRef = slot.extra().parent.typed();
    /// Where it sits on that actor, in that actor's frame.
    attachment_offset -> Vector = slot.extra().offset;
    /// The platform that it stands on, or `NONE`.
    base -> ActorRef = slot.extra().footing.base.typed();
    /// Whether this client has [predicted](Context::spawn_predicted) it, and has yet to be sent the server's.
    is_predicted_spawn -> bool = info.world.slots().find(slot.id).is_some_and(|index| info.world.is_guess(index));
    /// Whether it is hidden.
    is_hidden -> bool = slot.flags.has(Flags::HIDDEN);
    /// Whether it has been torn off.
    is_torn_off -> bool = slot.flags.has(Flags::TORN_OFF);
    /// Whether it is relevant to every connection.
    is_always_relevant -> bool = slot.flags.has(Flags::ALWAYS_RELEVANT);
    /// How far away it stops being relevant.
    cull_distance -> Option<f32> = Some(slot.cull_distance).filter(|distance| distance.is_finite());
    /// Its share of a saturated connection, against other actors'.
    net_priority -> f32 = info.world.slots().net_priority(slot);
    /// How often a second it may be checked for changes.
    net_update_frequency -> f32 = slot.update_frequency;
    /// The seconds until it is destroyed. A copy counts down to the end that the server has given it.
    life_span -> Option<f32> = slot.extra().expiry.time().map(|time| time.saturating_sub(info.world.now()).as_secs_f32());
    /// What a controller looks through: itself, unless another actor was set and is still there.
    view_target -> ActorRef = if slot.flags.has(Flags::PLAYER) { info.target() } else { slot }.id.typed();
    /// Where a controller looks from: its view target's location, unless another was set.
    view_location -> Vector = slot.extra().view_location.unwrap_or_else(|| info.target().location);
}
