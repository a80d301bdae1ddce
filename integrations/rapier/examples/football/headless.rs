//! Plays bots, and measures.

use std::time::{Duration, Instant};

use replicate_rapier::Physics;
use replicate_runtime::sim::Sim;
use replicate_runtime::{ConnectionId, Member, Simulation, Vector, World};

use crate::game::{self, Pitch};
use crate::rules::{Controls, Football};

const REPLAY: usize = 15;

/// Rates are bytes in a second, for the client that got most.
#[derive(Debug, Default)]
pub struct Figures {
    pub goals: [u32; 2],
    pub rate: u64,
    pub busiest_rate: u64,
    pub rollbacks_in_play: u64,
    pub rollbacks_while_held: u64,
    /// For each second of play, with how many bodies were awake.
    pub replays: Vec<(Duration, usize)>,
    pub replay_of_all: Duration,
    pub is_asleep: bool,
    pub sleeping_rate: u64,
    pub disagreeing: usize,
}

fn pitch(world: &World) -> &Pitch {
    world.get(world.first()).expect("the pitch is always relevant")
}

/// The least of a few tries, since the machine has other work.
fn time_replay(members: &[Member<Physics<Football>>]) -> Duration {
    let mut physics = Physics::default();
    let mut replay = || {
        let (mut members, start) = (members.to_vec(), Instant::now());
        (0..REPLAY).for_each(|_| physics.step(&mut members, 1.0 / 60.0));
        start.elapsed()
    };
    replay().min(replay()).min(replay())
}

struct Match {
    sim: Sim,
    clients: Vec<ConnectionId>,
}

impl Match {
    /// Plays a second, and returns the bytes that each client got in it.
    fn second(&mut self, controls: impl Fn(&World) -> Option<Controls>) -> Vec<u64> {
        let before: Vec<_> = self.clients.iter().map(|&id| self.sim.bytes_to(id)).collect();
        for _ in 0..crate::TICK_RATE {
            self.sim.step_with(|_, world, _| controls(world).into_iter().for_each(|held| game::drive(world, held)));
        }
        self.clients.iter().zip(before).map(|(&id, before)| self.sim.bytes_to(id) - before).collect()
    }

    fn rollbacks(&mut self) -> u64 {
        self.clients.iter().map(|&id| pitch(self.sim.client(id)).physics.rollbacks()).sum()
    }
}

pub fn play(sim: Sim, clients: Vec<ConnectionId>, seconds: u64) -> Figures {
    let (mut game, mut figures) = (Match { sim, clients }, Figures::default());
    let most = |bytes: &[u64]| bytes.iter().copied().max().unwrap_or(0);
    game.second(|_| None);
    let mut woken = pitch(game.sim.server()).physics.members().to_vec();
    woken.iter_mut().for_each(|member| member.body.push(Vector::ZERO, Vector::ZERO));
    figures.replay_of_all = time_replay(&woken);

    let mut totals = vec![0; game.clients.len()];
    for _ in 0..seconds {
        let bytes = game.second(game::bot);
        totals.iter_mut().zip(&bytes).for_each(|(total, bytes)| *total += bytes);
        figures.busiest_rate = figures.busiest_rate.max(most(&bytes));
        let members = pitch(game.sim.server()).physics.members();
        figures.replays.push((time_replay(members), members.iter().filter(|member| !member.body.is_asleep()).count()));
    }
    (figures.rate, figures.rollbacks_in_play) = (most(&totals) / seconds, game.rollbacks());

    // The last changes take a moment to reach everyone.
    (0..2).for_each(|_| _ = game.second(|_| None));
    let before = game.rollbacks();
    (0..seconds.min(10)).for_each(|_| _ = game.second(|_| None));
    figures.rollbacks_while_held = game.rollbacks() - before;

    for _ in 0..60 {
        game.second(|_| Some(Controls::default()));
        figures.is_asleep = pitch(game.sim.server()).physics.members().iter().all(|member| member.body.is_asleep());
        if figures.is_asleep {
            break;
        }
    }
    game.second(|_| None);
    figures.sleeping_rate = most(&game.second(|_| None));

    let server = pitch(game.sim.server());
    let (members, goals) = (server.physics.members().to_vec(), server.goals);
    let agrees = |client: &Pitch| client.goals == goals && client.physics.members() == members;
    figures.disagreeing = game.clients.iter().filter(|&&id| !agrees(pitch(game.sim.client(id)))).count();
    Figures { goals, ..figures }
}

impl Figures {
    pub fn print(mut self) {
        self.replays.sort();
        let [(median, usually), (slowest, awake)] =
            [self.replays.len() / 2, self.replays.len() - 1].map(|place| self.replays[place]);
        println!("score: {} to {}", self.goals[0], self.goals[1]);
        println!("bytes a second for a client: {}, and {} in its busiest second", self.rate, self.busiest_rate);
        println!(
            "rollbacks, of all clients: {} in play, and {} while inputs were held",
            self.rollbacks_in_play, self.rollbacks_while_held
        );
        println!(
            "a replay of {REPLAY} steps: {median:.2?} with {usually} bodies awake, and at worst {slowest:.2?} with {awake}"
        );
        println!("the same with every body woken in its stack: {:.2?}", self.replay_of_all);
        let state = if self.is_asleep { "once all sleep" } else { "at the end, with some still awake" };
        println!("bytes a second {state}: {}, for the tick's number and acknowledgements", self.sleeping_rate);
        println!("clients that disagree with the server: {}", self.disagreeing);
    }
}
