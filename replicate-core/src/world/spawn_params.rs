//! How an actor enters the world.

use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::{Rotator, Vector};
use crate::role::{ConnectionId, Role};
use crate::room::Room;

/// Where an actor starts, and whose it is.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// # #[derive(Actor, Default)]
/// # struct Player;
/// # #[derive(Actor, Default)]
/// # struct Pawn;
/// # let mut world = World::new(Classes::new().with::<Player>().with::<Pawn>())?;
/// let player = world.spawn(Player, SpawnParams::local_player());
/// let pawn = world.spawn(Pawn, SpawnParams::at(Vector::new(3.0, 0.0, 0.0)).owner(player).autonomous());
/// assert!(world.info(pawn)?.is_locally_owned());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct SpawnParams {
    pub(super) location: Vector,
    pub(super) room: Option<Room>,
    /// Its room if it is given none, and its owner is in the main one.
    pub(super) spawners_room: Room,
    pub(super) rotation: Rotator,
    pub(super) velocity: Vector,
    pub(super) owner: ActorId,
    pub(super) instigator: ActorId,
    pub(super) remote_role: Option<Role>,
    pub(super) is_player: bool,
    pub(super) connection: Option<ConnectionId>,
}

impl SpawnParams {
    /// At this location.
    pub fn at(location: Vector) -> Self {
        Self::default().location(location)
    }

    /// As a controller of a connection's player. It is destroyed when the connection ends.
    pub fn player(connection: ConnectionId) -> Self {
        Self { connection: Some(connection), ..Self::local_player() }
    }

    /// As the controller of a player at this machine: in standalone play, or on a listen server.
    pub fn local_player() -> Self {
        Self { is_player: true, ..Self::default() }
    }

    /// Sets the location.
    pub fn location(self, location: Vector) -> Self {
        Self { location, ..self }
    }

    /// Sets the [`Room`], in place of its owner's or its spawner's.
    pub fn room(self, room: impl Into<Room>) -> Self {
        Self { room: Some(room.into()), ..self }
    }

    pub(crate) fn spawned_in(self, spawners_room: Room) -> Self {
        Self { spawners_room, ..self }
    }

    /// Sets the rotation.
    pub fn rotation(self, rotation: Rotator) -> Self {
        Self { rotation, ..self }
    }

    /// Sets the velocity.
    pub fn velocity(self, velocity: Vector) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the owner. If that is gone, or its player has left, the spawn is refused. `NONE` is no owner.
    pub fn owner(self, owner: ActorRef<impl ?Sized>) -> Self {
        Self { owner: ActorId::given(owner), ..self }
    }

    /// Sets who is responsible for what it does. It is always relevant to a viewer who is, or looks through, that actor.
    /// One that is gone is refused and reported, and the actor starts with none.
    pub fn instigator(self, instigator: ActorRef<impl ?Sized>) -> Self {
        Self { instigator: ActorId::given(instigator), ..self }
    }

    /// Makes the owning client's copy an [`AutonomousProxy`](Role::AutonomousProxy).
    pub fn autonomous(self) -> Self {
        self.remote_role(Role::AutonomousProxy)
    }

    /// Sets the role of the clients' copies, in place of the class default.
    pub fn remote_role(self, role: Role) -> Self {
        Self { remote_role: Some(role), ..self }
    }
}
