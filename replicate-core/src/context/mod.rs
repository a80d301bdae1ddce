//! What an actor's code sees of the world.

mod groups;
mod info;
mod motion;
mod parts;
mod setters;
mod timers;
mod view;

use std::fmt;
use std::marker::PhantomData;

pub use info::ActorInfo;
pub use view::View;

use crate::actor::AnyActor;
use crate::class::{Actor, ActorComponent, PartId};
use crate::error::{AccessError, Refused};
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::Vector;
use crate::role::{ConnectionId, NetMode};
use crate::world::engine::Engine;
use crate::world::{Map, Slot, SlotIndex, SpawnParams, World};

/// The world, from the point of view of one actor that is a `T`. It comes with `&mut self` to all actor code.
///
/// Its getters and setters are about that actor. A setter that is refused says so in its result, and also as a
/// [`Problem`](crate::Problem).
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Bullet;
///
/// #[derive(Actor, Default)]
/// struct Turret;
///
/// #[actor]
/// impl Turret {
///     #[event]
///     fn begin_play(&mut self, cx: &mut Context<Self>) {
///         cx.set_location(Vector::new(5.0, 0.0, 0.0));
///         cx.spawn(Bullet, SpawnParams::at(cx.location()).instigator(cx.this()));
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Turret>().with::<Bullet>())?;
/// let turret = world.spawn(Turret, SpawnParams::default());
/// assert!(world.info(world.first::<Bullet>())?.instigator().is(turret));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Context<'w, T: ?Sized = dyn AnyActor> {
    world: &'w mut World,
    index: SlotIndex,
    /// The part whose code this is for. After a cast it may be another, of the same actor.
    part: PartId,
    /// The address that the parts in use have their offsets from.
    origin: usize,
    class: PhantomData<fn(&T)>,
}

impl<'w> Context<'w> {
    #[inline]
    pub(crate) fn new(world: &'w mut World, index: SlotIndex, part: PartId, origin: usize) -> Self {
        Self { world, index, part, origin, class: PhantomData }
    }
}

impl<'w, T: ?Sized> Context<'w, T> {
    #[inline]
    pub(crate) fn index(&self) -> SlotIndex {
        self.index
    }

    #[inline]
    pub(crate) fn world_mut(&mut self) -> &mut World {
        self.world
    }

    #[inline]
    pub(crate) fn slot(&self) -> &Slot {
        &self.world.slots()[self.index]
    }

    #[inline]
    pub(crate) fn retyped<U: ?Sized>(self) -> Context<'w, U> {
        Context { world: self.world, index: self.index, part: self.part, origin: self.origin, class: PhantomData }
    }

    fn reborrowed<U: ?Sized>(&mut self) -> Context<'_, U> {
        Context { world: self.world, index: self.index, part: self.part, origin: self.origin, class: PhantomData }
    }

    /// Whether this is a client's own actor, whose code may take itself for the server's.
    fn is_clients_own(&self) -> bool {
        self.net_mode() == NetMode::Client && self.has_authority()
    }

    /// This actor's handle.
    #[inline]
    pub fn this(&self) -> ActorRef<T> {
        self.slot().id.typed()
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

    /// See [`World::server_time`].
    pub fn server_time(&self) -> f64 {
        self.world.server_time()
    }

    /// See [`World::spawn`]. The new actor is in this one's [room](crate::Room), unless it has one from `params`.
    pub fn spawn<A: Actor>(&mut self, actor: A, params: SpawnParams) -> ActorRef<A> {
        self.world.spawn(actor, params.spawned_in(self.room()))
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

    /// See [`World::component`].
    ///
    /// # Errors
    /// As there.
    pub fn component<C: ActorComponent>(&self, handle: ActorRef<impl ?Sized>) -> Result<&C, AccessError> {
        self.world.component(handle)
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
        // Of several components of one type, it is this one that is meant.
        if let Some(caster) = handle.is(self.this()).then(|| self.caster::<A>()).flatten() {
            return self.world.defer(move |world| drop(world.update_as(ActorId::of(handle), |_| Some(caster), change)));
        }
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

    /// As [`World::within`], in this actor's room.
    pub fn within<A: ?Sized + 'static>(
        &self,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<A>> + use<A, T> {
        self.world.within_room(self.room(), centre, radius)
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

impl<T: ?Sized> AsRef<World> for Context<'_, T> {
    fn as_ref(&self) -> &World {
        self.world
    }
}

impl<T: ?Sized> fmt::Debug for Context<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(self.slot()).finish()
    }
}
