//! `notify(each)`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig, World};

use crate::support::*;

/// Collections, and what their notifies alone say that they hold.
#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Chest {
    #[replicated(notify(each), notify_host)]
    list: Vec<u8>,
    #[replicated(notify(each = map_changed), notify_host)]
    map: HashMap<String, u8>,
    #[replicated(notify(each), notify_host)]
    set: BTreeSet<u8>,
    #[replicated(notify(each))]
    guards: Vec<ActorRef<Guard>>,
    told: (Vec<u8>, BTreeMap<String, u8>, BTreeSet<u8>),
}

#[derive(Actor, Default)]
#[actor(cull_distance = 10.0)]
struct Guard;

#[actor]
impl Chest {
    fn on_rep_list(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, u8>) {
        match change {
            ItemChange::Added { key, new } => self.told.0.insert(key, new),
            ItemChange::Changed { key, old, new } => assert_eq!(std::mem::replace(&mut self.told.0[key], new), old),
            ItemChange::Removed { key, old } => assert_eq!(self.told.0.remove(key), old),
        }
        cx.emit(change);
    }

    fn map_changed(&mut self, cx: &mut Context<Self>, change: ItemChange<String, u8>) {
        match change.clone() {
            ItemChange::Added { key, new } => assert_eq!(self.told.1.insert(key, new), None),
            ItemChange::Changed { key, old, new } => assert_eq!(self.told.1.insert(key, new), Some(old)),
            ItemChange::Removed { key, old } => assert_eq!(self.told.1.remove(&key), Some(old)),
        }
        cx.emit(change);
    }

    fn on_rep_set(&mut self, _: &mut Context<Self>, change: ItemChange<u8>) {
        assert!(match change {
            ItemChange::Added { key, .. } => self.told.2.insert(key),
            ItemChange::Changed { .. } => false,
            ItemChange::Removed { key, .. } => self.told.2.remove(&key),
        });
    }

    fn on_rep_guards(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, ActorRef<Guard>>) {
        if let ItemChange::Added { key, new } | ItemChange::Changed { key, new, .. } = change {
            note(cx, format!("guard {key} is here: {}", cx.contains(new)));
        }
    }
}

impl Chest {
    fn contents(&self) -> (Vec<u8>, BTreeMap<String, u8>, BTreeSet<u8>) {
        (self.list.clone(), self.map.clone().into_iter().collect(), self.set.clone())
    }

    fn shuffle(&mut self, random: &mut Random) {
        let (number, place) = (random.below(12) as u8, random.below(self.list.len() + 1));
        match random.below(9) {
            0 | 1 => self.list.insert(place, number),
            2 if place < self.list.len() => _ = self.list.remove(place),
            3 if place < self.list.len() => self.list[place] = number,
            4 | 5 => _ = self.map.insert(random.below(8).to_string(), number),
            6 => _ = self.map.remove(&random.below(8).to_string()),
            7 => _ = self.set.insert(number) || self.set.remove(&number),
            _ => self.list.reverse(),
        }
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Chest>().with::<Guard>()
}

fn full_chest() -> Chest {
    Chest { list: vec![1, 2, 3], map: [("a".into(), 1), ("b".into(), 2)].into(), ..Chest::default() }
}

#[test]
fn only_the_items_that_differ_are_told() {
    let mut sim = Sim::new(classes(), 1);
    let (ann, _) = join(&mut sim, Link::perfect());
    let chest = sim.server().spawn(full_chest(), SpawnParams::default());
    let mut after = |edit: fn(&mut Chest)| {
        change(&mut sim, chest, |chest, _| edit(chest));
        sim.step();
        let world = sim.client(ann);
        (world.take_emitted::<ItemChange<usize, u8>>(), world.take_emitted::<ItemChange<String, u8>>())
    };
    let (list, map) = after(|_| {});
    assert_eq!(
        (list, map.len()),
        ([1, 2, 3].map(|new| ItemChange::Added { key: usize::from(new) - 1, new }).into(), 2)
    );
    assert_eq!(after(|chest| _ = chest.list.remove(0)).0, [ItemChange::Removed { key: 0, old: 1 }]);
    assert_eq!(after(|chest| chest.list.insert(1, 9)).0, [ItemChange::Added { key: 1, new: 9 }]);
    assert_eq!(after(|chest| chest.list[2] = 4).0, [ItemChange::Changed { key: 2, old: 3, new: 4 }]);
    assert_eq!(
        after(|chest| _ = chest.map.insert("b".into(), 5)).1,
        [ItemChange::Changed { key: "b".into(), old: 2, new: 5 }]
    );
    assert_eq!(after(|chest| _ = chest.map.remove("a")).1, [ItemChange::Removed { key: "a".into(), old: 1 }]);
}

#[test]
fn the_changes_add_up_to_the_servers_collection_on_a_host_and_on_a_client_that_edits_its_own() {
    for seed in 0..8 {
        let mut sim = Sim::builder(classes()).seed(seed).server(ServerConfig::default().listen()).build().unwrap();
        let ((ann, _), mut random) = (join(&mut sim, bad_link()), Random::new(seed));
        let chest = sim.server().spawn(full_chest(), SpawnParams::default());
        for _ in 0..200 {
            change(&mut sim, chest, |chest, _| (0..random.below(4)).for_each(|_| chest.shuffle(&mut random)));
            if random.one_in(5) {
                _ = sim.client(ann).update(chest, |chest, _| chest.shuffle(&mut random));
            }
            sim.step();
            let hosts = sim.server().get(chest).unwrap();
            assert_eq!(hosts.told, hosts.contents());
        }
        change(&mut sim, chest, |chest, _| {
            chest.list.push(99);
            chest.map.insert("last".into(), 1);
            chest.set.insert(99);
        });
        sim.run(secs(3));
        let (expected, copy) = (sim.server().get(chest).unwrap().contents(), sim.client(ann).get(chest).unwrap());
        assert_eq!((&copy.told, &copy.contents()), (&expected, &expected));
    }
}

#[test]
fn a_world_without_a_network_is_told_too() {
    let mut world = World::new(classes()).unwrap();
    let chest = world.spawn(full_chest(), SpawnParams::default());
    world.tick(ms(10));
    assert_eq!(world.get(chest).unwrap().told, full_chest().contents());
}

#[test]
fn an_item_is_told_again_when_the_actor_that_it_names_arrives() {
    let mut sim = Sim::new(classes(), 1);
    let (ann, _) = join(&mut sim, Link::perfect());
    let guards = [0.0, 500.0].map(|at| sim.server().spawn(Guard, SpawnParams::at(x(at))));
    sim.step();
    sim.server().spawn(Chest { guards: guards.into(), ..Chest::default() }, SpawnParams::default());
    sim.step();
    assert_eq!(notes(sim.client(ann)), ["guard 0 is here: true", "guard 1 is here: false"]);
    change(&mut sim, guards[1], |_, cx| cx.set_location(Vector::ZERO));
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), ["guard 1 is here: true"]);
}
