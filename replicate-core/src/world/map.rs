//! Maps: the actors that every machine places by itself.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use super::run::Task;
use super::{SpawnParams, World};
use crate::actor::AnyActor;
use crate::class::Actor;
use crate::class::{Class, Flags, class_of};
use crate::end_reason::EndReason;
use crate::error::Refused;
use crate::id::ActorRef;
use crate::id::{ActorId, Origin};
use crate::math::Rotator;
use crate::role::{NetMode, Role};
use crate::room::Room;
use crate::wire::Scalar;

/// A named list of placed actors, which server and clients each load.
///
/// A client keeps those that are `is_static` or `no_delete`: they need no opening to exist, and cannot be destroyed.
/// It drops the rest, which reach it like spawned actors. No placed actor outlives its map.
///
/// ```
/// # use replicate_core::{Classes, Map, World, prelude::*};
/// #[derive(Actor, Default)]
/// #[actor(no_delete)]
/// struct Lift;
///
/// let mut tower = Map::new("tower");
/// let lift = tower.place(SpawnParams::at(Vector::new(0.0, 0.0, 9.0)), Lift::default);
///
/// let mut world = World::new(Classes::new().with::<Lift>())?;
/// world.travel(tower)?;
/// assert_eq!(world.info(world.placed(lift))?.location().z, 9.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Map {
    name: String,
    placements: Vec<Placement>,
    /// For a relay, which knows a map by its name and digest alone.
    foreign_digest: Option<u64>,
}

#[derive(Clone)]
struct Placement {
    type_id: TypeId,
    class: fn() -> &'static Class,
    make: Arc<dyn Fn() -> Box<dyn AnyActor> + Send + Sync>,
    params: SpawnParams,
}

/// An actor's place in a [`Map`]. [`World::placed`] turns it into a handle while that map is loaded.
pub struct Placed<T> {
    index: u32,
    class: PhantomData<fn() -> T>,
}

impl Map {
    /// An empty map.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), placements: Vec::new(), foreign_digest: None }
    }

    /// The name by which the server tells clients to load it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Places an actor, which `make` builds anew each time the map is loaded.
    pub fn place<T: Actor>(&mut self, params: SpawnParams, make: impl Fn() -> T + Send + Sync + 'static) -> Placed<T> {
        let make = Arc::new(move || Box::new(make()) as Box<dyn AnyActor>);
        self.placements.push(Placement { type_id: TypeId::of::<T>(), class: class_of::<T>, make, params });
        Placed { index: self.placements.len() as u32 - 1, class: PhantomData }
    }

    /// A map with no actors, which passes for the game's map of this name and digest.
    pub(super) fn foreign(name: &str, digest: u64) -> Self {
        Self { foreign_digest: Some(digest), ..Self::new(name) }
    }
}

/// Gives `write` all that two machines must agree on about a map, besides its name. A relay's map returns its
/// digest instead.
pub fn digest_map(map: &Map, write: &mut dyn FnMut(&[u8])) -> Option<u64> {
    for Placement { class, params, .. } in &map.placements {
        let class = class();
        write(class.name.as_bytes());
        let flags = [Flags::IS_STATIC | Flags::NO_DELETE, Flags::CLIENT_AUTHORITATIVE];
        write(&flags.map(|flag| class.defaults.flags.has(flag).into()));
        // Coarse, so that the last bits of two platforms' trigonometry do not count. Demos hold these digests.
        let scalar = Scalar::Vector { precision: class.schema.location_precision.unwrap_or(1.0), range: None };
        let location = scalar.quantise_vector(params.location, &mut Default::default());
        let Rotator { pitch, yaw, roll } = params.rotation;
        let rotation = u32::from_le_bytes([pitch, yaw, roll, 0].map(|angle| (angle >> 8) as u8));
        let room = params.room.filter(|&room| room != Room::MAIN).map(|room| room.0);
        location.into_iter().chain([rotation]).chain(room).for_each(|word| write(&word.to_le_bytes()));
    }
    map.foreign_digest
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map").field("name", &self.name).field("actors", &self.placements.len()).finish()
    }
}

impl<T> Clone for Placed<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Placed<T> {}

impl<T> fmt::Debug for Placed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Placed({})", self.index)
    }
}

#[derive(Debug, Default)]
pub(super) struct LoadedMap {
    pub map: Map,
    /// How many maps the server has loaded. It is part of placed actors' ids, so those die with their map.
    pub epoch: u32,
}

impl LoadedMap {
    /// What tells each placed actor from the others, when a save is of another build's map.
    pub fn marks(&self) -> impl ExactSizeIterator<Item = (TypeId, [u32; 4])> {
        self.map.placements.iter().map(|Placement { type_id, params, .. }| {
            let [x, y, z] = params.location.to_array().map(|part| ((part * 16.0).round() as i32).cast_unsigned());
            (*type_id, [x, y, z, params.room.unwrap_or_default().0])
        })
    }

    /// A placed actor as it was first made.
    pub fn remake(&self, id: ActorId) -> Option<Box<dyn AnyActor>> {
        self.map.placements.get(id.index() as usize).map(|placement| (placement.make)())
    }
}

impl World {
    /// The map that is loaded. A world starts with an empty one that has no name.
    pub fn map(&self) -> &Map {
        &self.map.map
    }

    /// The handle of an actor placed in the loaded map.
    pub fn placed<T>(&self, placed: Placed<T>) -> ActorRef<T> {
        ActorId::new(Origin::Placed, self.map.epoch, placed.index).in_run(self.slots.run().tag()).typed()
    }

    /// Changes to another map. Connections, players' controllers and `persistent` actors stay; all other actors are
    /// destroyed. Clients follow, and get nothing of the new map until they have loaded it.
    ///
    /// # Errors
    /// [`Refused::NotAuthority`] on a client.
    pub fn travel(&mut self, map: Map) -> Result<(), Refused> {
        if self.net_mode == NetMode::Client {
            return Err(Refused::NotAuthority);
        }
        self.load_map(map, self.map.epoch.wrapping_add(1));
        Ok(())
    }

    /// Travels to the map that is loaded, so that it starts afresh.
    ///
    /// # Errors
    /// [`Refused::NotAuthority`] on a client.
    pub fn restart(&mut self) -> Result<(), Refused> {
        self.travel(self.map.map.clone())
    }

    /// As [`travel`](Self::travel), once no actor's code is running.
    pub(crate) fn defer_travel(&mut self, map: Map) -> Result<(), Refused> {
        if self.net_mode == NetMode::Client {
            return Err(Refused::NotAuthority);
        }
        self.enqueue(Task::Run(Mutex::new(Box::new(move |world| {
            world.unload();
            // Behind the destructions that this has queued. If two travels are asked for at once, the second also has to
            // clear what the first has placed.
            let place = move |world: &mut Self| world.load_map(map, world.map.epoch.wrapping_add(1));
            world.enqueue(Task::Run(Mutex::new(Box::new(place))));
        }))));
        Ok(())
    }

    pub(super) fn load_map(&mut self, map: Map, epoch: u32) {
        self.release();
        self.unload();
        self.outbox.before_travel = self.outbox.calls.len();
        if let Some(observer) = &mut self.observer {
            observer.map(&map, epoch);
        }
        self.map = LoadedMap { map: map.clone(), epoch };
        self.batch(|world| {
            for (index, placement) in map.placements.iter().enumerate() {
                world.place(ActorId::new(Origin::Placed, epoch, index as u32), placement);
            }
        });
    }

    fn unload(&mut self) {
        self.batch(|world| {
            for index in world.slots.indices() {
                let slot = &world.slots[index];
                let stays = slot.flags.has(Flags::PERSISTENT | Flags::PLAYER) && slot.id.origin() != Origin::Placed;
                // A client leaves its proxies to the server, which closes the channels of those that go.
                if slot.is_alive() && !stays && world.obstacle_to_destroying(index) != Some(Refused::NotAuthority) {
                    world.queue_destroy(index, EndReason::Travelled);
                }
            }
        });
    }

    /// Places one of the loaded map's actors.
    pub(super) fn place_anew(&mut self, place: usize) {
        let placement = self.map.map.placements[place].clone();
        self.place(ActorId::new(Origin::Placed, self.map.epoch, place as u32), &placement);
    }

    fn place(&mut self, id: ActorId, placement: &Placement) {
        let class = self.registry.id_of(placement.type_id, placement.class);
        let flags = self.registry[class].class.defaults.flags;
        let (is_kept, is_client) = (flags.has(Flags::IS_STATIC | Flags::NO_DELETE), self.net_mode == NetMode::Client);
        if is_client && !is_kept {
            return;
        }
        let Some(index) = self.spawn_boxed(Ok(id), class, (placement.make)(), &placement.params) else { return };
        let slot = &mut self.slots[index];
        slot.flags.set(Flags::KEPT, is_kept);
        if is_kept {
            slot.flags.set(Flags::NET_TEMPORARY, false);
        }
        if is_client && !flags.has(Flags::CLIENT_AUTHORITATIVE) {
            (slot.role, slot.remote_role) = (slot.remote_role.for_client(false), Role::Authority);
        }
    }
}
