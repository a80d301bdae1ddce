//! Jobs whose cost might grow faster than they do, each at two sizes.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{Classes, Client, ClientConfig, Refused, Server, ServerConfig, World};

use crate::game::DT;
use crate::{Outcome, timed};

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(Actor, Default)]
#[actor(cull_distance = 100.0)]
struct Tree;

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Register {
    #[replicated(notify)]
    trees: Vec<ActorRef<Tree>>,
    #[replicated]
    scores: BTreeMap<u32, u32>,
    #[replicated]
    laps: Vec<u32>,
    #[replicated]
    round: u32,
}

#[actor]
impl Register {
    fn on_rep_trees(&mut self, _: &mut Context<Self>, _: Vec<ActorRef<Tree>>) {}
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Ladder {
    #[replicated(notify(each))]
    scores: Watched<BTreeMap<u32, u32>>,
    #[replicated]
    round: u32,
}

#[actor]
impl Ladder {
    fn on_rep_scores(&mut self, _: &mut Context<Self>, _: ItemChange<u32, u32>) {}
}

#[derive(Actor, Default)]
struct Bird;

struct Rig {
    network: Network,
    server: Server,
    clients: Vec<Client>,
}

impl Rig {
    fn new(clients: usize) -> Result<Self, Box<dyn std::error::Error>> {
        let (classes, (network, transport)) = (
            Classes::new().with::<Player>().with::<Tree>().with::<Register>().with::<Ladder>().with::<Bird>(),
            Network::new(1),
        );
        let connect = |_| Client::new(classes.clone(), ClientConfig::default(), network.connect(Link::perfect()));
        let clients = (0..clients).map(connect).collect::<Result<_, _>>()?;
        let mut rig = Self { network, server: Server::new(classes, ServerConfig::default(), transport)?, clients };
        rig.play(10, |_, _| {});
        Ok(rig)
    }

    fn world(&mut self) -> &mut World {
        self.server.world_mut()
    }

    fn seat_players(&mut self) -> Vec<ActorRef<Player>> {
        let connections: Vec<_> = self.world().connections().collect();
        connections.into_iter().map(|id| self.world().spawn(Player, SpawnParams::player(id))).collect()
    }

    /// The time of so many ticks, on the server and on all clients.
    fn play(&mut self, ticks: u32, mut act: impl FnMut(&mut World, u32)) -> [Duration; 2] {
        let mut times = [Duration::ZERO; 2];
        for tick in 0..ticks {
            self.network.advance(DT);
            act(self.server.world_mut(), tick);
            times[0] += timed(|| self.server.tick(DT)).0;
            times[1] += timed(|| self.clients.iter_mut().for_each(|client| client.tick(DT))).0;
        }
        times
    }
}

type Measured = Result<Duration, Box<dyn std::error::Error>>;

fn list_of_handles(size: u32) -> Measured {
    let mut rig = Rig::new(1)?;
    let trees = (0..size).map(|_| rig.world().spawn(Tree, SpawnParams::default())).collect();
    rig.world().spawn(Register { trees, ..Register::default() }, SpawnParams::default());
    rig.play(60, |_, _| {});
    rig.seat_players();
    let [_, time] = rig.play(150, |_, _| {});
    if rig.clients[0].world().actors::<Tree>().count() == size as usize {
        Ok(time)
    } else {
        Err("trees are missing".into())
    }
}

fn respawns(size: u32) -> Measured {
    let mut rig = Rig::new(32)?;
    let place = |number: u32| SpawnParams::at(Vector::new((number % 200) as f32, (number / 200) as f32, 0.0) * 30.0);
    let trees: Vec<_> = (0..size).map(|number| rig.world().spawn(Tree, place(number))).collect();
    let players = rig.seat_players();
    rig.play(30, |_, _| {});
    let respawn = |world: &mut World, _| {
        for (&player, &tree) in players.iter().zip(trees.iter().step_by(size as usize / 32)) {
            _ = world.update(player, |_, cx| cx.set_view_target(tree));
        }
    };
    Ok(rig.play(1, respawn)[0])
}

/// The time of the tick in which a chain is made, of an idle one, and of one in which it is destroyed from the top down.
fn chain(
    size: u32,
    join: fn(&mut Context<Tree>, ActorRef<Tree>) -> Result<(), Refused>,
) -> Result<[Duration; 3], Box<dyn std::error::Error>> {
    let mut rig = Rig::new(1)?;
    rig.seat_players();
    let links: Vec<_> = (0..size).map(|_| rig.world().spawn(Tree, SpawnParams::default())).collect();
    rig.play(90, |_, _| {});
    let (joining, joined) =
        timed(|| links.windows(2).all(|pair| rig.world().update(pair[1], |_, cx| join(cx, pair[0])) == Ok(Ok(()))));
    let making = joining + rig.play(1, |_, _| {})[0];
    rig.play(90, |_, _| {});
    let idle = rig.play(30, |_, _| {})[0] / 30;
    let ending = timed(|| links.iter().for_each(|&link| _ = rig.world().destroy(link))).0 + rig.play(1, |_, _| {})[0];
    if joined { Ok([making, idle, ending]) } else { Err("a link was refused".into()) }
}

fn flock(size: u32) -> Measured {
    let (mut rig, side) = (Rig::new(0)?, size.isqrt());
    let place = |number: u32| SpawnParams::at(Vector::new((number % side) as f32, (number / side) as f32, 0.0));
    let birds: Vec<_> = (0..size).map(|number| rig.world().spawn(Bird, place(number))).collect();
    let fly = |_: &mut Bird, cx: &mut Context<Bird>| {
        let neighbours = cx.world().within::<Bird>(cx.location(), 2.0).count();
        cx.set_location(cx.location() + Vector::new(0.01 * neighbours as f32, 0.0, 0.0));
    };
    Ok(timed(|| (0..10).for_each(|_| birds.iter().for_each(|&bird| _ = rig.world().update(bird, fly)))).0 / 10)
}

/// The time of a tick on the server and on a client, while an actor with a large collection is changed.
fn large<T: Actor>(actor: T, change: fn(&mut T, u32)) -> Result<[Duration; 2], Box<dyn std::error::Error>> {
    let mut rig = Rig::new(1)?;
    let actor = rig.world().spawn(actor, SpawnParams::default());
    rig.play(300, |_, _| {});
    Ok(rig.play(300, |world, tick| _ = world.update(actor, |actor, _| change(actor, tick + 1))).map(|time| time / 300))
}

fn map(size: u32) -> Register {
    Register { scores: (0..size).map(|key| (key, 0)).collect(), ..Register::default() }
}

fn watched(size: u32) -> Ladder {
    Ladder { scores: map(size).scores.into(), round: 0 }
}

pub fn run() -> Outcome {
    let row = |name: &str, size: u32, measure: fn(u32) -> Measured| -> Outcome {
        println!("| {name} | {size} | {:.2?} | {:.2?} |", measure(size)?, measure(10 * size)?);
        Ok(())
    };
    println!("| | Size | Time | At ten times the size |\n|---|--:|--:|--:|");
    row("A client is sent the actors that a notifying list names", 1000, list_of_handles)?;
    row("32 players respawn in one tick, among so many actors", 5000, respawns)?;
    row("A chain of attachments is made", 1000, |size| Ok(chain(size, |cx, to| cx.attach_to(to))?[0]))?;
    row("It is idle for a tick", 1000, |size| Ok(chain(size, |cx, to| cx.attach_to(to))?[1]))?;
    row("It is destroyed", 1000, |size| Ok(chain(size, |cx, to| cx.attach_to(to))?[2]))?;
    row("A chain of owners is made", 1000, |size| Ok(chain(size, |cx, to| cx.set_owner(to))?[0]))?;
    row("It is idle for a tick", 1000, |size| Ok(chain(size, |cx, to| cx.set_owner(to))?[1]))?;
    row("It is destroyed", 1000, |size| Ok(chain(size, |cx, to| cx.set_owner(to))?[2]))?;
    row("Every actor calls `within`, and moves", 1000, flock)?;
    row("A client has one item of a `Vec` changed", 5000, |size| {
        Ok(large(Register { laps: (0..size).collect(), ..Register::default() }, |it, tick| it.laps[99] = tick)?[1])
    })?;
    row("One entry of a map", 5000, |size| Ok(large(map(size), |it, tick| _ = it.scores.insert(99, tick))?[1]))?;
    row("One of a `Watched` map with `notify(each)`", 5000, |size| {
        Ok(large(watched(size), |it, tick| _ = it.scores.insert(99, tick))?[1])
    })?;
    row("A server has an actor changed, but not its `Watched` map", 5000, |size| {
        Ok(large(watched(size), |it, tick| it.round = tick)?[0])
    })?;
    row("Not its plain map", 5000, |size| Ok(large(map(size), |it, tick| it.round = tick)?[0]))?;
    row("One entry of its map", 5000, |size| Ok(large(watched(size), |it, tick| _ = it.scores.insert(99, tick))?[0]))
}
