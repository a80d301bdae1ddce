//! `World::take_changes`, as an engine that mirrors the world uses it.

use std::collections::BTreeMap;

use replicate_runtime::ActorChange::{Appeared, Changed, Gone, Moved};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{AnyActor, Classes, ServerConfig, World};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0)]
struct Crate {
    #[replicated]
    paint: usize,
}

#[derive(Actor, Default)]
#[actor(smoothing = interpolate, net_update_frequency = 5.0)]
struct Barge {
    #[actor(base)]
    base: Crate,
}

#[derive(Actor, Default)]
#[actor(smoothing = extrapolate)]
struct Ball {
    #[actor(base)]
    base: Crate,
}

#[derive(Actor, Default)]
#[actor(net_temporary, life_span = 3.0)]
struct Spark {
    #[actor(base)]
    base: Crate,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Barge>().with::<Ball>().with::<Spark>()
}

fn spawn_crate(world: &mut World) -> ActorRef<Crate> {
    world.spawn(Crate::default(), SpawnParams::default())
}

#[test]
fn each_thing_is_reported_once_and_what_has_gone_comes_first() {
    let mut world = World::new(classes()).unwrap();
    let [painted, pushed, broken, idle] = [(); 4].map(|()| spawn_crate(&mut world));
    assert_eq!(world.take_changes(), [painted, pushed, broken, idle].map(|actor| Appeared(actor.upcast())));
    assert_eq!(world.take_changes(), []);

    for paint in 1..=2 {
        world.update(painted, |actor, _| actor.paint = paint).unwrap();
    }
    world.update(pushed, |_, cx| cx.set_location(x(1.0))).unwrap();
    let fleeting = spawn_crate(&mut world);
    world.destroy(fleeting).unwrap();
    let new = spawn_crate(&mut world);
    world.update(new, |_, cx| cx.set_location(x(1.0))).unwrap();
    world.update(broken, |actor, _| actor.paint = 1).unwrap();
    world.destroy(broken).unwrap();
    let [painted, pushed, broken, new] = [painted, pushed, broken, new].map(ActorRef::upcast);
    assert_eq!(world.take_changes(), [Gone(broken), Changed(painted), Changed(pushed), Moved(pushed), Appeared(new)]);
    assert_eq!(world.take_changes(), []);
}

/// Does one thing in each tick, by its `chore`.
#[derive(Actor, Default)]
struct Windmill {
    #[replicated]
    flour: Vec<u8>,
    chore: u8,
}

#[actor]
impl Windmill {
    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, _dt: f32) {
        match std::mem::take(&mut self.chore) {
            1 => self.flour.push(1),
            2 => cx.set_hidden(true),
            3 => cx.set_velocity(x(1.0)),
            4 => cx.set_life_span(60.0),
            _ => cx.set_location(cx.location()),
        }
    }
}

#[test]
fn a_tick_counts_as_a_change_only_if_it_makes_one() {
    let mut sim = Sim::new(classes().with::<Windmill>(), 1);
    let (client, player) = join(&mut sim, Link::perfect());
    let mill = sim.server().spawn(Windmill::default(), SpawnParams::default().owner(player));
    let sack = spawn_crate(sim.server());
    change(&mut sim, sack, |_, cx| cx.attach_to(mill)).unwrap();
    sim.run(secs(1));
    for chore in 1..=4 {
        change(&mut sim, mill, |mill, _| mill.chore = chore);
        sim.server().take_changes();
        sim.step();
        assert!(sim.server().take_changes().contains(&Changed(mill.upcast())), "{chore}");
        sim.run(secs(3));
        sim.client(client).take_changes();
        sim.run(secs(1));
        assert_eq!((sim.server().take_changes(), sim.client(client).take_changes()), (vec![], vec![]), "{chore}");
    }
}

#[test]
fn a_copy_that_leaves_and_returns_between_two_looks_has_gone_and_appeared() {
    let mut sim = sim_with(classes(), ServerConfig::default().relevancy_timeout(ms(0)));
    let (client, _) = join(&mut sim, Link::perfect());
    let actor = spawn_crate(sim.server());
    sim.run(secs(1));
    sim.client(client).take_changes();
    for place in [x(5000.0), x(0.0)] {
        change(&mut sim, actor, |_, cx| cx.set_location(place));
        sim.run(secs(1));
    }
    assert_eq!(sim.client(client).take_changes(), [Gone(actor.upcast()), Appeared(actor.upcast())]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Seen {
    pose: (Vector, Rotator),
    looks: (Option<usize>, Role, bool, ActorRef),
}

fn see(world: &World, actor: ActorRef) -> Seen {
    let (info, paint) = (world.info(actor).unwrap(), world.get_as::<Crate>(actor).ok().map(|actor| actor.paint));
    Seen {
        pose: (info.drawn_location(), info.drawn_rotation()),
        looks: (paint, info.role(), info.is_hidden(), info.owner()),
    }
}

/// Reads an actor only when it is told to.
#[derive(Default)]
struct Mirror(BTreeMap<ActorRef, Seen>);

impl Mirror {
    /// Catches up, checks itself against a scan, and returns how many changes there were.
    fn follow(&mut self, world: &mut World, seed: u64) -> usize {
        let changes = world.take_changes();
        for &change in &changes {
            match change {
                Appeared(actor) => assert_eq!(self.0.insert(actor, see(world, actor)), None),
                Changed(actor) => self.0.get_mut(&actor).unwrap().looks = see(world, actor).looks,
                Moved(actor) => {
                    let (held, pose) = (&mut self.0.get_mut(&actor).unwrap().pose, see(world, actor).pose);
                    assert_ne!(std::mem::replace(held, pose), pose);
                }
                Gone(actor) => assert!(self.0.remove(&actor).is_some()),
                _ => unreachable!(),
            }
        }
        let scanned: BTreeMap<_, _> = world.actors::<dyn AnyActor>().map(|actor| (actor, see(world, actor))).collect();
        assert_eq!(self.0, scanned, "seed {seed}, {:?}", world.net_mode());
        changes.len()
    }
}

fn act_at_random(world: &mut World, player: ActorRef<Player>, random: &mut Random) {
    let actors: Vec<_> = world.actors::<Crate>().collect();
    let (place, velocity) = (x(random.below(1300) as f32), x(random.below(2) as f32 * 100.0));
    let params = SpawnParams::at(place).velocity(velocity);
    let (Some(actor), Some(other), 2..) = (random.pick(&actors), random.pick(&actors), random.below(10)) else {
        return match random.below(4) {
            0 => _ = world.spawn(Crate::default(), params),
            1 => _ = world.spawn(Barge::default(), params),
            2 => _ = world.spawn(Ball::default(), params),
            _ => _ = world.spawn(Spark::default(), params),
        };
    };
    let act = |actor: &mut Crate, cx: &mut Context<Crate>| match random.below(12) {
        0 => cx.destroy(cx.this()).unwrap(),
        1 if random.one_in(3) => cx.tear_off().unwrap(),
        2 => _ = cx.attach_to(other),
        3 => cx.detach().unwrap(),
        4 => cx.set_owner(player).unwrap(),
        5 => cx.set_hidden(!cx.is_hidden()),
        6 => cx.set_rotation(Rotator::new(0, random.below(65_536) as i32, 0)),
        7 | 8 => actor.paint += 1,
        _ => {
            cx.set_location(place);
            cx.set_velocity(velocity);
        }
    };
    world.update(actor, act).unwrap();
}

#[test]
fn a_mirror_that_reads_only_what_is_reported_agrees_with_a_scan_in_every_frame() {
    for seed in 0..12 {
        let (mut sim, mut random) = (Sim::new(classes(), seed), Random::new(seed));
        let link = if seed % 2 == 0 { bad_link() } else { Link::perfect() };
        let (client, player) = join(&mut sim, link);
        sim.set_frame_rate(client, 75);
        let (mut on_server, mut on_client, mut reported) = (Mirror::default(), Mirror::default(), 0);
        for tick in 0..1000 {
            match tick {
                300 => sim.set_link(client, Link::perfect().loss(1.0)),
                420 => sim.set_link(client, link),
                _ => {}
            }
            if tick < 700 && random.one_in(2) {
                act_at_random(sim.server(), player, &mut random);
            }
            sim.step_with(|_, world, _| reported += on_client.follow(world, seed));
            on_server.follow(sim.server(), seed);
        }
        assert!(reported > 300, "{reported}");
        sim.step();
        assert_eq!((on_server.follow(sim.server(), seed), on_client.follow(sim.client(client), seed)), (0, 0));
    }
}
