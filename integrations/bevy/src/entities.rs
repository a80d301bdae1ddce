//! An entity for each actor, and attachment as their hierarchy.

use bevy::prelude::*;
use replicate_runtime::{ActorChange, ActorRef};

use crate::net::Net;
use crate::schedule::Batch;
use crate::standing::Standing;

/// Bevy walks a hierarchy by recursion, and a server could send any chain, or a cycle. Past this many parents or
/// children, an attached actor's entity is a root.
const MAX_DEPTH: usize = 32;

/// The actor that an entity stands for. [`Net::entity`] goes the other way.
///
/// Despawning the entity destroys the actor, if this machine is its authority.
#[derive(Component, Clone, Copy, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct NetActor(ActorRef);

impl NetActor {
    pub(crate) fn new(actor: ActorRef) -> Self {
        Self(actor)
    }

    /// Its handle, for [`Net`].
    pub fn handle(self) -> ActorRef {
        self.0
    }
}

/// The actor whose entity the plugin has made this one's parent.
#[derive(Component, Clone, Copy, Default, PartialEq)]
pub(crate) struct Parent(pub ActorRef);

/// Takes the world's changes. A new actor's entity is only reserved, until it is known where to put it.
///
/// `known` is by `local_index`, since hashing each actor that moves would cost as much as all the rest.
pub(crate) fn collect(
    mut net: ResMut<Net>,
    mut batch: ResMut<Batch>,
    mut known: Local<Vec<(Entity, Standing)>>,
    mut commands: Commands,
) {
    let (net, Batch { appeared, changed, moved, reclassed }) = (&mut *net, &mut *batch);
    [&mut *appeared, changed, moved].into_iter().for_each(Vec::clear);
    reclassed.clear();
    let mut gone = net.take_abandoned();
    for change in net.take_changes() {
        let (actor, list) = match change {
            ActorChange::Appeared(actor) => (actor, &mut *appeared),
            ActorChange::Changed(actor) => (actor, &mut *changed),
            ActorChange::Moved(actor) => (actor, &mut *moved),
            ActorChange::Gone(actor) => {
                gone.extend(net.entities_mut().remove(&actor));
                continue;
            }
            _ => continue,
        };
        let Ok(info) = net.info(actor) else { continue };
        let (index, new) = (info.local_index(), (change != ActorChange::Moved(actor)).then(|| Standing::of(info)));
        if change == ActorChange::Appeared(actor) {
            let length = known.len().max(index + 1);
            known.resize(length, (Entity::PLACEHOLDER, default()));
            known[index] = (commands.spawn_empty().id(), default());
            net.entities_mut().insert(actor, known[index].0);
        }
        let (entity, old) = &mut known[index];
        list.push((actor, *entity));
        if let Some(new) = new.filter(|new| new != old) {
            reclassed.push((actor, *entity, [std::mem::replace(old, new), new]));
        }
    }
    if !gone.is_empty() {
        commands.queue(|world: &mut World| gone.into_iter().for_each(|entity| despawn(world, entity)));
    }
}

/// What the game has put below the entity goes with it, and other actors stay.
fn despawn(world: &mut World, entity: Entity) {
    for child in world.get::<Children>(entity).map(|children| children.to_vec()).unwrap_or_default() {
        if let Ok(mut child) = world.get_entity_mut(child)
            && child.contains::<NetActor>()
        {
            child.remove::<ChildOf>();
        }
    }
    let _ = world.try_despawn(entity);
}

/// The parent that an actor's entity may have.
pub(crate) fn parent_for(net: &Net, actor: ActorRef, entity: Entity, children: &Query<&Children>) -> Parent {
    let above =
        |actor: &ActorRef| net.info(*actor).ok().map(|info| info.attached_to()).filter(|&parent| net.contains(parent));
    let is_shallow = || {
        std::iter::successors(above(&actor), above).nth(MAX_DEPTH).is_none() && is_within(MAX_DEPTH, entity, children)
    };
    Parent(above(&actor).filter(|_| is_shallow()).unwrap_or_default())
}

fn is_within(depth: usize, entity: Entity, children: &Query<&Children>) -> bool {
    children.get(entity).into_iter().flatten().all(|&child| depth > 0 && is_within(depth - 1, child, children))
}

pub(crate) fn set_parent(net: &Net, mut entity: EntityCommands, parent: Parent) {
    let parent = net.entity(parent.0);
    entity.queue_silenced(move |mut entity: EntityWorldMut| {
        // The game may have despawned the parent's.
        match parent.filter(|&parent| entity.world().get_entity(parent).is_ok()) {
            Some(parent) => entity.insert(ChildOf(parent)),
            None => entity.remove::<ChildOf>(),
        };
    });
}

pub(crate) fn destroy_actor(despawn: On<Despawn, NetActor>, actors: Query<&NetActor>, mut commands: Commands) {
    let Ok(&NetActor(actor)) = actors.get(despawn.entity) else { return };
    let entity = despawn.entity;
    commands.queue(move |world: &mut World| {
        let mut net = world.resource_mut::<Net>();
        if net.entity(actor) == Some(entity) && net.info(actor).is_ok_and(|info| info.has_authority()) {
            // A refusal is reported as a problem.
            let _ = net.destroy(actor);
        }
    });
}
