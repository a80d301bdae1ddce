//! Work that must follow what is done, and not the size of the world. It is counted, never timed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Geometry, ServerConfig, Sight, World};

use crate::support::{Random, change};

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(Actor, Default)]
#[actor(cull_distance = 10.5)]
struct Tree;

#[derive(Actor, Default)]
#[actor(always_relevant, net_priority = 10.0)]
struct Register {
    #[replicated(notify)]
    whole: Vec<ActorRef<Tree>>,
    #[replicated(notify(each))]
    each: Vec<ActorRef<Tree>>,
    notifies: usize,
    present: usize,
    told_of: BTreeSet<usize>,
}

#[actor]
impl Register {
    fn on_rep_whole(&mut self, cx: &mut Context<Self>, _: Vec<ActorRef<Tree>>) {
        self.notifies += 1;
        self.present = self.whole.iter().filter(|&&tree| cx.world().contains(tree)).count();
    }

    fn on_rep_each(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, ActorRef<Tree>>) {
        if let ItemChange::Added { key, new } | ItemChange::Changed { key, new, .. } = change {
            assert!(!cx.world().contains(new) || self.told_of.insert(key));
        }
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Tree>().with::<Register>().with::<Ring>()
}

#[test]
fn a_long_list_of_handles_hears_of_their_arrivals_a_tick_at_a_time() {
    let mut sim = Sim::new(classes(), 1);
    let ann = sim.join(Link::perfect().loss(0.1));
    let trees: Vec<_> = (0..2000).map(|_| sim.server().spawn(Tree, SpawnParams::default())).collect();
    let register = Register { whole: trees.clone(), each: trees, ..Register::default() };
    let register = sim.server().spawn(register, SpawnParams::default());
    sim.run(Duration::from_secs(2));
    sim.server().spawn(Player, SpawnParams::player(ann));
    sim.run(Duration::from_secs(3));
    let Register { notifies, present, told_of, .. } = sim.client(ann).get(register).unwrap();
    assert!(*notifies < 100 && (*present, told_of.len()) == (2000, 2000), "{notifies} {present} {}", told_of.len());
}

struct Counting(Arc<AtomicUsize>);

impl Geometry for Counting {
    fn is_in_line_of_sight(&self, _: &Sight<'_>) -> bool {
        true
    }

    fn fog_distance(&self, _: Vector) -> Option<f32> {
        self.0.fetch_add(1, Ordering::Relaxed);
        None
    }
}

#[test]
fn a_respawn_weighs_what_is_near_or_the_players_own_and_not_the_whole_world() {
    let asked = Arc::default();
    let config = ServerConfig::default().geometry(Counting(Arc::clone(&asked))).relevancy_timeout(Duration::ZERO);
    let mut sim = Sim::builder(classes()).server(config).build().unwrap();
    let (ann, at) = (sim.join(Link::perfect()), |x: usize| SpawnParams::at(Vector::new(x as f32, 0.0, 0.0)));
    let player = sim.server().spawn(Player, SpawnParams::player(ann));
    let trees: Vec<_> = (0..5000).map(|x| sim.server().spawn(Tree, at(x))).collect();
    let own = sim.server().spawn(Tree, at(9000).owner(trees[3000]));
    sim.run(Duration::from_secs(1));

    asked.store(0, Ordering::Relaxed);
    sim.server().update(player, |_, cx| cx.set_view_target(trees[3000])).unwrap().unwrap();
    sim.step();
    assert!(asked.load(Ordering::Relaxed) < 300, "{asked:?}");
    assert_eq!(
        BTreeSet::from_iter(sim.client(ann).actors()),
        trees[2990..=3010].iter().copied().chain([own]).collect()
    );
}

static RINGS_ASKED: AtomicUsize = AtomicUsize::new(0);

#[derive(Actor, Default)]
#[actor(cull_distance = 10.5)]
struct Ring {
    is_secret: bool,
}

#[actor]
impl Ring {
    #[event]
    fn is_relevant_to(&self, _: &View) -> Option<bool> {
        RINGS_ASKED.fetch_add(1, Ordering::Relaxed);
        self.is_secret.then_some(false)
    }
}

#[test]
fn a_long_chain_costs_its_length_and_each_link_is_relevant_as_those_above_it() {
    let mut sim = Sim::new(classes(), 1);
    let [ann, far] = [0.0, 100.0].map(|x| {
        let connection = sim.join(Link::perfect());
        sim.server().spawn(Player, SpawnParams::player(connection).location(Vector::new(x, 0.0, 0.0)));
        connection
    });
    let rings: Vec<_> = (0..1000).map(|_| sim.server().spawn(Ring::default(), SpawnParams::default())).collect();
    rings.windows(2).for_each(|pair| change(&mut sim, pair[1], |_, cx| cx.attach_to(pair[0])).unwrap());
    sim.run(Duration::from_secs(1));
    assert_eq!([ann, far].map(|client| sim.client(client).actors::<Ring>().count()), [1000, 0]);

    RINGS_ASKED.store(0, Ordering::Relaxed);
    sim.step();
    assert!(RINGS_ASKED.load(Ordering::Relaxed) < 10_000, "{RINGS_ASKED:?}");
    change(&mut sim, rings[600], |ring, _| ring.is_secret = true);
    sim.run(Duration::from_millis(400));
    assert_eq!(BTreeSet::from_iter(sim.client(ann).actors()), rings[..600].iter().copied().collect());
}

#[test]
fn searches_find_what_testing_every_actor_finds_in_the_same_order_however_often_they_are_made() {
    let (mut world, mut random) = (World::new(classes()).unwrap(), Random::new(1));
    let rooms = [Room::MAIN, Room(1)];
    let place = |random: &mut Random| Vector::new(random.below(200) as f32 - 100.0, random.below(200) as f32, 0.0);
    let mut found = 0;
    for round in 0..300 {
        // Quiet rounds earn a grid, and the busy ones lose it.
        for _ in 0..if round % 100 == 0 { 6000 } else { 10 } {
            let trees: Vec<_> = world.actors::<Tree>().collect();
            let (tree, other) = (random.pick(&trees).unwrap_or_default(), random.pick(&trees).unwrap_or_default());
            match random.below(10) {
                _ if trees.len() < 100 => _ = world.spawn(Tree, SpawnParams::at(place(&mut random))),
                0 => _ = world.destroy(tree),
                1 => _ = world.spawn(Ring::default(), SpawnParams::default()),
                2 => _ = world.update(tree, |_, cx| cx.set_room(rooms[random.below(2)])),
                3 if round > 200 => _ = world.update(tree, |_, cx| cx.attach_to(other)),
                _ => _ = world.update(tree, |_, cx| cx.set_location(place(&mut random))),
            }
        }
        for _ in 0..8 {
            let (room, centre, radius) =
                (rooms[random.below(2)], place(&mut random), [0.0, 7.0, 30.0, 1e30][random.below(4)]);
            let is_there = |&tree: &ActorRef<Tree>| {
                world.info(tree).is_ok_and(|it| it.room() == room && centre.is_within(radius, it.location()))
            };
            let expected: Vec<_> = world.actors().filter(is_there).collect();
            assert_eq!(world.within_room::<Tree>(room, centre, radius).collect::<Vec<_>>(), expected);
            found += expected.len();
        }
    }
    assert!(found > 10_000);
}

#[test]
fn actors_that_leave_their_parent_or_owner_in_any_order_leave_the_others_tied() {
    let (mut sim, mut random) = (Sim::new(classes(), 1), Random::new(2));
    let ann = sim.join(Link::perfect());
    sim.server().spawn(Player, SpawnParams::player(ann));
    let mut trees: Vec<_> = (0..60).map(|_| sim.server().spawn(Tree, SpawnParams::default())).collect();
    let mut secrets = BTreeSet::new();
    for round in 0..300 {
        for _ in 0..6 {
            let (tree, other) = (random.pick(&trees).unwrap(), random.pick(&trees).unwrap());
            match random.below(8) {
                0..3 => _ = change(&mut sim, tree, |_, cx| cx.attach_at(other, Vector::ZERO)),
                3 => _ = change(&mut sim, tree, |_, cx| cx.set_owner(other)),
                4 => _ = change(&mut sim, tree, |_, cx| cx.detach()),
                5 => change(&mut sim, tree, |_, cx| {
                    cx.set_only_relevant_to_owner(round % 3 == 0);
                    _ = if round % 3 == 0 { secrets.insert(tree) } else { secrets.remove(&tree) };
                }),
                _ => {
                    // Whatever hangs from it goes back to its own rules.
                    let world = sim.server();
                    let is_below = |&it: &ActorRef<Tree>| world.info(it).unwrap().attached_to() == tree.upcast();
                    let below: Vec<_> = trees.iter().copied().filter(is_below).collect();
                    world.destroy(tree).unwrap();
                    below.into_iter().for_each(|it| change(&mut sim, it, |_, cx| cx.detach()).unwrap());
                    trees.retain(|&it| it != tree);
                    trees.push(sim.server().spawn(Tree, SpawnParams::default()));
                }
            }
        }
        let height = Vector::new(0.0, 0.0, (round % 5) as f32);
        let parent = |world: &World, tree: ActorRef<Tree>| world.cast::<Tree>(world.info(tree).ok()?.attached_to());
        for &tree in &trees {
            if parent(sim.server(), tree).is_none() {
                change(&mut sim, tree, |_, cx| cx.set_location(height));
            }
        }
        sim.step();
        for &tree in &trees {
            let world = &*sim.server();
            assert_eq!(world.info(tree).unwrap().location(), height);
            let mut chain = std::iter::successors(Some(tree), |&tree| parent(world, tree));
            let is_secret = chain.any(|it| secrets.contains(&it));
            assert_eq!(sim.client(ann).contains(tree), !is_secret, "round {round}");
        }
    }
}
