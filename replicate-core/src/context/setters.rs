//! What an actor's code sets on its own actor.

use super::Context;
use crate::class::Flags;
use crate::error::Refused;
use crate::id::{ActorId, ActorRef};
use crate::math::{Rotator, Vector};
use crate::role::Role;
use crate::room::Room;
use crate::world::{DirtyFlags, Slot};

macro_rules! flag_setters {
    ($($(#[$doc:meta])* $name:ident $FLAG:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, on: bool) {
            self.set_flag(Flags::$FLAG, on);
        }
    )*};
}

impl<T: ?Sized> Context<'_, T> {
    #[inline]
    fn slot_mut(&mut self) -> &mut Slot {
        self.world.slot_mut(self.index)
    }

    fn set_flag(&mut self, flag: Flags, on: bool) {
        if !on && flag.has(Flags::HIDDEN | Flags::ONLY_OWNER_SEE | Flags::ONLY_RELEVANT_TO_OWNER) {
            self.world.lift_parent_restriction(self.index);
        }
        self.world.set_flag(self.index, flag, on);
    }

    /// Moves the actor, and all that is attached to it. On a proxy this lasts until the server's next movement arrives.
    #[inline]
    pub fn set_location(&mut self, location: Vector) {
        if self.world.check_vector(self.index, "set_location", location).is_ok() {
            self.world.walk_to(self.index, location);
            self.world.note_move(self.index);
        }
    }

    /// Turns the actor. What is attached to it swings round, and keeps its own rotation.
    #[inline]
    pub fn set_rotation(&mut self, rotation: Rotator) {
        self.slot_mut().rotation = rotation;
        self.world.carry_attached(self.index);
        self.world.note_move(self.index);
    }

    /// Sets the velocity, by which clients draw the actor between updates and which makes its movement cheaper to send.
    #[inline]
    pub fn set_velocity(&mut self, velocity: Vector) {
        if self.world.check_vector(self.index, "set_velocity", velocity).is_ok() {
            self.slot_mut().velocity = velocity;
            self.world.note_move(self.index);
        }
    }

    /// Moves the actor to another [`Room`], with what is attached to it and what it owns in the same room.
    ///
    /// # Errors
    /// If this is a proxy, or is attached.
    pub fn set_room(&mut self, room: impl Into<Room>) -> Result<(), Refused> {
        self.world.set_room(self.index, room.into())
    }

    /// Gives the actor to another, and so to that one's connection.
    ///
    /// # Errors
    /// If this is a proxy or a player's controller, if `owner` is gone or its player has left, or if it would own itself.
    pub fn set_owner(&mut self, owner: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        self.world.set_owner(self.index, ActorId::given(owner))
    }

    /// Leaves the actor unowned.
    ///
    /// # Errors
    /// If this is a proxy.
    pub fn clear_owner(&mut self) -> Result<(), Refused> {
        self.world.set_owner(self.index, ActorId::NONE)
    }

    /// Sets who is responsible for what the actor does. It is refused on a proxy, and if that actor is gone.
    pub fn set_instigator(&mut self, instigator: ActorRef<impl ?Sized>) {
        self.world.set_instigator(self.index, ActorId::given(instigator));
    }

    /// Sets the role of the clients' copies. With [`Role::None`] the actor is not sent, and its copies go at once.
    ///
    /// # Errors
    /// If this is a proxy or a player's controller, or if `role` is `Authority`.
    pub fn set_remote_role(&mut self, role: Role) -> Result<(), Refused> {
        self.world.set_remote_role(self.index, role)
    }

    /// Fixes the actor to another where it now is. It moves with that one, and is relevant when that one is.
    ///
    /// # Errors
    /// If this is a proxy, if `parent` is gone, or if it would be attached to itself.
    pub fn attach_to(&mut self, parent: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        let offset = self
            .info(parent)
            .map_or(Vector::ZERO, |parent| parent.rotation().unrotate(self.location() - parent.location()));
        self.attach_at(parent, offset)
    }

    /// As [`attach_to`](Self::attach_to), but moves the actor to `offset` in the parent's frame.
    ///
    /// # Errors
    /// As there.
    pub fn attach_at(&mut self, parent: ActorRef<impl ?Sized>, offset: Vector) -> Result<(), Refused> {
        self.world.attach(self.index, ActorId::given(parent), offset)
    }

    /// Ends the actor's attachment, leaving it where it is.
    ///
    /// # Errors
    /// If this is a proxy.
    pub fn detach(&mut self) -> Result<(), Refused> {
        self.world.attach(self.index, ActorId::NONE, Vector::ZERO)
    }

    /// Sends the actor's state at the end of this tick, and then no more: each copy becomes an authority of its own.
    ///
    /// # Errors
    /// If this is a proxy, or is part of the map on every machine.
    pub fn tear_off(&mut self) -> Result<(), Refused> {
        self.world.tear_off(self.index)
    }

    /// Makes the actor due now, whatever its update frequency.
    pub fn force_net_update(&mut self) {
        self.world.mark_dirty(self.index, DirtyFlags::FORCED);
    }

    /// Sets the actor's share of a saturated connection, against other actors'.
    pub fn set_net_priority(&mut self, priority: f32) {
        if self.world.check_amount(self.index, "set_net_priority", Some(priority)).is_ok() {
            self.slot_mut().extra.get_mut().priority = Some(priority);
        }
    }

    /// Sets how often a second the actor may be checked for changes. At zero, only forced updates are sent.
    pub fn set_net_update_frequency(&mut self, frequency: f32) {
        if self.world.check_amount(self.index, "set_net_update_frequency", Some(frequency)).is_ok() {
            self.slot_mut().update_frequency = frequency;
        }
    }

    /// Destroys the actor after so many seconds; with `None` or zero, never. Its copies follow, also if it is torn off in
    /// this tick, and a proxy keeps the life span that the server has given it.
    pub fn set_life_span(&mut self, seconds: impl Into<Option<f32>>) {
        let seconds = seconds.into();
        if self.world.check_amount(self.index, "set_life_span", seconds).is_ok()
            && !self.world.is_timed_by_server(self.index)
        {
            self.world.set_life_span(self.index, seconds);
        }
    }

    /// Sets how far away the actor stops being relevant.
    pub fn set_cull_distance(&mut self, distance: impl Into<Option<f32>>) {
        let distance = distance.into();
        if self.world.check_amount(self.index, "set_cull_distance", distance).is_ok() {
            self.world.lift_parent_cull_distance(self.index);
            self.world.set_cull_distance(self.index, distance);
        }
    }

    /// Sets how near a pawn or vehicle is relevant, whatever hides it.
    pub fn set_always_relevant_distance(&mut self, distance: impl Into<Option<f32>>) {
        let distance = distance.into();
        if self.world.check_amount(self.index, "set_always_relevant_distance", distance).is_ok() {
            self.slot_mut().extra.get_mut().always_relevant_distance = Some(distance);
            self.world.reevaluate(self.index);
        }
    }

    /// Gives the actor an ambient sound, which makes it relevant to viewers within `radius`; or with `None`, none.
    pub fn set_ambient_sound_radius(&mut self, radius: impl Into<Option<f32>>) {
        let radius = radius.into();
        if self.world.check_amount(self.index, "set_ambient_sound_radius", radius).is_ok() {
            self.slot_mut().extra.get_mut().ambient_radius = radius;
            self.world.reevaluate(self.index);
        }
    }

    flag_setters! {
        /// Hides or shows the actor. One that is hidden, silent and blocks nothing is irrelevant to all but its owners.
        set_hidden HIDDEN;
        /// Makes the actor relevant to every connection.
        set_always_relevant ALWAYS_RELEVANT;
        /// Keeps the actor from all but its owning connection. Other copies go at once.
        set_only_relevant_to_owner ONLY_RELEVANT_TO_OWNER;
        /// Treats the actor as hidden from all but its owners.
        set_only_owner_see ONLY_OWNER_SEE;
        /// Keeps the actor relevant while it is hidden, since others can bump into it.
        set_block_actors BLOCK_ACTORS;
        /// Keeps the actor when the server travels.
        set_persistent PERSISTENT;
        /// Sends location, rotation and velocity after the opening too.
        set_replicate_movement REPLICATE_MOVEMENT;
    }

    /// Has a player look through another actor, by which relevancy is then evaluated.
    ///
    /// # Errors
    /// If this is not a player's controller.
    pub fn set_view_target(&mut self, target: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        self.view("set_view_target").map(|view| view.view_target = ActorId::of(target))
    }

    /// Has a player look from this point; or with `None`, from its view target.
    ///
    /// # Errors
    /// If this is not a player's controller.
    pub fn set_view_location(&mut self, location: impl Into<Option<Vector>>) -> Result<(), Refused> {
        let location = location.into();
        self.world.check_vector(self.index, "set_view_location", location.unwrap_or_default())?;
        self.view("set_view_location").map(|view| view.view_location = location)
    }

    /// Makes every pawn and vehicle relevant to a player.
    ///
    /// # Errors
    /// If this is not a player's controller.
    pub fn set_replicate_all_pawns(&mut self, on: bool) -> Result<(), Refused> {
        self.view("set_replicate_all_pawns").map(|view| view.replicate_all_pawns = on)
    }

    fn view(&mut self, operation: &'static str) -> Result<&mut crate::world::Extra, Refused> {
        if !self.slot().flags.has(Flags::PLAYER) {
            return self.world.refuse(self.index, operation, Refused::NotPlayerController);
        }
        Ok(self.slot_mut().extra.get_mut())
    }
}
