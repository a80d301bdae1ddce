//! Components that filter queries by what an actor is.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::ecs::component::{
    ComponentCloneBehavior, ComponentId, Immutable, RequiredComponentsRegistrator, StorageType,
};
use bevy::prelude::*;
use replicate_runtime::ActorRef;

use crate::net::Net;
use crate::schedule::Batch;

/// On the entity of each actor that is a `T`: its class, one of its bases or components, or a trait that it lists.
///
/// It needs no registering. The plugin learns of each `T` when Bevy does, which for a query is when its schedule first
/// runs, and marks the entities in the next of the [`NetSystems`](crate::NetSystems). So a query for a `T` that nothing else has
/// named is empty on its very first run. For a system that runs only once, `net.actors::<T>()` has no such wait.
pub struct Is<T: ?Sized>(ActorRef<T>);

impl<T: ?Sized> Is<T> {
    /// The actor's handle, for [`Net`].
    pub fn handle(&self) -> ActorRef<T> {
        self.0
    }
}

impl<T: ?Sized + 'static> Component for Is<T> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Immutable;

    /// Bevy calls this when a world first meets the type. It offers no way to that world, so the list is the program's.
    fn register_required_components(_: ComponentId, _: &mut RequiredComponentsRegistrator) {
        let (id, mut known) = (std::any::TypeId::of::<T>(), known_classes());
        if known.iter().all(|&(other, _)| other != id) {
            known.push((id, |net, actor, entity, commands| {
                if let Some(handle) = net.cast::<T>(actor) {
                    commands.entity(entity).try_insert_if_new(Self(handle));
                }
            }));
        }
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Ignore
    }
}

impl<T: ?Sized> fmt::Debug for Is<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Is").field(&self.0).finish()
    }
}

type Mark = fn(&Net, ActorRef, Entity, &mut Commands);

fn known_classes() -> MutexGuard<'static, Vec<(std::any::TypeId, Mark)>> {
    static KNOWN: Mutex<Vec<(std::any::TypeId, Mark)>> = Mutex::new(Vec::new());
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn mark_classes(net: Res<Net>, batch: Res<Batch>, mut marks: Local<Vec<Mark>>, mut commands: Commands) {
    let known = marks.len();
    marks.extend(known_classes()[known..].iter().map(|&(_, mark)| mark));
    for &(actor, entity) in &batch.appeared {
        marks[..known].iter().for_each(|mark| mark(&net, actor, entity, &mut commands));
    }
    for mark in &marks[known..] {
        net.entities().iter().for_each(|(&actor, &entity)| mark(&net, actor, entity, &mut commands));
    }
}

/// On the entities of actors that belong to the player at this machine.
#[derive(Component, Clone, Copy, Debug)]
pub struct LocallyOwned;

/// On the entities of actors whose authority this machine is.
#[derive(Component, Clone, Copy, Debug)]
pub struct Authority;

/// On the entities whose `Transform` moves their actor, whether a system or physics has changed it. Those are the
/// authority's, unless `is_static`, and a client's own `client_moved` ones. A change to another's is only drawn.
#[derive(Component, Clone, Copy, Debug)]
pub struct Movable;

/// On the entities of hidden actors. With the feature `visibility`, their `Visibility` is set too.
#[derive(Component, Clone, Copy, Debug)]
pub struct Hidden;

pub(crate) fn mark_standings(batch: Res<Batch>, mut commands: Commands) {
    for &(_, entity, standings) in &batch.reclassed {
        let mut entity = commands.entity(entity);
        switch(&mut entity, LocallyOwned, standings.map(|standing| standing.is_locally_owned));
        switch(&mut entity, Authority, standings.map(|standing| standing.has_authority));
        switch(&mut entity, Movable, standings.map(|standing| standing.is_movable));
        switch(&mut entity, Hidden, standings.map(|standing| standing.is_hidden));
        #[cfg(feature = "visibility")]
        if standings[0].is_hidden != standings[1].is_hidden {
            entity.try_insert(if standings[1].is_hidden { Visibility::Hidden } else { Visibility::Inherited });
        }
    }
}

fn switch<C: Component>(entity: &mut EntityCommands, marker: C, before_and_after: [bool; 2]) {
    match before_and_after {
        [false, true] => _ = entity.try_insert(marker),
        [true, false] => _ = entity.try_remove::<C>(),
        _ => {}
    }
}
