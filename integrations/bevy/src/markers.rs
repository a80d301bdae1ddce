//! Components that filter queries by what an actor is.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::ecs::component::{
    ComponentCloneBehavior, ComponentId, Immutable, RequiredComponentsRegistrator, StorageType,
};
use bevy::prelude::*;
use replicate_runtime::{ActorInfo, ActorRef};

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

macro_rules! statuses {
    ($($(#[$doc:meta])* $Marker:ident $field:ident = $question:ident;)*) => {
        $(
            $(#[$doc])*
            #[derive(Component, Clone, Copy, Debug)]
            pub struct $Marker;
        )*

        /// Which of the markers an entity has been given.
        #[derive(Component, Clone, Copy, Default, PartialEq)]
        pub(crate) struct Status {
            $($field: bool,)*
        }

        impl Status {
            fn of(info: ActorInfo<'_>) -> Self {
                Self { $($field: info.$question(),)* }
            }

            fn mark(self, old: Self, entity: &mut EntityCommands) {
                $(match (old.$field, self.$field) {
                    (false, true) => _ = entity.try_insert($Marker),
                    (true, false) => _ = entity.try_remove::<$Marker>(),
                    _ => {}
                })*
            }
        }
    };
}

statuses! {
    /// On the entities of actors that belong to the player at this machine.
    LocallyOwned is_locally_owned = is_locally_owned;
    /// On the entities of actors whose authority this machine is.
    Authority has_authority = has_authority;
    /// On the entities whose `Transform` moves their actor, whether a system or physics has changed it. Those are the
    /// authority's, unless `is_static`, and a client's own `client_moved` ones. A change to another's is only drawn.
    Movable is_movable = is_movable_here;
    /// On the entities of hidden actors. With the feature `visibility`, their `Visibility` is set too.
    Hidden is_hidden = is_hidden;
}

pub(crate) fn mark_statuses(net: Res<Net>, batch: Res<Batch>, statuses: Query<&Status>, mut commands: Commands) {
    for &(actor, entity) in batch.appeared.iter().chain(&batch.changed) {
        let (old, new) =
            (statuses.get(entity).copied().unwrap_or_default(), net.info(actor).map(Status::of).unwrap_or_default());
        if new != old {
            let mut entity = commands.entity(entity);
            new.mark(old, entity.try_insert(new));
            #[cfg(feature = "visibility")]
            if new.is_hidden != old.is_hidden {
                entity.try_insert(if new.is_hidden { Visibility::Hidden } else { Visibility::Inherited });
            }
        }
    }
}
