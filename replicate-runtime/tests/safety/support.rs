//! A match between a suspect and an honest player.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ClientConfig, Limits, ProblemKind, ServerConfig, World};

use crate::harness::game::{Given, Pawn, Ran, classes, spawn_player};

pub fn seconds(count: f64) -> Duration {
    Duration::from_secs_f64(count)
}

#[derive(Clone, Copy, Debug)]
pub struct Player {
    pub id: ConnectionId,
    pub pawn: ActorRef<Pawn>,
}

pub struct Match {
    pub sim: Sim,
    pub suspect: Player,
    pub honest: Player,
}

impl Match {
    pub fn new() -> Self {
        Self::with_limits(Limits::default(), Limits::default())
    }

    /// The honest player has the server's limits.
    pub fn with_limits(server: Limits, suspect: Limits) -> Self {
        let mut sim = Sim::builder(classes()).server(ServerConfig::default().limits(server.clone())).build().unwrap();
        let [suspect, honest] = [suspect, server].map(|limits| {
            let id = sim.join_with(Link::perfect(), ClientConfig::default().limits(limits)).unwrap();
            Player { id, pawn: spawn_player(sim.server(), id) }
        });
        sim.run(seconds(0.2));
        Self { sim, suspect, honest }
    }

    pub fn as_suspect(&mut self, act: impl FnOnce(&mut Pawn, &mut Context<Pawn>)) {
        self.sim.client(self.suspect.id).update(self.suspect.pawn, act).unwrap();
    }

    /// Acts on the suspect's pawn.
    pub fn as_server(&mut self, act: impl FnOnce(&mut Pawn, &mut Context<Pawn>)) {
        self.sim.server().update(self.suspect.pawn, act).unwrap();
    }

    pub fn suspects_world(&mut self) -> &mut World {
        self.sim.client(self.suspect.id)
    }

    pub fn suspects_copy(&mut self) -> &Pawn {
        self.sim.client(self.suspect.id).get(self.suspect.pawn).unwrap()
    }

    /// Lets time pass, and gives what the calls that the server has run were given.
    pub fn run(&mut self, time: f64) -> Vec<Given> {
        self.sim.run(seconds(time));
        take_given(self.sim.server())
    }

    pub fn problems(&mut self, kind: ProblemKind) -> u64 {
        self.sim.server().problem_count(kind)
    }

    /// One step, in which the honest player's call must run and a change must reach it. Gives the suspect's calls.
    #[track_caller]
    pub fn honest_step(&mut self) -> Vec<Given> {
        let (Player { id, pawn }, sim) = (self.honest, &mut self.sim);
        let stamp = sim.elapsed().as_millis() as u32;
        sim.client(id).update(pawn, |pawn, cx| pawn.server_count(cx, stamp)).unwrap();
        sim.client_endpoint(id).end_tick();
        sim.server().update(pawn, |pawn, _| pawn.ammo = stamp).unwrap();
        sim.step();
        assert_eq!(sim.client(id).get(pawn).unwrap().ammo, stamp);
        let (own, others): (Vec<_>, Vec<_>) =
            sim.server().take_emitted::<Ran>().into_iter().partition(|ran| ran.0 == pawn);
        assert_eq!(own, [Ran(pawn, Given::Number(stamp))]);
        others.into_iter().map(|ran| ran.1).collect()
    }

    /// Checks that the suspect has been told why its connection ended, and that the other plays on.
    #[track_caller]
    pub fn assert_ended(&mut self, words: &str) {
        let reason = self.sim.client_endpoint(self.suspect.id).disconnect_reason().expect("it is still connected");
        assert_says(reason, words);
        self.honest_step();
        assert!(self.sim.server_endpoint().stats(self.suspect.id).is_none());
    }
}

pub fn take_given(world: &mut World) -> Vec<Given> {
    world.take_emitted::<Ran>().into_iter().map(|ran| ran.1).collect()
}

#[track_caller]
pub fn assert_says(message: impl ToString, words: &str) {
    let message = message.to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

/// Checks that a world has exactly one new problem, which says all of this.
#[track_caller]
pub fn assert_problem(world: &mut World, words: &[&str]) {
    let problems = world.take_problems();
    assert_eq!(problems.len(), 1, "{problems:?}");
    words.iter().for_each(|words| assert_says(&problems[0], words));
}
