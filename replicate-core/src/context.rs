//! What an actor's code sees of the world.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use crate::actor::{Actor, AnyActor, Extends};
use crate::class::Flags;
use crate::error::{AccessError, Refused};
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::math::{Rotator, Vector};
use crate::role::{ConnectionId, NetMode, Role};
use crate::world::{ActorInfo, Map, Slot, SpawnParams, Touch, World};

/// The world, from the point of view of one actor that is a `T`. It comes with `&mut self` to all actor code.
///
/// Its getters and setters are about that actor. A setter that is refused says so in its result, and also as a
/// [`Problem`](crate::Problem).
pub struct Context<'w, T: ?Sized = dyn AnyActor> {
    pub(crate) world: &'w mut World,
    pub(crate) index: u32,
    /// Where the actor is in memory.
    addresses: RangeInclusive<usize>,
    class: PhantomData<fn(&T)>,
}

impl<'w> Context<'w> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, index: u32, actor: &dyn AnyActor) -> Self {
        let start = std::ptr::from_ref(actor).addr();
        Self { world, index, addresses: start..=start + size_of_val(actor), class: PhantomData }
    }
}

macro_rules! flag_setters {
    ($($(#[$doc:meta])* $name:ident $FLAG:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, on: bool) {
            self.set_flag(Flags::$FLAG, on);
        }
    )*};
}

impl<'w, T: ?Sized> Context<'w, T> {
    #[inline]
    pub(crate) fn slot(&self) -> &Slot {
        &self.world.slots[self.index]
    }

    #[inline]
    fn slot_mut(&mut self) -> &mut Slot {
        &mut self.world.slots[self.index]
    }

    #[inline]
    pub(crate) fn retyped<U: ?Sized>(self) -> Context<'w, U> {
        Context { world: self.world, index: self.index, addresses: self.addresses, class: PhantomData }
    }

    fn reborrowed<U: ?Sized>(&mut self) -> Context<'_, U> {
        Context { world: self.world, index: self.index, addresses: self.addresses.clone(), class: PhantomData }
    }

    fn set_flag(&mut self, flag: Flags, on: bool) {
        if !on && flag.has(Flags::HIDDEN | Flags::ONLY_OWNER_SEE | Flags::ONLY_RELEVANT_TO_OWNER) {
            self.world.lift_parent_restriction(self.index);
        }
        self.world.set_flag(self.index, flag, on);
    }

    /// Whether this is a client's own actor, whose code may take itself for the server's.
    fn is_clients_own(&self) -> bool {
        self.net_mode() == NetMode::Client && self.has_authority()
    }

    /// Types cannot tell one pawn's `self` from another's.
    #[inline]
    #[track_caller]
    pub(crate) fn debug_check_is_for<A>(&self, actor: &A) {
        let start = std::ptr::from_ref(actor).addr();
        debug_assert!(
            self.addresses.contains(&start) && self.addresses.contains(&(start + size_of::<A>())),
            "a `{}` was called with the context of another actor, {:?}; use the context that came with it",
            std::any::type_name::<A>(),
            self.slot(),
        );
    }

    /// This actor's handle.
    #[inline]
    pub fn this(&self) -> ActorRef<T> {
        self.slot().id.typed()
    }

    /// This context, for the code of a base: `self.pawn.begin_play(&mut cx.upcast())`.
    pub fn upcast<Base: ?Sized>(&mut self) -> Context<'_, Base>
    where
        T: Extends<Base>,
    {
        self.reborrowed()
    }

    /// This context as that of a `U`, if the actor is one. A trait's method needs it to call its own class's stubs.
    pub fn downcast<U: ?Sized + 'static>(&mut self) -> Option<Context<'_, U>> {
        self.slot().class.caster::<U>().map(|_| self.reborrowed())
    }

    /// The world, to read. This actor is [`Busy`](AccessError::Busy) in it.
    pub fn world(&self) -> &World {
        self.world
    }

    /// See [`World::net_mode`].
    pub fn net_mode(&self) -> NetMode {
        self.world.net_mode()
    }

    /// See [`World::time`].
    pub fn time(&self) -> f64 {
        self.world.time()
    }

    /// See [`World::spawn`].
    pub fn spawn<A: Actor>(&mut self, actor: A, params: SpawnParams) -> ActorRef<A> {
        self.world.spawn(actor, params)
    }

    /// See [`World::destroy`].
    ///
    /// # Errors
    /// As there.
    pub fn destroy(&mut self, handle: ActorRef<impl ?Sized>) -> Result<(), Refused> {
        self.world.destroy(handle)
    }

    /// See [`World::get`].
    ///
    /// # Errors
    /// As there.
    pub fn get<A: ?Sized + 'static>(&self, handle: ActorRef<A>) -> Result<&A, AccessError> {
        self.world.get(handle)
    }

    /// See [`World::get_as`].
    ///
    /// # Errors
    /// As there.
    pub fn get_as<A: ?Sized + 'static>(&self, handle: ActorRef<impl ?Sized>) -> Result<&A, AccessError> {
        self.world.get_as(handle)
    }

    /// See [`World::cast`].
    pub fn cast<A: ?Sized + 'static>(&self, handle: ActorRef<impl ?Sized>) -> Option<ActorRef<A>> {
        self.world.cast(handle)
    }

    /// See [`World::contains`].
    pub fn contains(&self, handle: ActorRef<impl ?Sized>) -> bool {
        self.world.contains(handle)
    }

    /// See [`World::info`].
    ///
    /// # Errors
    /// As there.
    pub fn info(&self, handle: ActorRef<impl ?Sized>) -> Result<ActorInfo<'_>, AccessError> {
        self.world.info(handle)
    }

    /// See [`World::update`]. Prefer [`defer`](Self::defer) unless you need a result.
    ///
    /// # Errors
    /// As there.
    pub fn update<A: ?Sized + 'static, R>(
        &mut self,
        handle: ActorRef<A>,
        change: impl FnOnce(&mut A, &mut Context<'_, A>) -> R,
    ) -> Result<R, AccessError> {
        update(self.is_clients_own(), self.world, handle, change)
    }

    /// Changes an actor once no actor's code is running, so that it is never busy. Deferred changes run in order,
    /// before the outermost call returns. One whose actor is gone by then is skipped.
    pub fn defer<A: ?Sized + 'static, R>(
        &mut self,
        handle: ActorRef<A>,
        change: impl FnOnce(&mut A, &mut Context<'_, A>) -> R + Send + 'static,
    ) {
        let is_guarded = self.is_clients_own();
        self.world.defer(move |world| drop(update(is_guarded, world, handle, change)));
    }

    /// See [`World::actors`]. This actor is among them, if it is an `A`.
    pub fn actors<A: ?Sized + 'static>(&self) -> impl Iterator<Item = ActorRef<A>> + use<A, T> {
        self.world.actors()
    }

    /// Every other actor that is an `A`, to read. This one is left out, since it is `self`, and so is any that has
    /// reached it with [`update`](Self::update) and is still running.
    pub fn iter_others<A: ?Sized + 'static>(&self) -> impl Iterator<Item = (ActorRef<A>, &A)> {
        self.world.iter_idle()
    }

    /// As [`iter_others`](Self::iter_others).
    #[deprecated = "this leaves out the running actor, unlike `actors`; write `iter_others`"]
    pub fn iter<A: ?Sized + 'static>(&self) -> impl Iterator<Item = (ActorRef<A>, &A)> {
        self.iter_others()
    }

    /// See [`World::first`].
    pub fn first<A: ?Sized + 'static>(&self) -> ActorRef<A> {
        self.world.first()
    }

    /// See [`World::local_player`].
    pub fn local_player<A: ?Sized + 'static>(&self) -> ActorRef<A> {
        self.world.local_player()
    }

    /// See [`World::within`].
    pub fn within<A: ?Sized + 'static>(
        &self,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<A>> + use<A, T> {
        self.world.within(centre, radius)
    }

    /// See [`World::emit`].
    pub fn emit<E: Send + Sync + 'static>(&mut self, value: E) {
        self.world.emit(value);
    }

    /// See [`World::kick`].
    ///
    /// # Errors
    /// As there.
    pub fn kick(&mut self, connection: ConnectionId, reason: impl Into<String>) -> Result<(), Refused> {
        self.world.kick(connection, reason)
    }

    /// As [`World::travel`], once no actor's code is running.
    ///
    /// # Errors
    /// As there.
    pub fn travel(&mut self, map: Map) -> Result<(), Refused> {
        self.world.defer_travel(map)
    }

    /// As [`World::restart`], once no actor's code is running.
    ///
    /// # Errors
    /// As there.
    pub fn restart(&mut self) -> Result<(), Refused> {
        self.travel(self.world.map().clone())
    }

    /// Moves the actor, and all that is attached to it. On a proxy this lasts until the server's next movement arrives.
    #[inline]
    pub fn set_location(&mut self, location: Vector) {
        if self.world.check_vector(self.index, "set_location", location).is_ok() {
            self.world.set_location(self.index, location);
        }
    }

    /// Turns the actor. What is attached to it swings round, and keeps its own rotation.
    #[inline]
    pub fn set_rotation(&mut self, rotation: Rotator) {
        self.slot_mut().rotation = rotation;
        self.world.carry_attached(self.index);
    }

    /// Sets the velocity, by which clients draw the actor between updates and which makes its movement cheaper to send.
    #[inline]
    pub fn set_velocity(&mut self, velocity: Vector) {
        if self.world.check_vector(self.index, "set_velocity", velocity).is_ok() {
            self.slot_mut().velocity = velocity;
        }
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
        let offset = self.info(parent).map_or(Vector::ZERO, |parent| {
            let along = |axis| parent.rotation().rotate(axis).dot(self.slot().location - parent.location());
            [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector::from).map(along).into()
        });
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
        self.world.touch(self.index, Touch::FORCED);
    }

    /// Sets the actor's share of a saturated connection, against other actors'.
    pub fn set_net_priority(&mut self, priority: f32) {
        if self.world.check_amount(self.index, "set_net_priority", Some(priority)).is_ok() {
            self.slot_mut().extra_mut().priority = Some(priority);
        }
    }

    /// Sets how often a second the actor may be looked at for changes. At zero, only forced updates are sent.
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
            self.slot_mut().extra_mut().always_relevant_distance = Some(distance);
            self.world.rejudge(self.index);
        }
    }

    /// Gives the actor an ambient sound, which makes it relevant to viewers within `radius`; or with `None`, none.
    pub fn set_ambient_sound_radius(&mut self, radius: impl Into<Option<f32>>) {
        let radius = radius.into();
        if self.world.check_amount(self.index, "set_ambient_sound_radius", radius).is_ok() {
            self.slot_mut().extra_mut().ambient_radius = radius;
            self.world.rejudge(self.index);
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

    /// Has a player look through another actor, by which relevancy is then judged.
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
        Ok(self.slot_mut().extra_mut())
    }
}

#[inline]
fn update<A: ?Sized + 'static, R>(
    is_guarded: bool,
    world: &mut World,
    handle: ActorRef<A>,
    change: impl FnOnce(&mut A, &mut Context<'_, A>) -> R,
) -> Result<R, AccessError> {
    let before = if is_guarded { world.state_to_guard(ActorId::of(handle)) } else { None };
    let result = world.update(handle, change);
    if let Some(before) = before {
        world.undo_writes(ActorId::of(handle), &before);
    }
    result
}

impl<T: ?Sized> fmt::Debug for Context<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(self.slot()).finish()
    }
}
