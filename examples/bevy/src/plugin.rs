//! Ticks a server or a client from Bevy's schedules, and keeps an entity for each of its actors.

use std::collections::HashMap;

use bevy::prelude::*;
use replicate_runtime::{ActorChange, ActorInfo, ActorRef, Client, Server};

/// A server or a client, as a resource.
#[derive(Resource, Deref, DerefMut)]
pub struct Net<E: Send + Sync + 'static>(pub E);

/// The actor that an entity stands for.
#[derive(Component, Clone, Copy, Debug, Deref)]
pub struct Mirrors(pub ActorRef);

/// The entity of each actor.
#[derive(Resource, Default, Deref)]
pub struct ActorEntities(HashMap<ActorRef, Entity>);

/// An entity's actor has appeared, or its fields may have changed.
#[derive(EntityEvent)]
pub struct ActorUpdated {
    pub entity: Entity,
    pub actor: ActorRef,
}

/// Ticks the app's [`Net<Server>`] around `FixedUpdate`.
pub fn server_plugin(app: &mut App) {
    let begin = |mut server: ResMut<Net<Server>>, time: Res<Time>, mut mirror: Mirror| {
        server.begin_tick(time.delta());
        mirror.follow(server.world_mut());
    };
    let end = |mut server: ResMut<Net<Server>>, mut mirror: Mirror| {
        server.end_tick();
        mirror.follow(server.world_mut());
    };
    app.init_resource::<ActorEntities>().add_systems(FixedPreUpdate, begin).add_systems(FixedPostUpdate, end);
}

/// Ticks the app's [`Net<Client>`] around `Update`.
pub fn client_plugin(app: &mut App) {
    // Real time, because pausing or slowing the game's clock does not stop the server's.
    let begin = |mut client: ResMut<Net<Client>>, time: Res<Time<Real>>, mut mirror: Mirror| {
        client.begin_tick(time.delta());
        mirror.follow(client.world_mut());
    };
    let end = |mut client: ResMut<Net<Client>>| client.end_tick();
    app.init_resource::<ActorEntities>().add_systems(PreUpdate, begin).add_systems(PostUpdate, end);
}

#[derive(bevy::ecs::system::SystemParam)]
struct Mirror<'w, 's> {
    commands: Commands<'w, 's>,
    entities: ResMut<'w, ActorEntities>,
    transforms: Query<'w, 's, &'static mut Transform>,
}

impl Mirror<'_, '_> {
    fn follow(&mut self, world: &mut replicate_runtime::World) {
        let entities = &mut self.entities.0;
        for change in world.take_changes() {
            let place = |actor| placement(world.info(actor).expect("an actor that has not gone is there"));
            match change {
                ActorChange::Appeared(actor) => {
                    let entity = self.commands.spawn((Mirrors(actor), place(actor))).id();
                    entities.insert(actor, entity);
                    self.commands.trigger(ActorUpdated { entity, actor });
                }
                ActorChange::Changed(actor) => self.commands.trigger(ActorUpdated { entity: entities[&actor], actor }),
                ActorChange::Moved(actor) => {
                    if let Ok(mut transform) = self.transforms.get_mut(entities[&actor]) {
                        *transform = place(actor).with_scale(transform.scale);
                    }
                }
                ActorChange::Gone(actor) => {
                    if let Some(entity) = entities.remove(&actor) {
                        self.commands.entity(entity).try_despawn();
                    }
                }
                _ => {}
            }
        }
    }
}

/// From centimetres with Z up, to metres with Y up.
fn placement(info: ActorInfo<'_>) -> Transform {
    let (at, turn) = (info.drawn_location() / 100.0, replicate_runtime::Quat::from(info.drawn_rotation()));
    Transform::from_xyz(at.x, at.z, -at.y).with_rotation(Quat::from_xyzw(turn.x, turn.z, -turn.y, turn.w))
}
