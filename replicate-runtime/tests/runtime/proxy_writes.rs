//! What a client writes to a proxy does not outlast the server's word unnoticed.

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ProblemKind, World};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Loot(HashMap<String, u8>);

#[derive(Actor, Default)]
struct Orc {
    #[replicated]
    health: i32,
    #[replicated]
    scars: Vec<u8>,
    #[replicated]
    teeth: Watched<Vec<u8>>,
    #[replicated]
    loot: Loot,
    #[replicated]
    facing: Quat,
    #[replicated(if = !net_owner)]
    aim: u8,
    is_bleeding: bool,
}

#[actor]
impl Orc {
    #[event(simulated)]
    fn tick(&mut self, _: &mut Context<Self>, _dt: f32) {
        self.health -= i32::from(self.is_bleeding);
    }

    #[rpc(server, reliable)]
    fn server_drink(&mut self, _: &mut Context<Self>) {
        self.health += 5;
    }

    fn wound(&mut self, cx: &mut Context<Self>) {
        self.health -= 30;
        self.scars.push(1);
        cx.set_location(x(50.0));
        cx.set_hidden(true);
    }
}

#[derive(Actor, Default)]
struct Bomb;

const WOUNDED: [&str; 4] = ["health", "movement", "scars", "status"];

fn each_link(is_owned: bool, test: impl Fn(&mut Sim, ConnectionId, ActorRef<Orc>)) {
    for link in [Link::perfect(), Link::perfect().latency(ms(50)).jitter(ms(20)).loss(0.05)] {
        let mut sim = Sim::new(Classes::new().with::<Player>().with::<Orc>().with::<Bomb>(), 1);
        let (client, player) = join(&mut sim, link);
        let loot = Loot((0..20).map(|count| (count.to_string(), count)).collect());
        let orc = Orc {
            health: 100,
            teeth: vec![1, 2].into(),
            loot,
            facing: Rotator::new(900, 7000, 31_000).into(),
            ..Orc::default()
        };
        let owner = if is_owned { player } else { ActorRef::NONE };
        let orc = sim.server().spawn(orc, SpawnParams::at(Vector::new(1.3, 2.7, 0.1)).owner(owner));
        sim.run(secs(3));
        assert_eq!(reported(sim.client(client)), NOTHING);
        test(&mut sim, client, orc);
    }
}

fn reported(world: &mut World) -> Vec<&'static str> {
    let problems = world.take_problems();
    assert!(problems.iter().all(|problem| problem.kind == ProblemKind::ProxyWrite), "{problems:?}");
    let mut members = Vec::from_iter(problems.iter().map(|problem| problem.member));
    members.sort_unstable();
    members
}

#[test]
fn what_a_clients_own_actor_does_to_anothers_proxy_is_undone_at_once() {
    for defers in [false, true] {
        each_link(false, |sim, client, orc| {
            let world = sim.client(client);
            let (bomb, place) = (world.spawn(Bomb, SpawnParams::default()), world.info(orc).unwrap().location());
            let explode = |_: &mut Bomb, cx: &mut Context<Bomb>| match defers {
                true => cx.defer(orc, Orc::wound),
                false => cx.update(orc, Orc::wound).unwrap(),
            };
            world.update(bomb, explode).unwrap();
            let (copy, info) = (world.get(orc).unwrap(), world.info(orc).unwrap());
            assert_eq!((copy.health, copy.scars.len(), info.location(), info.is_hidden()), (100, 0, place, false));
            assert_eq!(reported(world), WOUNDED);
            sim.run(secs(2));
            assert_eq!(reported(sim.client(client)), NOTHING);
        });
    }
}

#[test]
fn any_other_write_that_the_server_does_not_follow_is_reported_once() {
    for is_owned in [false, true] {
        each_link(is_owned, |sim, client, orc| {
            sim.client(client).update(orc, Orc::wound).unwrap();
            sim.run(ms(1100));
            assert_eq!(reported(sim.client(client)), WOUNDED);
            sim.run(secs(3));
            assert_eq!((sim.client(client).get(orc).unwrap().health, reported(sim.client(client))), (70, vec![]));
        });
    }
}

#[test]
fn a_watched_collection_is_reported_only_if_it_differs() {
    for (kept, expected) in [(2, &[][..]), (1, &["teeth"]), (0, &["teeth"])] {
        each_link(false, |sim, client, orc| {
            sim.client(client).update(orc, |orc, _| orc.teeth.truncate(kept)).unwrap();
            sim.run(secs(2));
            assert_eq!(reported(sim.client(client)), expected);
        });
    }
}

#[test]
fn a_write_by_simulated_code_is_reported_too() {
    each_link(false, |sim, client, orc| {
        sim.client(client).update(orc, |orc, _| orc.is_bleeding = true).unwrap();
        sim.run(secs(3));
        assert_eq!(reported(sim.client(client)), ["health"]);
    });
}

#[test]
fn running_ahead_of_the_server_or_writing_what_it_leaves_to_the_owner_is_no_problem() {
    each_link(true, |sim, client, orc| {
        let drink = |orc: &mut Orc, cx: &mut Context<Orc>| {
            (orc.health, orc.aim) = (orc.health + 5, 9);
            orc.server_drink(cx);
        };
        for _ in 0..8 {
            sim.client(client).update(orc, drink).unwrap();
            sim.run(ms(470));
        }
        sim.run(secs(2));
        assert_eq!((sim.client(client).get(orc).unwrap().health, reported(sim.client(client))), (140, vec![]));
    });
}

thread_local!(static IS_CURSED: Cell<bool> = const { Cell::new(false) });

/// A check of a written copy makes a default one to compare with.
#[derive(Actor)]
struct Idol(#[replicated] u8);

impl Default for Idol {
    fn default() -> Self {
        assert!(!IS_CURSED.take(), "cursed");
        Self(0)
    }
}

#[test]
fn a_panic_in_one_proxys_check_leaves_the_others_to_be_reported() {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Orc>().with::<Idol>(), 1);
    let (client, _) = join(&mut sim, Link::perfect());
    let idol = sim.server().spawn(Idol(0), SpawnParams::default());
    let orc = sim.server().spawn(Orc::default(), SpawnParams::default());
    sim.run(secs(1));
    let world = sim.client(client);
    world.update(idol, |idol, _| idol.0 = 1).unwrap();
    IS_CURSED.set(true);
    assert!(catch_unwind(AssertUnwindSafe(|| (0..10).for_each(|_| world.tick(ms(100))))).is_err());
    world.update(orc, |orc, _| orc.health = 1).unwrap();
    sim.run(secs(2));
    assert_eq!(reported(sim.client(client)), ["health"]);
}
