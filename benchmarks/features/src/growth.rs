//! Jobs whose cost might grow faster than they do, each at two sizes.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{Classes, Client, ClientConfig, Server, ServerConfig, World};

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
    round: u32,
}

#[actor]
impl Register {
    fn on_rep_trees(&mut self, _: &mut Context<Self>, _: Vec<ActorRef<Tree>>) {}
}

struct Rig {
    network: Network,
    server: Server,
    clients: Vec<Client>,
}

impl Rig {
    fn new(clients: usize) -> Result<Self, Box<dyn std::error::Error>> {
        let (classes, (network, transport)) =
            (Classes::new().with::<Player>().with::<Tree>().with::<Register>(), Network::new(1));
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

fn chain(size: u32) -> Measured {
    let mut rig = Rig::new(1)?;
    rig.seat_players();
    let mut last = rig.world().spawn(Tree, SpawnParams::default());
    for _ in 1..size {
        let link = rig.world().spawn(Tree, SpawnParams::default());
        rig.world().update(link, |_, cx| cx.attach_to(last))??;
        last = link;
    }
    rig.play(90, |_, _| {});
    Ok(rig.play(30, |_, _| {})[0] / 30)
}

/// The time of a tick on one side, while the actor with a large map is changed.
fn large_map(size: u32, side: usize, change: fn(&mut Register, u32)) -> Measured {
    let mut rig = Rig::new(1)?;
    let register = Register { scores: (0..size).map(|key| (key, 0)).collect(), ..Register::default() };
    let register = rig.world().spawn(register, SpawnParams::default());
    rig.play(300, |_, _| {});
    Ok(rig.play(30, |world, tick| _ = world.update(register, |register, _| change(register, tick)))[side] / 30)
}

pub fn run() -> Outcome {
    let row = |name: &str, size: u32, measure: fn(u32) -> Measured| -> Outcome {
        println!("| {name} | {size} | {:.2?} | {:.2?} |", measure(size)?, measure(10 * size)?);
        Ok(())
    };
    println!("| | Size | Time | At ten times the size |\n|---|--:|--:|--:|");
    row("a client is sent the actors that a notifying list names", 1000, list_of_handles)?;
    row("32 players respawn in one tick, among so many actors", 5000, respawns)?;
    row("a server's tick with an idle chain of attachments", 100, chain)?;
    row("a server's tick with an unchanged map in a changed actor", 5000, |size| {
        large_map(size, 0, |it, tick| it.round = tick)
    })?;
    row("a client's tick with one changed entry of a map", 5000, |size| {
        large_map(size, 1, |it, tick| _ = it.scores.insert(0, tick))
    })
}
