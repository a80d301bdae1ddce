//! A struct in a field sends only what has changed.

use std::collections::BTreeMap;

use replicate_runtime::Classes;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};

use crate::support::*;

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Stats {
    #[net(range = 0..=99)]
    level: u8,
    title: String,
    resistances: [u8; 3],
}

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Inventory {
    gold: u32,
    items: Vec<(u16, u16)>,
    keys: BTreeMap<u8, String>,
    stats: Stats,
    last_sale: Option<Result<u32, String>>,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Hero {
    #[replicated(notify)]
    bag: Inventory,
    #[replicated]
    gold: u32,
    #[replicated(if = net_owner)]
    secret: Stats,
    history: Vec<(Inventory, Inventory)>,
}

#[actor]
impl Hero {
    fn on_rep_bag(&mut self, _: &mut Context<Self>, old: Inventory) {
        self.history.push((old, self.bag.clone()));
    }
}

fn scene(link: Link, seed: u64) -> (Sim, ConnectionId, ActorRef<Hero>) {
    let mut sim = Sim::new(Classes::new().with::<Player>().with::<Hero>(), seed);
    let (ann, _) = join(&mut sim, link);
    let bag = Inventory { items: (0..100).map(|n| (n * 600, n)).collect(), ..Inventory::default() };
    let secret = Stats { level: 9, title: "spy".into(), resistances: [1, 2, 3] };
    let hero = sim.server().spawn(Hero { bag, secret, ..Hero::default() }, SpawnParams::default());
    sim.run(secs(2));
    (sim, ann, hero)
}

#[test]
fn a_number_in_a_large_struct_costs_what_a_plain_field_does() {
    let cost = |edit: fn(&mut Hero)| {
        let (mut sim, ann, hero) = scene(Link::perfect(), 1);
        bytes_during(&mut sim, ann, |sim| {
            for _ in 0..100 {
                change(sim, hero, |hero, _| edit(hero));
                sim.step();
            }
        })
    };
    let plain = cost(|hero| hero.gold += 1);
    assert!(cost(|hero| hero.bag.gold += 1) <= plain);
    assert!(cost(|hero| hero.bag.items[50].1 += 1) <= plain + 100 * 8);
}

#[test]
fn a_copy_only_ever_holds_a_value_that_the_server_had_and_is_notified_once_for_it() {
    for seed in 0..6 {
        let (mut sim, ann, hero) = scene(bad_link(), seed);
        let (mut random, mut had) = (Random::new(seed), vec![sim.server().get(hero).unwrap().bag.clone()]);
        for _ in 0..150 {
            change(&mut sim, hero, |Hero { bag, .. }, _| {
                for _ in 0..=random.below(3) {
                    match random.below(7) {
                        0 => bag.gold += 1,
                        1 => bag.items.insert(random.below(50), (7, 7)),
                        2 => _ = bag.items.remove(random.below(50)),
                        3 => _ = bag.keys.insert(random.below(5) as u8, random.text(4)),
                        4 => bag.stats.resistances[random.below(3)] = random.below(9) as u8,
                        5 => bag.last_sale = Some(if random.one_in(2) { Ok(4) } else { Err(random.text(3)) }),
                        _ => (bag.stats.level, bag.stats.title) = (random.below(99) as u8, random.text(6)),
                    }
                }
                had.push(bag.clone());
            });
            sim.step();
        }
        sim.run(secs(3));
        let copy = sim.client(ann).get(hero).unwrap();
        assert_eq!((Some(&copy.bag), &copy.secret), (had.last(), &Stats::default()));
        assert!(copy.history.len() > 20 && copy.history.iter().all(|(old, new)| old != new && had.contains(new)));
        assert!(copy.history.windows(2).all(|pair| pair[0].1 == pair[1].0));
    }
}
