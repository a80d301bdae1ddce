//! Work that must follow what is done, and not the size of the world. It is counted, never timed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Geometry, ServerConfig, Sight};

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
    Classes::new().with::<Player>().with::<Tree>().with::<Register>()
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
