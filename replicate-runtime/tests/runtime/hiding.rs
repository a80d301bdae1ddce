//! What a client is still sent of an actor that it has, once that is hidden, refused or out of sight.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{ChannelState, Classes, Freshness, Geometry, Map, Relevancy, ServerConfig, Sight, World};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(kind = pawn, cull_distance = 1000.0)]
struct Rogue {
    #[replicated]
    steps: u32,
    #[replicated]
    loot: Vec<u32>,
}

#[actor]
impl Rogue {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, "began");
    }

    #[rpc(multicast, reliable)]
    fn shout(&mut self, cx: &mut Context<Self>) {
        note(cx, "shouted");
    }

    #[rpc(multicast, unreliable)]
    fn tread(&mut self, cx: &mut Context<Self>, step: u32) {
        note(cx, format!("{step}"));
    }

    #[rpc(client, reliable)]
    fn whisper(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("whispered at {}", self.steps));
    }
}

/// It is refused while a switch is on, which nothing tells the server of.
#[derive(Actor, Default)]
struct Spy {
    #[actor(base)]
    rogue: Rogue,
    is_undercover: Arc<AtomicBool>,
}

#[actor]
impl Spy {
    #[event]
    fn is_relevant_to(&self, _: &View) -> Option<bool> {
        self.is_undercover.load(Ordering::Relaxed).then_some(false)
    }
}

#[derive(Actor, Default)]
#[actor(no_delete)]
struct Statue {
    #[replicated]
    cracks: u32,
}

/// A wall at Y = 100, and fog for whoever is above Z = 100.
struct Level;

impl Geometry for Level {
    fn is_in_line_of_sight(&self, sight: &Sight<'_>) -> bool {
        (sight.from.y < 100.0) == (sight.to.y < 100.0)
    }

    fn fog_distance(&self, at: Vector) -> Option<f32> {
        (at.z > 100.0).then_some(10.0)
    }
}

const BEHIND_THE_WALL: Vector = Vector::new(0.0, 200.0, 0.0);

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Spy>().with::<Statue>()
}

struct Scene {
    sim: Sim,
    ann: ConnectionId,
    controller: ActorRef<Player>,
    rogue: ActorRef<Rogue>,
}

impl Scene {
    fn new(config: ServerConfig, link: Link) -> Self {
        let mut sim = sim_with(classes(), config);
        let (ann, controller) = join(&mut sim, link);
        let rogue = sim.server().spawn(Rogue::default(), SpawnParams::default());
        sim.run(secs(2));
        notes(sim.client(ann));
        Self { sim, ann, controller, rogue }
    }

    fn set(&mut self, how: impl FnOnce(&mut Context<Rogue>)) {
        change(&mut self.sim, self.rogue, |_, cx| how(cx));
    }

    /// Returns how many steps it has ever taken.
    fn walk(&mut self, ticks: u32) -> u32 {
        for _ in 0..ticks {
            change(&mut self.sim, self.rogue, |rogue, cx| {
                rogue.steps += 1;
                rogue.loot.push(rogue.steps);
                rogue.tread(cx, rogue.steps);
                if cx.attached_to().is_none() {
                    cx.set_location(cx.location() + x(1.0));
                }
            });
            self.sim.step();
        }
        self.sim.server().get(self.rogue).unwrap().steps
    }

    /// The last step that Ann has learnt of, by field, position or call.
    fn last_step_known(&mut self) -> u32 {
        let world = self.sim.client(self.ann);
        let heard = notes(world).into_iter().filter_map(|note| note.parse().ok()).max().unwrap_or(0);
        let place = world.info(self.rogue).unwrap().location().x as u32 % 5000;
        world.get(self.rogue).unwrap().steps.max(place).max(heard)
    }

    fn is_drawn(&mut self) -> bool {
        self.sim.client(self.ann).info(self.rogue).is_ok_and(|info| !info.is_hidden())
    }

    #[track_caller]
    fn assert_caught_up(&mut self) {
        self.sim.run(secs(2));
        let (rogue, ann) = (self.rogue, self.ann);
        let state = |world: &World| {
            let (actor, info) = (world.get(rogue).unwrap(), world.info(rogue).unwrap());
            (actor.steps, actor.loot.clone(), info.location(), info.is_hidden())
        };
        let real = state(self.sim.server());
        assert_eq!(state(self.sim.client(ann)), real);
        assert!(!notes(self.sim.client(ann)).contains(&"began".into()), "it was opened again");
    }
}

#[test]
fn what_is_hidden_sends_nothing_from_that_tick_and_catches_up_on_its_return() {
    type Hide = fn(&mut Context<Rogue>, bool);
    for hide in [|cx, on| cx.set_hidden(on), |cx, on| cx.set_only_owner_see(on)] as [Hide; 2] {
        for link in [Link::perfect(), bad_link()] {
            let mut scene = Scene::new(ServerConfig::default(), link);
            let seen = scene.walk(20);
            scene.set(|cx| hide(cx, true));
            scene.walk(90);
            assert!(scene.last_step_known() <= seen && !scene.is_drawn());
            scene.set(|cx| hide(cx, false));
            scene.assert_caught_up();
        }
    }
}

#[test]
fn what_a_hidden_actor_does_changes_no_byte() {
    let packets = |is_busy: bool| {
        let mut scene = Scene::new(ServerConfig::default(), bad_link());
        scene.walk(10);
        scene.sim.take_packets(scene.ann, Toward::Client);
        scene.set(|cx| cx.set_hidden(true));
        if is_busy {
            scene.set(|cx| cx.teleport(x(300.0)));
            scene.walk(200);
        } else {
            (0..200).for_each(|_| scene.sim.step());
        }
        assert!(!scene.sim.client(scene.ann).contains(scene.rogue));
        scene.sim.take_packets(scene.ann, Toward::Client)
    };
    assert!(packets(true) == packets(false));
}

#[test]
fn a_hidden_parent_a_new_owner_and_a_new_view_target_stop_it_in_their_tick_too() {
    for way in 0..3 {
        let mut scene = Scene::new(ServerConfig::default(), Link::perfect());
        let (controller, rogue) = (scene.controller, scene.rogue);
        let [cart, horse] = [(); 2].map(|()| scene.sim.server().spawn(Rogue::default(), SpawnParams::default()));
        change(&mut scene.sim, cart, |_, cx| cx.attach_to(horse)).unwrap();
        match way {
            0 => scene.set(|cx| cx.attach_to(cart).unwrap()),
            1 => scene.set(|cx| cx.set_owner(controller).unwrap()),
            _ => change(&mut scene.sim, controller, |_, cx| cx.set_view_target(rogue)).unwrap(),
        }
        scene.set(|cx| cx.set_only_owner_see(true));
        let seen = scene.walk(5);
        match way {
            0 => change(&mut scene.sim, horse, |_, cx| cx.set_hidden(true)),
            1 => scene.set(|cx| cx.set_owner(cart).unwrap()),
            _ => change(&mut scene.sim, controller, |_, cx| cx.set_view_target(cart)).unwrap(),
        }
        scene.walk(30);
        assert_eq!((scene.last_step_known(), scene.is_drawn()), (seen, false), "way {way}");
        assert!(!scene.sim.client(scene.ann).info(rogue).unwrap().is_locally_owned());
    }
}

#[test]
fn a_multicast_follows_the_state_that_its_tick_ends_in() {
    let mut scene = Scene::new(ServerConfig::default(), Link::perfect());
    let mut is_heard = |how: fn(&mut Context<Rogue>)| {
        change(&mut scene.sim, scene.rogue, |rogue, cx| {
            how(cx);
            rogue.shout(cx);
        });
        scene.sim.run(ms(100));
        notes(scene.sim.client(scene.ann)) == ["shouted"]
    };
    assert!(!is_heard(|cx| cx.set_hidden(true)));
    assert!(is_heard(|cx| cx.set_hidden(false)));
    assert!(!is_heard(|cx| cx.set_only_relevant_to_owner(true)));
}

#[test]
fn a_tear_off_keeps_its_last_state_from_those_who_may_not_have_it() {
    for hide in [|cx| cx.set_hidden(true), |cx| cx.set_only_relevant_to_owner(true)] as [fn(&mut Context<Rogue>); 2] {
        let mut scene = Scene::new(ServerConfig::default(), Link::perfect());
        scene.set(hide);
        scene.set(|cx| cx.tear_off().unwrap());
        scene.walk(1);
        assert!(!scene.sim.client(scene.ann).contains(scene.rogue));
        assert_eq!(notes(scene.sim.client(scene.ann)), NOTHING);
    }
}

#[test]
fn what_is_lost_is_not_sent_again_once_the_actor_or_its_parent_is_refused() {
    for is_attached in [false, true] {
        let mut scene = Scene::new(ServerConfig::default().relevancy_interval(secs(3600)), Link::perfect());
        (0..200).for_each(|_| _ = scene.sim.server().spawn(Spy::default(), SpawnParams::default()));
        let is_undercover = Arc::<AtomicBool>::default();
        let spy = Spy { is_undercover: is_undercover.clone(), ..Spy::default() };
        let spy = scene.sim.server().spawn(spy, SpawnParams::default());
        if is_attached {
            scene.set(|cx| cx.attach_to(spy).unwrap());
        }
        scene.sim.run(secs(1));
        scene.sim.drop_next(scene.ann, Toward::Client, 1);
        change(&mut scene.sim, spy, |spy, _| spy.rogue.steps = 7);
        scene.walk(1);
        is_undercover.store(true, Ordering::Relaxed);
        scene.sim.run(secs(1));
        let world = scene.sim.client(scene.ann);
        assert_eq!((world.contains(spy), world.contains(scene.rogue)), (false, !is_attached));
    }
}

#[test]
fn a_call_to_the_owner_of_a_refused_actor_arrives_without_its_state() {
    let mut scene = Scene::new(ServerConfig::default(), Link::perfect());
    let spy = Spy { rogue: Rogue { steps: 7, loot: Vec::new() }, is_undercover: Arc::new(true.into()) };
    let spy = scene.sim.server().spawn(spy, SpawnParams::default().owner(scene.controller));
    scene.sim.server().update(spy.upcast::<Rogue>(), |rogue, cx| rogue.whisper(cx)).unwrap();
    scene.sim.step();
    assert_eq!(notes(scene.sim.client(scene.ann)), ["began", "whispered at 0"]);
}

#[test]
fn what_sight_loses_sends_at_most_a_second_more_whatever_the_timeout_and_interval() {
    type Lose = fn(&mut Scene, bool);
    let ways: [Lose; 3] = [
        |scene, on| scene.set(|cx| cx.set_location(x(cx.location().x) + BEHIND_THE_WALL * f32::from(on))),
        |scene, on| {
            scene.set(|cx| cx.set_location(x(cx.location().x % 5000.0) + (BEHIND_THE_WALL + x(5000.0)) * f32::from(on)))
        },
        |scene, on| {
            change(&mut scene.sim, scene.controller, |_, cx| {
                cx.set_location(Vector::new(0.0, 0.0, 200.0 * f32::from(on)))
            })
        },
    ];
    for (lose, interval) in ways.into_iter().flat_map(|lose| [(lose, ms(250)), (lose, secs(3600))]) {
        let config = ServerConfig::default().geometry(Level).relevancy_timeout(secs(60)).relevancy_interval(interval);
        let mut scene = Scene::new(config, bad_link());
        let seen = scene.walk(20);
        lose(&mut scene, true);
        scene.walk(120);
        assert!(scene.last_step_known() <= seen + 30 && !scene.is_drawn());
        lose(&mut scene, false);
        scene.assert_caught_up();
    }
}

#[test]
fn an_actor_that_went_out_of_sight_while_idle_gets_no_grace_when_it_wakes() {
    let config = ServerConfig::default().geometry(Level).relevancy_interval(secs(3600));
    let mut scene = Scene::new(config, Link::perfect());
    // Each tick sweeps for one connection, so these put off the one for Ann.
    (0..60).for_each(|_| _ = scene.sim.join(Link::perfect()));
    change(&mut scene.sim, scene.controller, |_, cx| cx.set_location(BEHIND_THE_WALL));
    scene.sim.run(ms(1100));
    scene.walk(10);
    assert_eq!(scene.last_step_known(), 0);
}

#[test]
fn a_moment_behind_a_pillar_and_mere_distance_stop_nothing() {
    let mut scene = Scene::new(ServerConfig::default().geometry(Level), Link::perfect());
    scene.walk(5);
    for (place, ticks) in [(BEHIND_THE_WALL, 10), (Vector::ZERO, 30), (x(5000.0), 90)] {
        scene.set(|cx| cx.set_location(place));
        for _ in 0..ticks {
            let steps = scene.walk(1);
            assert_eq!((scene.last_step_known(), scene.is_drawn()), (steps, true));
        }
    }
}

#[test]
fn a_placed_actor_is_hidden_for_whoever_would_see_it_and_is_not_for_going_out_of_sight() {
    let mut map = Map::new("garden");
    let statue = map.place(SpawnParams::default(), Statue::default);
    let mut sim = Sim::builder(classes()).server(ServerConfig::default().geometry(Level)).map(map).build().unwrap();
    let statue = sim.server().placed(statue);
    let (ann, anns) = join(&mut sim, bad_link());
    let seen_by = |sim: &mut Sim, client| {
        sim.run(secs(7));
        (sim.client(client).info(statue).unwrap().is_hidden(), sim.client(client).get(statue).unwrap().cracks)
    };
    sim.run(secs(1));
    change(&mut sim, anns, |_, cx| cx.set_location(BEHIND_THE_WALL));
    assert_eq!(seen_by(&mut sim, ann), (false, 0));
    change(&mut sim, statue, |statue, cx| {
        statue.cracks = 1;
        cx.set_hidden(true);
    });
    let (bob, _) = join(&mut sim, bad_link());
    assert_eq!([seen_by(&mut sim, ann), seen_by(&mut sim, bob)], [(false, 0), (true, 0)]);
    change(&mut sim, statue, |_, cx| cx.set_hidden(false));
    assert_eq!(seen_by(&mut sim, bob), (false, 1));
}

#[test]
fn a_paused_channel_is_explained() {
    let mut scene = Scene::new(ServerConfig::default(), Link::perfect());
    scene.set(|cx| cx.set_hidden(true));
    scene.walk(1);
    let why = scene.sim.server_endpoint().explain(scene.rogue, scene.ann).unwrap();
    assert_eq!((why.relevancy, why.channel), (Relevancy::Hidden, ChannelState::Lingering(Duration::from_secs(5))));
    assert!(why.is_paused && why.field("steps").unwrap().freshness == Freshness::Paused);
    assert!(why.to_string().ends_with("channel: open for another 5.0 s; paused, so nothing is sent"), "{why}");
}
