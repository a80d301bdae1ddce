//! The workloads on bevy_replicon. Values that change together share a component, and a tree's place is sent once.

use bevy::app::PluginGroupBuilder;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use harness::game::{Game, State, Workload};
use harness::meters::counting;
use harness::sight::Sight;
use harness::wire::{self, Inbox, Way};
use harness::{Library, TICK};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Component, Serialize, Deserialize)]
struct Movement {
    position: [i32; 3],
    velocity: [i16; 3],
    yaw: u8,
    pitch: u8,
}

impl Movement {
    fn of(&State { position, velocity, yaw, pitch, .. }: &State) -> Self {
        Self { position, velocity, yaw, pitch }
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Rooted([i32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(i32);

#[derive(Component, Serialize, Deserialize)]
struct Ammo(u16);

#[derive(Component, Serialize, Deserialize)]
struct Badge {
    team: u8,
    name: String,
}

#[derive(Message, Serialize, Deserialize)]
struct Shot(u16);

#[derive(Resource, Default)]
struct Heard {
    shots: usize,
    wounds: usize,
}

fn hear(mut heard: ResMut<Heard>, mut shots: MessageReader<Shot>, wounded: Query<(), Changed<Health>>) {
    heard.shots += shots.read().count();
    heard.wounds += wounded.iter().count();
}

fn app(replicon: PluginGroupBuilder, workload: &Workload) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, replicon)).insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    app.replicate::<Movement>().replicate_once::<Rooted>().replicate::<Health>();
    app.replicate::<Ammo>().replicate::<Badge>();
    if workload.is_battle {
        app.add_server_message::<Shot>(Channel::Ordered);
    }
    app.finish();
    app.cleanup();
    app
}

struct Replicon {
    server: App,
    inbox: Inbox,
    connections: Vec<Entity>,
    client_of: EntityHashMap<usize>,
    entities: Vec<Entity>,
    /// Whether a client sees an entity, or in a battle its ammunition.
    in_view: FilterBit,
    sight: Option<Sight>,
    clients: Vec<(App, Inbox)>,
}

impl Library for Replicon {
    fn new(workload: &Workload) -> Self {
        let client = |index| {
            let mut app =
                app(RepliconPlugins.build().disable::<ServerPlugin>().disable::<ServerMessagePlugin>(), workload);
            app.init_resource::<Heard>();
            if workload.is_battle {
                app.add_systems(Update, hear);
            }
            app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
            (app, Inbox::of_client(index))
        };
        let clients = (0..workload.clients).map(client).collect();
        counting(true, || {
            let every_update = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
            let mut server = app(every_update.disable::<ClientPlugin>().disable::<ClientMessagePlugin>(), workload);
            let world = server.world_mut();
            world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
            let in_view = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
                world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| match workload.is_battle {
                    true => filters.register_scope::<SingleComponent<Ammo>>(
                        world,
                        &mut registry,
                        ScopeLifetime::WhileVisible,
                    ),
                    false => filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible),
                })
            });
            let connections: Vec<_> =
                (0..workload.clients).map(|_| world.spawn(ConnectedClient { max_size: 1200 }).id()).collect();
            let client_of = connections.iter().copied().zip(0..).collect();
            let (inbox, entities) = (Inbox::default(), Vec::new());
            Self { server, inbox, connections, client_of, entities, in_view, sight: None, clients }
        })
    }

    fn is_connected(&mut self) -> bool {
        self.connections.iter().all(|&connection| self.server.world().get::<AuthorizedClient>(connection).is_some())
    }

    fn spawn(&mut self, game: &Game) {
        let world = self.server.world_mut();
        for pawn in game.pawns() {
            let badge = Badge { team: pawn.team, name: pawn.name.clone() };
            let components = (Replicated, Movement::of(pawn), Health(pawn.health), Ammo(pawn.ammo), badge);
            self.entities.push(world.spawn(components).id());
        }
        for tree in game.trees() {
            self.entities.push(world.spawn((Replicated, Rooted(tree.position), Health(tree.health))).id());
        }
        self.sight = game.workload.is_culled.then(|| Sight::new(game));
        if game.workload.is_culled || game.workload.is_battle {
            // All is visible until it is hidden.
            for (client, &connection) in self.connections.iter().enumerate() {
                let mut visibility = world.get_mut::<ClientVisibility>(connection).unwrap();
                for (actor, &entity) in self.entities.iter().enumerate() {
                    visibility.set(entity, self.in_view, game.workload.is_battle && actor == client);
                }
            }
        }
    }

    fn write(&mut self, game: &Game) {
        let world = self.server.world_mut();
        for (pawn, &entity) in game.pawns().iter().zip(&self.entities) {
            *world.get_mut::<Movement>(entity).unwrap() = Movement::of(pawn);
        }
        for &actor in &game.wounded {
            world.get_mut::<Health>(self.entities[actor]).unwrap().0 = game.actors[actor].health;
        }
        for &actor in &game.fired {
            world.get_mut::<Ammo>(self.entities[actor]).unwrap().0 = game.actors[actor].ammo;
            world.write_message(ToClients { targets: SendTargets::CLIENTS_ONLY, message: Shot(actor as u16) });
        }
    }

    fn tick_server(&mut self, game: &Game) {
        let world = self.server.world_mut();
        if let Some(sight) = &mut self.sight {
            sight.update(game, |client, actor, is_seen| {
                let mut visibility = world.get_mut::<ClientVisibility>(self.connections[client]).unwrap();
                visibility.set(self.entities[actor], self.in_view, is_seen);
            });
        }
        let mut messages = world.resource_mut::<ServerMessages>();
        while self.inbox.next_from_clients() {
            messages.insert_received(self.connections[self.inbox.client], self.inbox.channel, self.inbox.bytes.clone());
        }
        self.server.update();
        for (connection, channel, bytes) in self.server.world_mut().resource_mut::<ServerMessages>().drain_sent() {
            wire::send(Way::ToClient, self.client_of[&connection], channel, &bytes);
        }
    }

    fn tick_client(&mut self, client: usize) {
        let (app, inbox) = &mut self.clients[client];
        let mut messages = app.world_mut().resource_mut::<ClientMessages>();
        while inbox.next_from_server() {
            messages.insert_received(inbox.channel, inbox.bytes.clone());
        }
        app.update();
        for (channel, bytes) in app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
            wire::send(Way::ToServer, client, channel, &bytes);
        }
    }

    fn held_by(&mut self, client: usize) -> Vec<State> {
        let (world, mut held) = (self.clients[client].0.world_mut(), Vec::new());
        for (movement, &Health(health), ammo, badge) in
            world.query::<(&Movement, &Health, Option<&Ammo>, &Badge)>().iter(world)
        {
            let (Movement { position, velocity, yaw, pitch }, ammo) = (*movement, ammo.map_or(0, |ammo| ammo.0));
            held.push(State {
                position,
                velocity,
                yaw,
                pitch,
                health,
                ammo,
                team: badge.team,
                name: badge.name.clone(),
            });
        }
        for (&Rooted(position), &Health(health)) in world.query::<(&Rooted, &Health)>().iter(world) {
            held.push(State { position, health, ..State::default() });
        }
        held
    }

    fn shots_heard(&self, client: usize) -> usize {
        self.clients[client].0.world().resource::<Heard>().shots
    }
}

fn main() {
    harness::measure::<Replicon>();
}
