//! Finding actors, and reading and changing them.

use std::sync::{Mutex, Once};

use super::run::Task;
use super::search::Area;
use super::{Slot, World};
use crate::class::{ActorComponent, Caster, Class, ClassId};
use crate::context::{ActorInfo, Context};
use crate::error::AccessError;
use crate::id::ActorId;
use crate::id::ActorRef;
use crate::math::Vector;
use crate::role::NetMode;
use crate::room::Room;

impl World {
    /// Reads an actor. This does not mark it as changed.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve, or [`Busy`](AccessError::Busy) if the actor's own
    /// code is running.
    #[inline]
    pub fn get<T: ?Sized + 'static>(&self, handle: ActorRef<T>) -> Result<&T, AccessError> {
        let slot = self.slots.get(ActorId::of(handle)).ok_or(AccessError::Gone)?;
        let caster = slot.class.caster::<T>().ok_or(AccessError::Gone)?;
        Ok(caster.get(slot.actor.as_deref().ok_or(AccessError::Busy)?))
    }

    /// Reads an actor as a `T`, whatever the handle's type: `world.get_as::<Controller>(viewer)`.
    ///
    /// # Errors
    /// As [`get`](Self::get); an actor that is not a `T` is `Gone`.
    pub fn get_as<T: ?Sized + 'static>(&self, handle: ActorRef<impl ?Sized>) -> Result<&T, AccessError> {
        self.get(ActorId::of(handle).typed())
    }

    /// Reads an actor's component of type `T`: the first, if it has several. It is [`get_as`](Self::get_as) by another
    /// name, and all else that takes a class takes a component too, as in `cast::<Health>` or `within::<Health>`.
    ///
    /// # Errors
    /// As [`get`](Self::get); an actor without one is `Gone`.
    pub fn component<T: ActorComponent>(&self, handle: ActorRef<impl ?Sized>) -> Result<&T, AccessError> {
        self.get_as(handle)
    }

    /// Reads all of an actor's components of type `T`, in the order of their fields.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn components<T: ActorComponent>(&self, handle: ActorRef<impl ?Sized>) -> Result<Vec<&T>, AccessError> {
        let slot = self.slots.get(ActorId::of(handle)).ok_or(AccessError::Gone)?;
        let actor = slot.actor.as_deref().ok_or(AccessError::Busy)?;
        Ok(slot.class.casters::<T>().map(|caster| caster.get(actor)).collect())
    }

    /// The same handle as a `T`, if its actor is here and is one, or has one as a component.
    pub fn cast<T: ?Sized + 'static>(&self, handle: ActorRef<impl ?Sized>) -> Option<ActorRef<T>> {
        let slot = self.slots.get(ActorId::of(handle))?;
        slot.class.caster::<T>().map(|_| slot.id.typed())
    }

    /// Whether a handle resolves.
    pub fn contains(&self, handle: ActorRef<impl ?Sized>) -> bool {
        self.slots.find(ActorId::of(handle)).is_some()
    }

    /// An actor's location, roles, owner and the rest of what the world keeps for it. This works while it is busy.
    ///
    /// # Errors
    /// [`Gone`](AccessError::Gone) if the handle does not resolve.
    #[inline]
    pub fn info(&self, handle: ActorRef<impl ?Sized>) -> Result<ActorInfo<'_>, AccessError> {
        self.slots.get(ActorId::of(handle)).map(|slot| ActorInfo::new(self, slot)).ok_or(AccessError::Gone)
    }

    /// Changes an actor or calls its functions, and marks it as changed.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    #[inline]
    pub fn update<T: ?Sized + 'static, R>(
        &mut self,
        handle: ActorRef<T>,
        change: impl FnOnce(&mut T, &mut Context<'_, T>) -> R,
    ) -> Result<R, AccessError> {
        self.update_as(ActorId::of(handle), Class::caster, change)
    }

    #[inline]
    pub(crate) fn update_as<T: ?Sized + 'static, R>(
        &mut self,
        id: ActorId,
        find: impl FnOnce(&'static Class) -> Option<Caster<T>>,
        change: impl FnOnce(&mut T, &mut Context<'_, T>) -> R,
    ) -> Result<R, AccessError> {
        let index = self.slots.find(id).ok_or(AccessError::Gone)?;
        let caster = find(self.slots[index].class).ok_or(AccessError::Gone)?;
        self.note_write(index);
        self.lend_as(index, caster, change).ok_or(AccessError::Busy)
    }

    pub(crate) fn defer(&mut self, work: impl FnOnce(&mut Self) + Send + 'static) {
        self.enqueue(Task::Run(Mutex::new(Box::new(work))));
    }

    /// Every actor that is a `T`, derived classes included. The iterator borrows nothing.
    pub fn actors<T: ?Sized + 'static>(&self) -> impl Iterator<Item = ActorRef<T>> + use<T> {
        self.slots_of::<T>().map(|slot| slot.id.typed()).collect::<Vec<_>>().into_iter()
    }

    /// Every actor that is a `T`, to read. Actor code has [`Context::iter_others`]: an actor cannot be read while its own
    /// code runs, so if this has to leave one out, it logs a warning.
    pub fn iter<T: ?Sized + 'static>(&self) -> impl Iterator<Item = (ActorRef<T>, &T)> {
        static WARNING: Once = Once::new();
        if let Some(busy) = self.is_running().then(|| self.slots_of::<T>().find(|slot| slot.actor.is_none())).flatten()
        {
            WARNING.call_once(|| tracing::warn!("`World::iter` leaves out {busy:?}, whose code is running"));
        }
        self.iter_idle()
    }

    pub(crate) fn iter_idle<T: ?Sized + 'static>(&self) -> impl Iterator<Item = (ActorRef<T>, &T)> {
        self.slots_of::<T>().filter_map(|slot| Some((slot.id.typed(), self.get(slot.id.typed()).ok()?)))
    }

    /// An actor that is a `T`, for a class of which there is one: `NONE` if there is none, and any one of several.
    pub fn first<T: ?Sized + 'static>(&self) -> ActorRef<T> {
        self.slots_of::<T>().next().map_or(ActorRef::NONE, |slot| slot.id.typed())
    }

    /// The controller of the player at this machine, if that is a `T`: `NONE` until it has arrived, and any one of
    /// several.
    pub fn local_player<T: ?Sized + 'static>(&self) -> ActorRef<T> {
        let is_mine = |info: ActorInfo<'_>| info.is_player() && info.is_locally_owned();
        let mine = self.slots_of::<T>().find(|slot| is_mine(ActorInfo::new(self, slot)));
        mine.map_or(ActorRef::NONE, |slot| slot.id.typed())
    }

    fn slots_of<T: ?Sized + 'static>(&self) -> impl Iterator<Item = &Slot> {
        let classes = self.registry.entries().iter().filter(|entry| entry.class.caster::<T>().is_some());
        classes.flat_map(|entry| &entry.members).map(|&index| &self.slots[index])
    }

    /// Every actor that is a `T` and at most `radius` from `centre`. The iterator borrows nothing.
    ///
    /// It looks in the main [`Room`], or on a client among all that the client has. A class that is searched often gets
    /// a grid, so that every actor can afford to look around it in every tick.
    pub fn within<T: ?Sized + 'static>(
        &self,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<T>> + use<T> {
        let is_anywhere = self.net_mode == NetMode::Client && self.has_rooms;
        self.search((!is_anywhere).then_some(Room::MAIN), centre, radius)
    }

    /// As [`within`](Self::within), in one room.
    pub fn within_room<T: ?Sized + 'static>(
        &self,
        room: Room,
        centre: Vector,
        radius: f32,
    ) -> impl Iterator<Item = ActorRef<T>> + use<T> {
        self.search(Some(room), centre, radius)
    }

    fn search<T: ?Sized + 'static>(
        &self,
        room: Option<Room>,
        centre: Vector,
        radius: f32,
    ) -> std::vec::IntoIter<ActorRef<T>> {
        let mut found = Vec::new();
        for (class, entry) in
            self.registry.entries().iter().enumerate().filter(|(_, entry)| entry.class.caster::<T>().is_some())
        {
            let area = Area { room, centre, radius };
            self.searches.find(&self.slots, ClassId::from_usize(class), &entry.members, area, &mut found);
        }
        found.into_iter().map(|index| self.slots[index].id.typed()).collect::<Vec<_>>().into_iter()
    }
}
