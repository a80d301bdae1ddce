//! The checklist, line by line, and the server's account of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Approval, Classes, ClientConfig, Geometry, Relevancy, ServerConfig, Sight};

use crate::support::*;

#[derive(Actor, Default)]
struct Prop {
    #[replicated]
    points_at: ActorRef<Prop>,
    #[replicated]
    text: String,
}

#[actor]
impl Prop {
    #[rpc(multicast, reliable)]
    fn creak(&mut self, _: &mut Context<Self>, _text: &str) {}
}

#[derive(Actor, Default)]
#[actor(kind = pawn)]
struct Walker {
    #[actor(base)]
    prop: Prop,
}

#[derive(Actor, Default)]
#[actor(kind = vehicle)]
struct Truck {
    #[actor(base)]
    prop: Prop,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Banner {
    team: u8,
}

#[actor]
impl Banner {
    #[event]
    fn is_relevant_to(&self, view: &View) -> Option<bool> {
        (self.team != 0)
            .then(|| view.world().get_as::<Player>(view.viewer()).is_ok_and(|player| player.team == self.team))
    }
}

/// A wall at X = 100 with a portal to X = 300, and fog beyond 2,000.
#[derive(Default)]
struct Level {
    questions: Arc<AtomicUsize>,
}

const BEHIND_THE_WALL: f32 = 200.0;

impl Geometry for Level {
    fn is_in_line_of_sight(&self, sight: &Sight<'_>) -> bool {
        self.questions.fetch_add(1, Ordering::Relaxed);
        let is_behind_a_hill = sight.is_saturated && sight.to.x == -77.0;
        (sight.from.x < 100.0) == (sight.to.x < 100.0) && !is_behind_a_hill
    }

    fn is_seen_through_portal(&self, sight: &Sight<'_>) -> bool {
        sight.to.x == 300.0
    }

    fn fog_distance(&self, _: Vector) -> Option<f32> {
        Some(2000.0)
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Walker>().with::<Truck>().with::<Banner>()
}

struct Scene {
    sim: Sim,
    ann: ConnectionId,
    controller: ActorRef<Player>,
}

fn scene_with(config: ServerConfig) -> Scene {
    let mut sim = sim_with(classes(), config.relevancy_timeout(Duration::ZERO));
    let (ann, controller) = join(&mut sim, Link::perfect());
    Scene { sim, ann, controller }
}

fn scene() -> Scene {
    scene_with(ServerConfig::default().geometry(Level::default()))
}

impl Scene {
    fn spawn<T: Actor>(&mut self, at: f32, set_up: impl FnOnce(&mut Context<T>)) -> ActorRef<T> {
        let actor = self.sim.server().spawn(T::default(), SpawnParams::at(x(at)));
        change(&mut self.sim, actor, |_, cx| set_up(cx));
        actor
    }

    /// Checks the line that decides, and that within a quarter of a second the client has the actor or has not.
    #[track_caller]
    fn expect(&mut self, actor: ActorRef<impl ?Sized>, line: Relevancy) {
        self.sim.run(ms(233));
        assert_eq!(self.sim.server_endpoint().explain(actor, self.ann).unwrap().relevancy, line);
        assert_eq!(self.sim.client(self.ann).contains(actor), line.is_relevant(), "{line}");
    }
}

#[test]
fn no_remote_role_and_tearing_off_come_before_always_relevant() {
    let mut scene = scene();
    let local = scene.spawn::<Banner>(0.0, |cx| cx.set_remote_role(Role::None).unwrap());
    scene.expect(local, Relevancy::NoRemoteRole);
    let torn = scene.spawn::<Banner>(0.0, |cx| cx.tear_off().unwrap());
    scene.expect(torn, Relevancy::TornOff);
}

#[test]
fn a_controller_and_an_owner_only_actor_go_to_their_own_connection_alone() {
    let mut scene = scene();
    let (_, bobs) = join(&mut scene.sim, Link::perfect());
    change(&mut scene.sim, bobs, |_, cx| cx.set_always_relevant(true));
    scene.expect(scene.controller, Relevancy::OwnController);
    scene.expect(bobs, Relevancy::OthersController);
    for (owner, line) in [(scene.controller, Relevancy::OnlyToThisOwner), (bobs, Relevancy::OnlyToOtherOwner)] {
        let diary = scene.spawn::<Banner>(0.0, |cx| {
            cx.set_only_relevant_to_owner(true);
            cx.set_owner(owner).unwrap();
        });
        scene.expect(diary, line);
    }
}

#[test]
fn a_classs_own_verdict_comes_before_always_relevant_and_its_no_has_no_timeout() {
    let mut sim = Sim::new(classes(), 1);
    let (ann, controller) = join(&mut sim, Link::perfect());
    let mut scene = Scene { sim, ann, controller };
    let banner = scene.spawn::<Banner>(9000.0, |_| {});
    scene.expect(banner, Relevancy::AlwaysRelevant);
    change(&mut scene.sim, banner, |banner, _| banner.team = 1);
    scene.sim.step();
    assert!(!scene.sim.client(ann).contains(banner));
    for (team, line) in [(1, Relevancy::ClassAccepts), (2, Relevancy::ClassRefuses)] {
        change(&mut scene.sim, controller, |player, _| player.team = team);
        scene.expect(banner, line);
    }
}

#[test]
fn the_view_target_and_what_it_or_the_viewer_owns_or_instigates_are_relevant_though_hidden_and_far() {
    let mut scene = scene();
    let hide = |cx: &mut Context<Prop>| cx.set_hidden(true);
    let [camera, owned, below, fired] = [(); 4].map(|()| scene.spawn::<Prop>(9000.0, hide));
    change(&mut scene.sim, owned, |_, cx| cx.set_owner(camera)).unwrap();
    change(&mut scene.sim, below, |_, cx| cx.set_owner(owned)).unwrap();
    change(&mut scene.sim, fired, |_, cx| cx.set_instigator(camera));
    let all = [camera, owned, below, fired];
    all.into_iter().for_each(|actor| scene.expect(actor, Relevancy::Hidden));
    change(&mut scene.sim, scene.controller, |_, cx| cx.set_view_target(camera)).unwrap();
    all.into_iter().for_each(|actor| scene.expect(actor, Relevancy::ViewersOwn));
    scene.sim.server().destroy(camera).unwrap();
    scene.expect(fired, Relevancy::Hidden);
    let controller = scene.controller;
    change(&mut scene.sim, owned, |_, cx| cx.set_owner(controller)).unwrap();
    scene.expect(below, Relevancy::ViewersOwn);
}

#[test]
fn with_no_controller_a_connection_gets_what_is_always_relevant_or_everything_if_it_sees_all() {
    let approve = |_: &_, login: &replicate_runtime::Login| {
        if login.text() == Some("relay") { Approval::AdmitSeeingAll } else { Approval::Admit }
    };
    let mut scene = scene_with(ServerConfig::default().approve(approve));
    let (banner, near) = (scene.spawn::<Banner>(0.0, |_| {}), scene.spawn::<Prop>(0.0, |_| {}));
    let hidden = scene.spawn::<Prop>(9000.0, |cx| {
        cx.set_hidden(true);
        cx.set_cull_distance(10.0);
    });
    scene.ann = scene.sim.join(Link::perfect());
    scene.expect(banner, Relevancy::AlwaysRelevant);
    scene.expect(near, Relevancy::NoViewer);
    scene.ann = scene.sim.join_with(Link::perfect(), ClientConfig::default().login("relay")).unwrap();
    scene.expect(hidden, Relevancy::SeesAll);
    scene.expect(scene.controller, Relevancy::OthersController);
}

#[test]
fn an_ambient_sound_carries_through_walls_and_past_the_cull_distance() {
    let mut scene = scene();
    let fan = scene.spawn::<Prop>(BEHIND_THE_WALL, |cx| {
        cx.set_cull_distance(50.0);
        cx.set_ambient_sound_radius(250.0);
    });
    scene.expect(fan, Relevancy::Audible);
    for (at, line) in [(-100.0, Relevancy::BeyondCullDistance), (0.0, Relevancy::Audible)] {
        change(&mut scene.sim, scene.controller, |_, cx| cx.set_location(x(at)));
        scene.expect(fan, line);
    }
}

#[test]
fn a_pawn_is_relevant_through_walls_when_attached_nearby_or_asked_for() {
    let mut scene = scene();
    let walker = scene.spawn::<Walker>(BEHIND_THE_WALL, |_| {});
    let prop = scene.spawn::<Prop>(BEHIND_THE_WALL, |cx| cx.set_always_relevant_distance(500.0));
    scene.expect(walker, Relevancy::OutOfSight);
    for (on, line) in [(true, Relevancy::AllPawns), (false, Relevancy::OutOfSight)] {
        change(&mut scene.sim, scene.controller, |_, cx| cx.set_replicate_all_pawns(on)).unwrap();
        scene.expect(walker, line);
        scene.expect(prop, Relevancy::OutOfSight);
    }
    for (distance, line) in [(250.0, Relevancy::PawnNearby), (150.0, Relevancy::OutOfSight)] {
        change(&mut scene.sim, walker, |_, cx| cx.set_always_relevant_distance(distance));
        scene.expect(walker, line);
    }

    let eye = scene.spawn::<Prop>(0.0, |_| {});
    change(&mut scene.sim, scene.controller, |_, cx| cx.set_view_target(eye)).unwrap();
    change(&mut scene.sim, walker, |_, cx| cx.attach_to(eye)).unwrap();
    scene.expect(walker, Relevancy::PawnAttached);
    let mount = scene.spawn::<Truck>(BEHIND_THE_WALL, |cx| cx.set_hidden(true));
    scene.expect(mount, Relevancy::Hidden);
    change(&mut scene.sim, eye, |_, cx| cx.attach_to(mount)).unwrap();
    scene.expect(mount, Relevancy::PawnAttached);
    change(&mut scene.sim, eye, |_, cx| cx.detach()).unwrap();
    scene.expect(mount, Relevancy::Hidden);
}

#[test]
fn an_attached_actor_is_as_relevant_as_its_parent() {
    let mut scene = scene();
    let parent = scene.spawn::<Prop>(50.0, |_| {});
    let hat = scene.spawn::<Prop>(BEHIND_THE_WALL, |cx| {
        cx.set_hidden(true);
        cx.attach_to(parent).unwrap();
    });
    scene.expect(hat, Relevancy::InSight);
    assert_eq!(scene.sim.server_endpoint().explain(hat, scene.ann).unwrap().decided_by, Some(parent.upcast()));
    change(&mut scene.sim, parent, |_, cx| cx.set_location(x(150.0)));
    scene.expect(hat, Relevancy::OutOfSight);
}

#[test]
fn a_hidden_actor_is_irrelevant_unless_it_blocks_or_makes_a_sound() {
    type SetUp = fn(&mut Context<Prop>);
    let mut scene = scene();
    for hide in [|cx| cx.set_hidden(true), |cx| cx.set_only_owner_see(true)] as [SetUp; 2] {
        for betray in [|cx| cx.set_block_actors(true), |cx| cx.set_ambient_sound_radius(1.0)] as [SetUp; 2] {
            let prop = scene.spawn(50.0, hide);
            scene.expect(prop, Relevancy::Hidden);
            change(&mut scene.sim, prop, |_, cx| betray(cx));
            scene.expect(prop, Relevancy::InSight);
        }
    }
}

#[test]
fn fog_and_cull_distance_stop_even_vehicles_which_need_no_line_of_sight() {
    let mut scene = scene();
    let truck = scene.spawn::<Truck>(BEHIND_THE_WALL, |_| {});
    scene.expect(truck, Relevancy::Vehicle);
    change(&mut scene.sim, truck, |_, cx| cx.set_location(x(2001.0)));
    scene.expect(truck, Relevancy::BeyondFog);
    change(&mut scene.sim, truck, |_, cx| cx.set_cull_distance(500.0));
    for (at, line) in [(500.0, Relevancy::Vehicle), (501.0, Relevancy::BeyondCullDistance)] {
        change(&mut scene.sim, truck, |_, cx| cx.set_location(x(at)));
        scene.expect(truck, line);
    }
}

#[test]
fn the_rest_need_a_line_of_sight_or_a_portal_and_with_no_geometry_nothing_blocks() {
    for cull_distance in [None, Some(1000.0)] {
        let mut scene = scene();
        let prop = scene.spawn::<Prop>(0.0, |cx| cx.set_cull_distance(cull_distance));
        for (at, line) in
            [(50.0, Relevancy::InSight), (BEHIND_THE_WALL, Relevancy::OutOfSight), (300.0, Relevancy::ThroughPortal)]
        {
            change(&mut scene.sim, prop, |_, cx| cx.set_location(x(at)));
            scene.expect(prop, line);
        }
    }
    let mut open = scene_with(ServerConfig::default());
    let prop = open.spawn::<Prop>(1e9, |_| {});
    open.expect(prop, Relevancy::InSight);
}

#[test]
fn the_geometry_is_told_when_the_connection_is_saturated() {
    let mut scene = scene_with(ServerConfig::default().geometry(Level::default()).bytes_per_second(5000));
    let (behind_a_hill, heavy) = (scene.spawn::<Prop>(-77.0, |_| {}), scene.spawn::<Prop>(0.0, |_| {}));
    scene.expect(behind_a_hill, Relevancy::InSight);
    change(&mut scene.sim, heavy, |prop, _| prop.text = "x".repeat(10_000));
    scene.sim.step();
    scene.expect(behind_a_hill, Relevancy::OutOfSight);
    scene.sim.run(secs(3));
    scene.expect(behind_a_hill, Relevancy::InSight);
}

#[test]
fn one_viewer_of_a_split_screen_is_enough_and_a_view_location_can_be_set_apart() {
    let mut scene = scene();
    let prop = scene.spawn::<Prop>(BEHIND_THE_WALL, |cx| cx.set_cull_distance(80.0));
    let second = scene.sim.server().spawn(Player::default(), SpawnParams::player(scene.ann));
    scene.expect(prop, Relevancy::BeyondCullDistance);
    change(&mut scene.sim, second, |_, cx| cx.set_view_location(x(150.0))).unwrap();
    scene.expect(prop, Relevancy::InSight);
    scene.sim.server().destroy(second).unwrap();
    scene.expect(prop, Relevancy::BeyondCullDistance);
}

#[test]
fn a_reference_makes_nothing_relevant_and_an_irrelevant_actors_life_costs_no_bytes() {
    let packets = |has_secret_life: bool| {
        let mut scene = scene();
        let (near, far) = (scene.spawn::<Prop>(0.0, |_| {}), scene.spawn::<Prop>(BEHIND_THE_WALL, |_| {}));
        change(&mut scene.sim, near, |near, _| near.points_at = far);
        scene.expect(far, Relevancy::OutOfSight);
        assert_eq!(scene.sim.client(scene.ann).get(near).unwrap().points_at, far);
        scene.sim.take_packets(scene.ann, Toward::Client);
        if has_secret_life {
            let other = scene.spawn::<Prop>(BEHIND_THE_WALL, |_| {});
            change(&mut scene.sim, other, |other, cx| other.creak(cx, "secret"));
            scene.sim.server().destroy(far).unwrap();
        }
        scene.sim.run(secs(2));
        scene.sim.take_packets(scene.ann, Toward::Client)
    };
    assert_eq!(packets(true), packets(false));
}

#[test]
fn spawns_and_changes_of_owner_and_flags_are_judged_in_their_own_tick() {
    let mut scene = scene_with(ServerConfig::default().relevancy_interval(secs(3600)).geometry(Level::default()));
    (0..500).for_each(|_| _ = scene.spawn::<Prop>(BEHIND_THE_WALL, |_| {}));
    let (prop, controller) = (scene.spawn::<Prop>(0.0, |_| {}), scene.controller);
    let mut is_there_after = |how: &dyn Fn(&mut Context<Prop>)| {
        change(&mut scene.sim, prop, |_, cx| how(cx));
        scene.sim.step();
        scene.sim.client(scene.ann).contains(prop)
    };
    assert!(is_there_after(&|_| {}));
    assert!(!is_there_after(&|cx| cx.set_hidden(true)));
    assert!(is_there_after(&|cx| cx.set_owner(controller).unwrap()));
}

#[test]
fn many_viewers_and_actors_of_mixed_cull_distances_are_each_judged_within_a_quarter_second() {
    let mut scene = scene_with(ServerConfig::default());
    let mut random = Random::new(8);
    let viewers: Vec<_> = (0..20).map(|_| join(&mut scene.sim, Link::perfect())).collect();
    let props: Vec<_> =
        (0..400).map(|_| scene.spawn::<Prop>(0.0, |cx| cx.set_cull_distance((30 << random.below(7)) as f32))).collect();
    let mut place = || Vector::from([3000, 3000, 600].map(|size| random.below(size) as f32 - size as f32 / 2.0));
    for _ in 0..5 {
        viewers
            .iter()
            .for_each(|&(_, controller)| change(&mut scene.sim, controller, |_, cx| cx.set_location(place())));
        props.iter().for_each(|&prop| change(&mut scene.sim, prop, |_, cx| cx.set_location(place())));
        scene.sim.run(ms(233));
        for &(client, controller) in &viewers {
            let from = scene.sim.server().info(controller).unwrap().location();
            for &prop in &props {
                let info = scene.sim.server().info(prop).unwrap();
                let is_near = info.location().distance(from) <= info.cull_distance().unwrap();
                assert_eq!(scene.sim.client(client).contains(prop), is_near);
            }
            let mut found: Vec<_> = scene.sim.server().within::<Prop>(from, 700.0).collect();
            let is_within =
                |&prop: &ActorRef<Prop>| scene.sim.server().info(prop).unwrap().location().distance(from) <= 700.0;
            found.sort();
            assert_eq!(found, props.iter().copied().filter(is_within).collect::<Vec<_>>());
        }
    }
}

#[test]
fn the_cap_on_checks_stretches_the_interval_and_skips_nobody() {
    let level = Level::default();
    let questions = level.questions.clone();
    let mut scene = scene_with(ServerConfig::default().geometry(level).relevancy_checks_per_tick(10));
    (0..600).for_each(|_| _ = scene.spawn::<Prop>(BEHIND_THE_WALL, |_| {}));
    scene.sim.step();
    questions.store(0, Ordering::Relaxed);
    scene.sim.run(secs(1));
    assert_eq!(questions.load(Ordering::Relaxed), 300);
    change(&mut scene.sim, scene.controller, |_, cx| cx.set_location(x(150.0)));
    scene.sim.run(secs(2));
    assert_eq!(scene.sim.client(scene.ann).actors::<Prop>().count(), 600);
}
