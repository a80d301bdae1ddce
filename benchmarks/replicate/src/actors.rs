//! The workloads' world as a game would write it.

use harness::game::{Game, State, VIEW};
use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, ConnectionId, ServerEvent, World};

#[derive(Actor, Default)]
#[actor(kind = controller, location_precision = 1.0, rotation_precision = 256)]
pub struct Controller {
    /// How many inputs the server has had, and a sum of their arguments.
    pub inputs: (u64, i64),
}

#[actor]
impl Controller {
    #[rpc(server, sequenced)]
    pub fn steer(
        &mut self,
        _: &mut Context<Self>,
        tick: u16,
        forward: i8,
        sideways: i8,
        #[net(precision = 256)] aim: Rotator,
        buttons: u8,
    ) {
        let sum = i64::from(tick) + i64::from(forward) + i64::from(sideways) + i64::from(aim.yaw) + i64::from(buttons);
        self.inputs = (self.inputs.0 + 1, self.inputs.1 + sum);
    }
}

#[derive(Actor, Default)]
#[actor(kind = pawn, location_precision = 1.0, rotation_precision = 256)]
pub struct Pawn {
    #[replicated]
    pub health: i32,
    #[replicated]
    ammo: u16,
    #[replicated]
    team: u8,
    #[replicated]
    name: String,
}

/// A battle's pawn.
#[derive(Actor, Default)]
#[actor(kind = pawn, location_precision = 1.0, rotation_precision = 256)]
pub struct Fighter {
    #[replicated(notify)]
    health: i32,
    #[replicated(if = "bNetOwner")]
    ammo: u16,
    #[replicated]
    team: u8,
    #[replicated]
    name: String,
    flinches: usize,
    shots: usize,
}

#[actor]
impl Fighter {
    fn on_rep_health(&mut self, _: &mut Context<Self>, old: i32) {
        self.flinches += usize::from(self.health < old);
    }

    #[rpc(multicast, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {
        self.shots += 1;
    }
}

#[derive(Actor, Default)]
#[actor(location_precision = 1.0, rotation_precision = 256)]
pub struct Tree {
    #[replicated]
    pub health: i32,
}

pub fn classes() -> Classes {
    Classes::new().with::<Controller>().with::<Pawn>().with::<Fighter>().with::<Tree>()
}

fn vector(axes: [impl Into<i32>; 3]) -> Vector {
    let [x, y, z] = axes.map(|axis| axis.into() as f32);
    Vector::new(x, y, z)
}

fn axes(Vector { x, y, z }: Vector) -> [i32; 3] {
    [x, y, z].map(|axis| axis as i32)
}

fn rotation(pawn: &State) -> Rotator {
    Rotator::new(i32::from(pawn.pitch) << 8, i32::from(pawn.yaw) << 8, 0)
}

/// The server's handles.
#[derive(Default)]
pub struct Cast {
    /// With the index that each client logged in under.
    joined: Vec<(usize, ConnectionId)>,
    pub controllers: Vec<ActorRef<Controller>>,
    pawns: Vec<ActorRef<Pawn>>,
    fighters: Vec<ActorRef<Fighter>>,
    trees: Vec<ActorRef<Tree>>,
}

impl Cast {
    /// Notes who has joined, and returns how many have.
    pub fn welcome(&mut self, events: impl IntoIterator<Item = ServerEvent>) -> usize {
        for event in events {
            let ServerEvent::Joined { connection, login, .. } = event else { harness::fail(&format!("{event:?}")) };
            self.joined.push((login.text().and_then(|index| index.parse().ok()).unwrap(), connection));
        }
        self.joined.sort_unstable();
        self.joined.len()
    }

    pub fn spawn(&mut self, world: &mut World, game: &Game) {
        let cull_distance = game.workload.is_culled.then_some(VIEW as f32);
        for &(_, connection) in &self.joined {
            self.controllers.push(world.spawn(Controller::default(), SpawnParams::player(connection)));
        }
        for (index, state) in game.pawns().iter().enumerate() {
            let State { health, ammo, team, name, .. } = state.clone();
            let controller = self.controllers.get(index).copied().unwrap_or_default();
            let params = SpawnParams::at(vector(state.position)).velocity(vector(state.velocity));
            let params = params.rotation(rotation(state)).owner(controller);
            let pawn: ActorRef = if game.workload.is_battle {
                self.fighters.push(world.spawn(Fighter { health, ammo, team, name, ..Fighter::default() }, params));
                self.fighters[index].upcast()
            } else {
                self.pawns.push(world.spawn(Pawn { health, ammo, team, name }, params));
                self.pawns[index].upcast()
            };
            world.update(pawn, |_, cx| cx.set_cull_distance(cull_distance)).unwrap();
            if index < self.controllers.len() {
                world.update(controller, |_, cx| cx.set_view_target(pawn).unwrap()).unwrap();
            }
        }
        for state in game.trees() {
            let tree = world.spawn(Tree { health: state.health }, SpawnParams::at(vector(state.position)));
            world.update(tree, |_, cx| cx.set_cull_distance(cull_distance)).unwrap();
            self.trees.push(tree);
        }
    }

    pub fn write(&self, world: &mut World, game: &Game) {
        move_all(world, &self.pawns, game);
        move_all(world, &self.fighters, game);
        for &actor in &game.wounded {
            let health = game.actors[actor].health;
            let written = match actor.checked_sub(game.workload.pawns) {
                None if game.workload.is_battle => world.update(self.fighters[actor], |pawn, _| pawn.health = health),
                None => world.update(self.pawns[actor], |pawn, _| pawn.health = health),
                Some(tree) => world.update(self.trees[tree], |tree, _| tree.health = health),
            };
            written.unwrap();
        }
        for &actor in &game.fired {
            let fired = world.update(self.fighters[actor], |pawn, cx| {
                pawn.ammo = game.actors[actor].ammo;
                pawn.fire(cx);
            });
            fired.unwrap();
        }
    }
}

fn move_all<T: Actor>(world: &mut World, pawns: &[ActorRef<T>], game: &Game) {
    for (state, &pawn) in game.pawns().iter().zip(pawns) {
        let moved = world.update(pawn, |_, cx| {
            cx.set_location(vector(state.position));
            cx.set_velocity(vector(state.velocity));
            cx.set_rotation(rotation(state));
        });
        moved.unwrap();
    }
}

/// The pawns and trees in a client's world.
pub fn held_in(world: &World) -> Vec<State> {
    let pawn = |handle: ActorRef, health, ammo, team, name: &String| {
        let info = world.info(handle).unwrap();
        let (position, velocity) = (axes(info.location()), axes(info.velocity()).map(|axis| axis as i16));
        let (yaw, pitch) = ((info.rotation().yaw >> 8) as u8, (info.rotation().pitch >> 8) as u8);
        State { position, velocity, yaw, pitch, health, ammo, team, name: name.clone() }
    };
    let pawns = world.iter::<Pawn>().map(|(handle, it)| pawn(handle.upcast(), it.health, it.ammo, it.team, &it.name));
    let fighters =
        world.iter::<Fighter>().map(|(handle, it)| pawn(handle.upcast(), it.health, it.ammo, it.team, &it.name));
    let trees = world.iter::<Tree>().map(|(handle, tree)| State {
        position: axes(world.info(handle).unwrap().location()),
        health: tree.health,
        ..State::default()
    });
    pawns.chain(fighters).chain(trees).collect()
}

pub fn shots_heard_in(world: &World) -> usize {
    world.iter::<Fighter>().map(|(_, fighter)| fighter.shots).sum()
}
