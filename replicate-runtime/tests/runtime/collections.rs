//! A large collection costs what changes in it, and still always ends as the server's.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig};
use serde::{Deserialize, Serialize};

use crate::support::*;

thread_local! {
    /// How often an item has been encoded, decoded or compared.
    static HANDLED: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Counted(u32);

fn counted<T>(value: T) -> T {
    HANDLED.set(HANDLED.get() + 1);
    value
}

impl From<u32> for Counted {
    fn from(number: u32) -> Self {
        counted(Self(number))
    }
}

impl From<Counted> for u32 {
    fn from(item: Counted) -> Self {
        counted(item.0)
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        counted(self.0 == other.0)
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Plain {
    #[replicated]
    list: Vec<Counted>,
    #[replicated]
    map: BTreeMap<u32, Counted>,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Ladder {
    #[replicated(notify(each))]
    scores: Watched<BTreeMap<u32, Counted>>,
    #[replicated]
    round: u32,
    heard: usize,
}

#[actor]
impl Ladder {
    fn on_rep_scores(&mut self, _: &mut Context<Self>, _: ItemChange<u32, Counted>) {
        self.heard += 1;
    }
}

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Bag {
    gold: u32,
    items: Watched<Vec<u16>>,
}

/// Has no code that runs on a client.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[actor(always_relevant)]
struct Store {
    #[replicated]
    list: Vec<String>,
    #[replicated]
    queue: VecDeque<u8>,
    #[replicated]
    set: BTreeSet<u8>,
    #[replicated]
    map: HashMap<u8, String>,
    #[replicated]
    bag: Bag,
    #[replicated]
    spare: Watched<Vec<u16>>,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Shelf {
    #[replicated(notify(each))]
    list: Watched<Vec<u16>>,
    rebuilt: Vec<u16>,
}

#[actor]
impl Shelf {
    fn on_rep_list(&mut self, _: &mut Context<Self>, change: ItemChange<usize, u16>) {
        match change {
            ItemChange::Added { key, new } => self.rebuilt.insert(key, new),
            ItemChange::Changed { key, old, new } => assert_eq!(std::mem::replace(&mut self.rebuilt[key], new), old),
            ItemChange::Removed { key, old } => assert_eq!(self.rebuilt.remove(key), old),
        }
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Clamped {
    #[replicated(range = 0..=10)]
    set: BTreeSet<u8>,
}

fn classes() -> Classes {
    Classes::new().with::<Plain>().with::<Ladder>().with::<Store>().with::<Shelf>().with::<Clamped>()
}

/// Ticks the server, and counts what is handled in the client's tick that follows.
fn handled_by_client(sim: &mut Sim, client: ConnectionId) -> usize {
    let dt = sim.dt();
    sim.server_endpoint().tick(dt);
    HANDLED.set(0);
    sim.client_endpoint(client).tick(dt);
    HANDLED.get()
}

#[test]
fn a_client_decodes_only_the_items_that_have_changed() {
    let mut sim = sim_with(classes(), ServerConfig::default());
    let ann = sim.join(Link::perfect());
    let map = || (0..1000).map(|key| (2 * key, Counted(key)));
    let plain = Plain { list: (0..1000).map(Counted).collect(), map: map().collect() };
    let plain = sim.server().spawn(plain, SpawnParams::default());
    let ladder = sim.server().spawn(Ladder { scores: map().collect(), ..Ladder::default() }, SpawnParams::default());
    sim.run(secs(2));
    for step in 0..9 {
        let edit = |map: &mut BTreeMap<u32, Counted>| match step % 3 {
            0 => map.insert(500, Counted(step)),
            1 => map.insert(301 + 2 * step, Counted(step)),
            _ => map.remove(&(2 * step)),
        };
        change(&mut sim, plain, |plain, _| (edit(&mut plain.map), plain.list.insert(400, Counted(step))));
        change(&mut sim, ladder, |ladder, _| edit(&mut ladder.scores));
        assert!((3..20).contains(&handled_by_client(&mut sim, ann)), "{} at step {step}", HANDLED.get());
    }
    let Plain { list, map } = sim.server().get(plain).unwrap();
    let (list, map, world) = (list.clone(), map.clone(), sim.client(ann));
    assert!(world.get(plain).is_ok_and(|copy| copy.list == list && copy.map == map));
    assert!(world.get(ladder).is_ok_and(|copy| *copy.scores == map && copy.heard == 1009));
}

#[test]
fn a_server_leaves_a_watched_map_alone_until_it_is_borrowed_mutably() {
    let mut sim = sim_with(classes(), ServerConfig::default());
    let ann = sim.join(Link::perfect());
    let scores = (0..1000).map(|key| (key, Counted(key))).collect();
    let ladder = sim.server().spawn(Ladder { scores, ..Ladder::default() }, SpawnParams::default());
    sim.run(secs(2));
    HANDLED.set(0);
    change(&mut sim, ladder, |ladder, _| ladder.round = ladder.scores.len() as u32);
    sim.step();
    assert_eq!((HANDLED.get(), sim.client(ann).get(ladder).unwrap().round), (0, 1000));
    change(&mut sim, ladder, |ladder, _| ladder.scores.clear());
    sim.step();
    assert!(sim.client(ann).get(ladder).unwrap().scores.is_empty());
}

fn edit_list<T>(list: &mut Vec<T>, random: &mut Random, item: impl Fn(&mut Random) -> T) {
    for _ in 0..random.below(4) {
        let place = random.below(list.len() + 1);
        match random.below(40) {
            0 => list.reverse(),
            1 => list.truncate(place),
            // Always in one place, until the keys there run out.
            2..8 => list.insert(list.len().min(1), item(random)),
            8..20 if place < list.len() => list[place] = item(random),
            20..28 if place < list.len() => drop(list.remove(place)),
            _ => list.insert(place, item(random)),
        }
    }
}

fn edit_store(store: &mut Store, random: &mut Random) {
    let text = |random: &mut Random| "ab".repeat(random.below(4));
    let (key, other) = (random.below(30) as u8, random.below(30) as u8);
    edit_list(&mut store.list, random, text);
    store.queue.push_back(key);
    store.queue.drain(..store.queue.len().saturating_sub(10));
    (_, _) = (store.set.insert(key), store.set.remove(&other));
    (_, _) = (store.map.insert(key, text(random)), store.map.remove(&other));
    match random.below(8) {
        0 => std::mem::swap(&mut store.bag.items, &mut store.spare),
        1..4 => edit_list(&mut store.bag.items, random, |random| random.below(5) as u16),
        _ => store.bag.gold += 1,
    }
}

#[test]
fn collections_end_as_the_servers_through_random_edits_whatever_the_client_does_to_its_own() {
    for (seed, link) in [(1, Link::perfect()), (2, bad_link()), (3, Link::perfect().loss(0.1).latency(ms(50)))] {
        let (mut sim, mut random) = (Sim::new(classes(), seed), Random::new(seed));
        let (honest, meddler) = (sim.join(link), sim.join(link));
        let (store, shelf) = (Store::default(), Shelf::default());
        let (store, shelf) =
            (sim.server().spawn(store, SpawnParams::default()), sim.server().spawn(shelf, SpawnParams::default()));
        let mut states = vec![Store::default()];
        for _ in 0..600 {
            states.push(change(&mut sim, store, |store, _| {
                edit_store(store, &mut random);
                store.clone()
            }));
            change(&mut sim, shelf, |shelf, _| {
                edit_list(&mut shelf.list, &mut random, |random| random.below(5) as u16)
            });
            if random.one_in(10) {
                _ = sim.client(meddler).update(store, |store, _| edit_store(store, &mut random));
                _ = sim.client(meddler).update(shelf, |shelf, _| shelf.list.reverse());
            }
            sim.step();
            assert!(
                sim.client(honest).get(store).ok().is_none_or(|copy| states.iter().rev().any(|state| state == copy))
            );
            assert!(sim.client(honest).get(shelf).ok().is_none_or(|copy| *copy.list == copy.rebuilt));
        }
        // Any change to a collection puts all of it right.
        let last = change(&mut sim, store, |store, _| {
            store.list.push("end".into());
            store.queue.push_back(99);
            store.set.insert(99);
            store.map.insert(99, "end".into());
            store.bag.items.push(99);
            store.spare.push(99);
            store.bag.gold += 1000;
            store.clone()
        });
        let list = change(&mut sim, shelf, |shelf, _| (shelf.list.push(99), shelf.list.to_vec()).1);
        sim.run(secs(3));
        for client in [honest, meddler] {
            assert_eq!(sim.client(client).get(store).unwrap(), &last);
            assert!(sim.client(client).get(shelf).is_ok_and(|copy| *copy.list == list && copy.rebuilt == list));
        }
    }
}

#[test]
fn an_item_that_two_were_clamped_to_stays_while_either_does() {
    let mut sim = Sim::new(classes(), 1);
    let ann = sim.join(Link::perfect());
    let clamped = sim.server().spawn(Clamped { set: [1, 20, 30].into() }, SpawnParams::default());
    sim.run(secs(1));
    change(&mut sim, clamped, |it, _| (it.set.remove(&30), it.set.insert(2)));
    sim.step();
    assert_eq!(sim.client(ann).get(clamped).unwrap().set, [1, 2, 10].into());
}

#[test]
fn a_watched_collection_can_be_part_of_a_serde_value() {
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
    struct Diary {
        days: Watched<Vec<u8>>,
    }

    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct Desk {
        #[replicated]
        diary: Diary,
    }

    let mut sim = Sim::new(Classes::new().with::<Desk>(), 1);
    let (ann, desk) = (sim.join(Link::perfect()), sim.server().spawn(Desk::default(), SpawnParams::default()));
    for day in 1..=2 {
        change(&mut sim, desk, |desk, _| desk.diary.days.push(day));
        sim.run(secs(1));
    }
    assert_eq!(*sim.client(ann).get(desk).unwrap().diary.days, [1, 2]);
}
