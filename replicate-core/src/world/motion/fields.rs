//! A game's own fields, drawn between their updates.
//!
//! A field is known by its type and its address, which stays the same because its actor is boxed.

use std::any::Any;
use std::fmt;

use super::drawing::Arrival;
use super::interpolate::Interpolate;
use super::track::Track;
use crate::actor::AnyActor;
use crate::class::Class;
use crate::context::Context;
use crate::error::AccessError;
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::role::Role;
use crate::world::World;

/// The received values of one field of one copy.
pub struct FieldTrack {
    address: usize,
    /// A [`Track`] of the field's type.
    track: Box<dyn Any + Send + Sync>,
    pub heap_bytes: usize,
}

/// Reads one `#[replicated(interpolate)]` field, whatever its type.
pub(crate) trait Sampler: Sync {
    /// Adds the field's value to the track at `place`, which is the next one if this is the first time.
    fn sample(
        &self,
        class: &'static Class,
        actor: &dyn AnyActor,
        arrival: &Arrival,
        place: usize,
        tracks: &mut Vec<FieldTrack>,
    );
}

impl fmt::Debug for dyn Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sampler")
    }
}

/// From a class to one of its fields.
pub(crate) struct Accessor<T, F>(pub fn(&T) -> &F);

fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

impl<T: 'static, F: Interpolate> Sampler for Accessor<T, F> {
    fn sample(
        &self,
        class: &'static Class,
        actor: &dyn AnyActor,
        arrival: &Arrival,
        place: usize,
        tracks: &mut Vec<FieldTrack>,
    ) {
        let value = (self.0)(class.caster::<T>().expect("a class extends the one that declares its field").get(actor));
        if tracks.len() == place {
            tracks.push(FieldTrack { address: address(value), track: Box::<Track<F>>::default(), heap_bytes: 0 });
        }
        let track: &mut Track<F> = tracks[place].track.downcast_mut().expect("a copy's tracks are its class's");
        let since = match track.last() {
            Some((_, last)) if last == value => return,
            Some(&(last, _)) => arrival.change_began(last),
            None => arrival.time,
        };
        track.push(since, arrival.time, value.clone());
        track.trim(arrival.view);
        tracks[place].heap_bytes = track.heap_bytes();
    }
}

impl World {
    /// The value to draw for one of an actor's fields: `world.drawn(door, |door| &door.angle)`.
    ///
    /// For a `#[replicated(interpolate)]` field of a proxy, that is between two updates, at the moment at which
    /// interpolated actors are drawn. Otherwise, and after a local write, it is the field's own value.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn drawn<T: ?Sized + 'static, F: Interpolate>(
        &self,
        handle: ActorRef<T>,
        field: impl FnOnce(&T) -> &F,
    ) -> Result<F, AccessError> {
        let value = field(self.get(handle)?);
        let index = self.slots.find(ActorId::of(handle)).ok_or(AccessError::Gone)?;
        Ok(self.drawn_field(index, value))
    }

    fn drawn_field<F: Interpolate>(&self, index: u32, value: &F) -> F {
        let slot = &self.slots[index];
        let copy = self.motion.copies.get(index as usize).filter(|_| slot.role != Role::Authority);
        let mut tracks =
            copy.into_iter().flat_map(|copy| copy.fields()).filter(|field| field.address == address(value));
        (tracks.find_map(|field| field.track.downcast_ref::<Track<F>>()))
            .filter(|track| track.last().is_some_and(|(_, last)| last == value))
            .and_then(|track| track.at(Arrival::new(&self.motion.clock, slot.class).view))
            .unwrap_or_else(|| value.clone())
    }
}

impl<T: ?Sized> Context<'_, T> {
    /// The value to draw for one of this actor's own fields: `cx.drawn(&self.angle)`. See [`World::drawn`].
    pub fn drawn<F: Interpolate>(&self, field: &F) -> F {
        self.world.drawn_field(self.index, field)
    }
}
