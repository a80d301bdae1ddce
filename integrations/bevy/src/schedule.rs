//! Where the plugin's systems run.

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use replicate_runtime::ActorRef;

use crate::standing::Standing;

/// The plugin's systems. A server ticks with Bevy's fixed step, and a client or a demo once a frame.
///
/// After `Receive` and after `Send`, entities are in step with their actors.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// Applies what has arrived, and runs the actors' own code: in `PreUpdate`, and for a server in `FixedFirst`.
    Receive,
    /// Gives predicted pawns their [input](crate::ReplicateAppExt::drive), in `FixedPreUpdate`.
    Drive,
    /// Moves actors to their transforms, and sends: in `PostUpdate` before transforms are propagated, and for a server in
    /// `FixedLast`.
    Send,
}

/// Brings entities into step with their actors. It runs several times a frame.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Follow;

/// Its parts. Their commands are applied in this order, so an observer of a marker finds the entity complete.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Following {
    Entities,
    Mirrors,
    Markers,
    Messages,
}

/// The actors that this run of [`Follow`] is about.
#[derive(Resource, Default)]
pub(crate) struct Batch {
    pub appeared: Vec<(ActorRef, Entity)>,
    pub changed: Vec<(ActorRef, Entity)>,
    pub moved: Vec<(ActorRef, Entity)>,
    /// Those whose standing has changed, with the old one and the new.
    pub reclassed: Vec<(ActorRef, Entity, [Standing; 2])>,
}
