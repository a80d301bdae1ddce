//! The workloads on naia, with its variable-length integers, its clock under our control and its bandwidth cap lifted.

mod socket;
mod store;

use std::time::Duration;

use harness::Library;
use harness::game::{Game, State, Workload};
use harness::meters::counting;
use harness::sight::Sight;
use naia_client::{Client, ClientConfig, JitterBufferType, MessageEvent};
use naia_server::{ConnectEvent, RoomKey, Server, ServerConfig, UserKey};
use naia_shared::default_channels::OrderedReliableChannel;
use naia_shared::{
    Instant, Message, Property, Protocol, Replicate, SignedVariableInteger, TestClock, WorldMutType, WorldRefType,
};
use socket::Socket;
use store::Store;

const TICK_MS: u64 = 33;

type Wide = SignedVariableInteger<7>;
type Narrow = SignedVariableInteger<5>;

#[derive(Replicate)]
pub struct Movement {
    position: Property<[Wide; 3]>,
    velocity: Property<[Narrow; 3]>,
    yaw: Property<u8>,
    pitch: Property<u8>,
}

#[derive(Replicate)]
pub struct Rooted {
    position: Property<[Wide; 3]>,
}

#[derive(Replicate)]
pub struct Health {
    points: Property<Wide>,
}

#[derive(Replicate)]
pub struct Ammo {
    rounds: Property<u16>,
}

#[derive(Replicate)]
pub struct Badge {
    team: Property<u8>,
    name: Property<String>,
}

#[derive(Message)]
pub struct Shot {
    pawn: u16,
}

fn protocol() -> Protocol {
    let mut protocol = Protocol::builder();
    protocol.tick_interval(Duration::from_millis(TICK_MS)).add_default_channels();
    protocol.add_component::<Movement>().add_component::<Rooted>().add_component::<Health>();
    protocol.add_component::<Ammo>().add_component::<Badge>().add_message::<Shot>().build()
}

struct Naia {
    server: Server<u32>,
    store: Store,
    room: RoomKey,
    users: Vec<Option<UserKey>>,
    entities: Vec<u32>,
    /// In a battle, each pawn's ammunition is an entity of its own, since naia has no scope for a component.
    pouches: Vec<u32>,
    shots_heard: Vec<usize>,
    sight: Option<Sight>,
    clients: Vec<(Client<u32>, Store)>,
}

impl Library for Naia {
    fn new(workload: &Workload) -> Self {
        TestClock::init(0);
        let client = |index| {
            let config = ClientConfig { jitter_buffer: JitterBufferType::Bypass, ..ClientConfig::default() };
            let mut client = Client::new(config, protocol());
            client.connect(Box::new(Socket::of_client(index)) as Box<dyn naia_client::transport::Socket>);
            (client, Store::default())
        };
        let clients = (0..workload.clients).map(client).collect();
        counting(true, || {
            let mut config = ServerConfig { require_auth: false, ..ServerConfig::default() };
            config.connection.bandwidth.target_bytes_per_sec = 100_000_000;
            let mut server = Server::new(config, protocol());
            server.listen(Box::new(Socket::default()) as Box<dyn naia_server::transport::Socket>);
            let (room, users) = (server.create_room().key(), vec![None; workload.clients]);
            let (entities, pouches, shots_heard) = (Vec::new(), Vec::new(), vec![0; workload.clients]);
            Self { server, store: Store::default(), room, users, entities, pouches, shots_heard, sight: None, clients }
        })
    }

    fn is_connected(&mut self) -> bool {
        self.users.iter().all(Option::is_some)
            && self.clients.iter().all(|(client, _)| client.connection_status().is_connected())
    }

    fn spawn(&mut self, game: &Game) {
        for (index, actor) in game.actors.iter().enumerate() {
            let (mut entity, position) = (self.server.spawn_entity(&mut self.store), actor.position.map(Wide::new));
            if index < game.workload.pawns {
                let velocity = actor.velocity.map(Narrow::new);
                entity.insert_component(Movement::new_complete(position, velocity, actor.yaw, actor.pitch));
                if !game.workload.is_battle {
                    entity.insert_component(Ammo::new_complete(actor.ammo));
                }
                entity.insert_component(Badge::new_complete(actor.team, actor.name.clone()));
            } else {
                entity.insert_component(Rooted::new_complete(position));
            }
            entity.insert_component(Health::new_complete(Wide::new(actor.health))).enter_room(&self.room);
            self.entities.push(entity.id());
        }
        for (pawn, user) in game.pawns().iter().zip(&self.users).filter(|_| game.workload.is_battle) {
            let own_room = self.server.create_room().add_user(&user.unwrap()).key();
            let mut pouch = self.server.spawn_entity(&mut self.store);
            self.pouches.push(pouch.insert_component(Ammo::new_complete(pawn.ammo)).enter_room(&own_room).id());
        }
        self.sight = game.workload.is_culled.then(|| Sight::new(game));
    }

    fn write(&mut self, game: &Game) {
        let mut store = &mut self.store;
        for (pawn, entity) in game.pawns().iter().zip(&self.entities) {
            let mut movement = store.component_mut::<Movement>(entity).unwrap();
            *movement.position = pawn.position.map(Wide::new);
            *movement.velocity = pawn.velocity.map(Narrow::new);
            // Any write would have it sent.
            if *movement.yaw != pawn.yaw {
                *movement.yaw = pawn.yaw;
            }
        }
        for &actor in &game.wounded {
            *store.component_mut::<Health>(&self.entities[actor]).unwrap().points =
                Wide::new(game.actors[actor].health);
        }
        for &actor in &game.fired {
            *store.component_mut::<Ammo>(&self.pouches[actor]).unwrap().rounds = game.actors[actor].ammo;
            self.server.broadcast_message::<OrderedReliableChannel, _>(&Shot { pawn: actor as u16 });
        }
    }

    fn tick_server(&mut self, game: &Game) {
        TestClock::advance(TICK_MS);
        if let Some(sight) = &mut self.sight {
            sight.update(game, |client, actor, is_seen| {
                let mut scope = self.server.user_scope_mut(&self.users[client].unwrap());
                if is_seen {
                    scope.include(&self.entities[actor]);
                } else {
                    scope.exclude(&self.entities[actor]);
                }
            });
        }
        let now = Instant::now();
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.store, &now);
        for user in self.server.take_world_events().read::<ConnectEvent>() {
            self.users[socket::client_at(&self.server.user(&user).address())] = Some(user);
            // A user outside the room sees only what is included for it.
            if !game.workload.is_culled {
                self.server.room_mut(&self.room).add_user(&user);
            }
        }
        self.server.take_tick_events(&now);
        self.server.mark_scope_checks_pending_handled();
        self.server.send_all_packets(&mut self.store);
    }

    fn tick_client(&mut self, client: usize) {
        let ((client, store), heard, now) = (&mut self.clients[client], &mut self.shots_heard[client], Instant::now());
        client.receive_all_packets();
        client.take_tick_events(&now);
        client.process_all_packets(&mut *store, &now);
        *heard += client.take_world_events().read::<MessageEvent<OrderedReliableChannel, Shot>>().count();
        client.send_all_packets(store);
    }

    fn held_by(&mut self, client: usize) -> Vec<State> {
        let store = &mut self.clients[client].1;
        let read = |entity: &u32| {
            let mut state = State::default();
            if let Some(movement) = store.component::<Movement>(entity) {
                state.position = movement.position.map(|axis| axis.to());
                state.velocity = movement.velocity.map(|axis| axis.to());
                (state.yaw, state.pitch) = (*movement.yaw, *movement.pitch);
            }
            if let Some(rooted) = store.component::<Rooted>(entity) {
                state.position = rooted.position.map(|axis| axis.to());
            }
            if let Some(badge) = store.component::<Badge>(entity) {
                (state.team, state.name) = (*badge.team, String::clone(&badge.name));
            }
            state.health = store.component::<Health>(entity).map_or(0, |health| health.points.to());
            state.ammo = store.component::<Ammo>(entity).map_or(0, |ammo| *ammo.rounds);
            state
        };
        let mut held: Vec<_> = store.entities().iter().map(read).collect();
        if let Some(pouch) = held.iter().position(|state| state.health == 0).filter(|_| !self.pouches.is_empty()) {
            let (ammo, own) = (held.swap_remove(pouch).ammo, format!("player{client:04}"));
            held.iter_mut().filter(|state| state.name == own).for_each(|state| state.ammo = ammo);
        }
        held
    }

    fn shots_heard(&self, client: usize) -> usize {
        self.shots_heard[client]
    }
}

fn main() {
    harness::measure::<Naia>();
}
