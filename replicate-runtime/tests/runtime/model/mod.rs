//! Random scripts over random bad links, with every client checked against a model of the rules after every tick.
//!
//! `MODEL_SEEDS=100..5000` runs other seeds.

mod game;
mod rules;
mod script;

use game::{Fixture, Ran, Thing};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Sim;
use replicate_runtime::{Placed, ServerConfig};
use rules::{Model, Sort};

use crate::support::{Random, ms, secs, x};

struct Run {
    sim: Sim,
    model: Model,
    random: Random,
    fixtures: [Placed<Fixture>; 2],
    numbers: u32,
    copies_compared: usize,
}

impl Run {
    fn new(seed: u64) -> Self {
        let (mut random, (map, fixtures)) = (Random::new(seed), game::map());
        let timeout = random.pick(&[ms(0), ms(400)]).unwrap();
        let budget = random.pick(&[8_000, 100_000, 100_000]).unwrap();
        let config = ServerConfig::default().relevancy_timeout(timeout).bytes_per_second(budget);
        let sim = Sim::builder(game::classes()).seed(seed).server(config).map(map).build().unwrap();
        let mut run = Self { sim, model: Model::default(), random, fixtures, numbers: 0, copies_compared: 0 };
        run.add_fixtures();
        run
    }

    fn entitle_all(&mut self) {
        self.model.living().into_iter().for_each(|handle| self.model.entitle(handle));
    }

    fn step(&mut self) {
        self.entitle_all();
        self.sim.step();
        for ran in self.sim.server().take_emitted::<Ran>() {
            if let Ran::OnServer(caller, number) = ran {
                let last = &mut self.model.clients.get_mut(&caller).unwrap().last_on_server;
                assert!(
                    std::mem::replace(last, number) < number,
                    "call {number} ran on the server twice or out of order"
                );
            }
        }
        for connection in self.model.clients.keys().copied().collect::<Vec<_>>() {
            self.check_calls(connection);
            self.check_copies(connection);
        }
    }

    fn check_calls(&mut self, connection: ConnectionId) {
        let client = self.model.clients.get_mut(&connection).unwrap();
        for ran in self.sim.client(connection).take_emitted::<Ran>() {
            let (last, number) = match ran {
                Ran::OnOwner(number) => {
                    assert_eq!(
                        client.calls_owed.pop_first(),
                        Some(number),
                        "a call to the owner was lost or misdirected"
                    );
                    (&mut client.last_reliable, number)
                }
                Ran::Everywhere(number) => (&mut client.last_reliable, number),
                Ran::Sequenced(handle, number) => (client.newest_sequenced.entry(handle).or_default(), number),
                Ran::OnServer(..) => panic!("a server call ran on a client"),
            };
            assert!(std::mem::replace(last, number) < number, "{ran:?} ran twice or out of order");
        }
    }

    /// What must hold at every moment.
    fn check_copies(&mut self, connection: ConnectionId) {
        let (world, client) = (self.sim.client(connection), self.model.clients.get_mut(&connection).unwrap());
        for handle in world.actors::<Thing>() {
            let (copy, thing) = (world.get(handle).unwrap(), &self.model.things[&handle]);
            assert!(
                client.entitled.contains(&handle) || thing.sort == Sort::Placed && copy.edition == 0,
                "{handle:?} leaked"
            );
            assert_eq!(copy.public(), thing.editions[copy.edition as usize], "{handle:?} is in a state that never was");
            assert!(client.newest_edition.insert(handle, copy.edition) <= Some(copy.edition), "{handle:?} went back");
            assert!(client.owner_values.contains(&copy.for_owner), "an owner-only value of {handle:?} leaked");
            assert!(thing.ever_revealed.contains(&copy.revealed), "a withheld value of {handle:?} leaked");
            if world.info(handle).unwrap().has_authority() {
                assert_eq!(Some(copy.edition), thing.torn_at, "{handle:?} was torn off in the wrong state");
            }
        }
    }

    /// The first way in which a client differs from what it should hold once all is quiet.
    fn difference(&mut self, connection: ConnectionId) -> Option<String> {
        let world = self.sim.client(connection);
        for (&handle, thing) in &self.model.things {
            let (is_relevant, info) = (self.model.is_relevant(handle, connection), world.info(handle).ok());
            let is_owner = is_relevant && self.model.connection_of(handle) == Some(connection);
            let may_stay = thing.sort == Sort::Temporary || thing.sort == Sort::Placed && !thing.is_gone;
            let fault = match (info, world.get(handle)) {
                (None, _) if is_relevant => "is missing",
                (Some(info), _) if !is_relevant && !may_stay && !info.has_authority() => "is a ghost",
                (Some(info), Ok(copy)) if is_relevant && thing.sort != Sort::Temporary => match () {
                    () if copy.edition as usize + 1 != thing.editions.len() => "is out of date",
                    () if info.location() != x(thing.at) || info.is_hidden() != thing.is_hidden => "is misplaced",
                    () if info.connection().is_some() != is_owner => "has the wrong owner",
                    () if is_owner && copy.for_owner != thing.for_owner => "lacks its owner-only value",
                    () if thing.is_revealed && copy.revealed != thing.revealed => "lacks its revealed value",
                    () => {
                        self.copies_compared += 1;
                        continue;
                    }
                },
                _ => continue,
            };
            let why = self.sim.server_endpoint().explain(handle, connection).map(|why| why.to_string());
            return Some(format!("{handle:?} {fault} on {connection}: {why:?}"));
        }
        self.model.clients[&connection]
            .calls_owed
            .first()
            .map(|number| format!("call {number} never reached {connection}"))
    }

    fn settle(&mut self) {
        let deadline = self.sim.elapsed() + secs(90);
        for connection in self.model.clients.keys().copied().collect::<Vec<_>>() {
            while let Some(difference) = self.difference(connection) {
                let reason = self.sim.client_endpoint(connection).disconnect_reason().cloned();
                assert!(self.sim.elapsed() < deadline && reason.is_none(), "{difference} ({reason:?})");
                self.step();
            }
        }
    }

    fn play(&mut self) {
        self.join();
        for _ in 0..4 {
            for _ in 0..120 {
                (0..self.random.below(6)).for_each(|_| self.act());
                self.step();
                if self.random.one_in(80) && self.model.clients.len() < 4 {
                    self.join();
                } else if self.random.one_in(250) {
                    self.leave();
                }
            }
            self.settle();
        }
    }
}

#[test]
fn clients_follow_the_rules_through_random_scripts_on_bad_links() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(0..40, |range| {
        let (first, end) = range.split_once("..").expect("a range such as 100..5000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut copies_compared = 0;
    for seed in seeds {
        let mut run = Run::new(seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run.play()));
        assert!(outcome.is_ok(), "seed {seed} failed after {:?}", run.sim.elapsed());
        copies_compared += run.copies_compared;
    }
    assert!(copies_compared > 0);
}
