//! Actors that a client shows before the server has spawned them.

use std::collections::{BTreeMap, BTreeSet};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ActorChange, Classes, ProblemKind, World};

use super::game::{Controller, millis};

const SPEED: f32 = 1000.0;
const RELOAD: f32 = 0.05;

#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    /// Moved by the server, and drawn by its velocity.
    #[default]
    Bolt,
    /// Likewise, and interpolated.
    Orb,
    /// Sent once, and flown by each machine.
    Rocket,
}

#[derive(NetValue, Clone, Copy, Debug, Default)]
struct Shot {
    kind: Kind,
    /// How far it flies.
    range: f32,
    /// Whether the server knows better, and makes none.
    is_jammed: bool,
}

#[derive(Actor, Default)]
#[actor(kind = projectile, always_relevant)]
struct Bolt {
    #[replicated]
    range: f32,
}

#[actor]
impl Bolt {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        cx.emit(Began(cx.this().upcast()));
    }

    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if cx.has_authority() || cx.class_name() == "Rocket" {
            cx.set_location(cx.location() + cx.velocity() * dt);
            if cx.location().x > self.range {
                cx.destroy(cx.this()).unwrap();
            }
        }
    }
}

#[derive(Actor, Default)]
#[actor(smoothing = interpolate)]
struct Orb(#[actor(base)] Bolt);

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Rocket(#[actor(base)] Bolt);

struct Began(ActorRef);
struct Fired(ActorRef, Shot);

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, always_relevant)]
struct Gunner {
    reload: f32,
    #[replicated]
    bombs: u8,
}

fn fire(cx: &mut Context<Gunner>, shot: Shot) {
    if shot.is_jammed && cx.has_authority() {
        return;
    }
    let (bolt, params) = (Bolt { range: shot.range }, SpawnParams::default().velocity(Vector::new(SPEED, 0.0, 0.0)));
    let fired = match shot.kind {
        Kind::Bolt => cx.spawn_predicted(bolt, params).upcast(),
        Kind::Orb => cx.spawn_predicted(Orb(bolt), params).upcast(),
        Kind::Rocket => cx.spawn_predicted(Rocket(bolt), params).upcast(),
    };
    cx.emit_once(Fired(fired, shot));
}

impl Predict for Gunner {
    type Input = Option<Shot>;
    type State = f32;

    fn step(&mut self, cx: &mut Context<Self>, shot: &Option<Shot>, dt: f32) {
        self.reload = (self.reload - dt).max(0.0);
        if let Some(shot) = shot.filter(|_| self.reload == 0.0) {
            self.reload = RELOAD;
            fire(cx, shot);
        }
    }

    fn save(&self) -> f32 {
        self.reload
    }

    fn restore(&mut self, reload: f32) {
        self.reload = reload;
    }
}

#[actor]
impl Gunner {
    #[rpc(server, reliable, predicted, validate)]
    fn throw(&mut self, cx: &mut Context<Self>, shot: Shot, count: u8) {
        self.bombs -= 1;
        (0..count).for_each(|_| fire(cx, shot));
    }

    fn validate_throw(&self, _: &Context<Self>, shot: &Shot, _: &u8) -> Result<(), Reject> {
        if shot.range > 5000.0 { Err(Reject::new("too far")) } else { Ok(()) }
    }

    #[event]
    fn spawn_settled(&mut self, cx: &mut Context<Self>, outcome: SpawnOutcome) {
        cx.emit(outcome);
    }
}

const FAR: Shot = Shot { kind: Kind::Bolt, range: 4000.0, is_jammed: false };

fn start(link: Link) -> (Sim, ConnectionId, ActorRef<Gunner>) {
    let mut sim = Sim::new(Classes::new().with::<Controller>().with::<Gunner>().with::<Orb>().with::<Rocket>(), 3);
    let id = sim.join(link.latency(millis(100)));
    sim.set_frame_rate(id, 60);
    let controller = sim.server().spawn(Controller, SpawnParams::player(id));
    let gunner =
        sim.server().spawn(Gunner { bombs: 9, reload: 0.0 }, SpawnParams::default().owner(controller).autonomous());
    sim.run(millis(2000));
    (sim, id, gunner)
}

fn fired(world: &mut World) -> Vec<ActorRef> {
    world.take_emitted::<Fired>().into_iter().map(|fired| fired.0).collect()
}

#[test]
fn ten_thousand_shots_on_a_lossy_link_leave_no_duplicate_no_orphan_and_no_jump() {
    let (mut sim, id, gunner) = start(Link::perfect().loss(0.05));
    let (mut shots, mut began, mut settled) = (BTreeMap::new(), BTreeSet::new(), BTreeMap::new());
    let (mut drawn, mut made, mut strides) = (BTreeMap::<ActorRef<Bolt>, f32>::new(), BTreeSet::new(), Vec::new());
    let (mut ticks, mut quiet) = (0, 0);
    while quiet < 90 {
        (ticks, quiet) = (ticks + 1, quiet + usize::from(shots.len() >= 10_000));
        sim.step_with(|_, world, dt| {
            let count = shots.len();
            let kind = [Kind::Bolt, Kind::Orb, Kind::Rocket][count % 3];
            let shot = Shot { kind, range: [1.0, 150.0, 900.0, 900.0][count % 4], is_jammed: count % 7 == 0 };
            world.update(gunner, |gunner, cx| gunner.drive(cx, (count < 10_000).then_some(shot), dt)).unwrap().unwrap();
            for Fired(actor, shot) in world.take_emitted() {
                assert!(world.info(actor).unwrap().is_predicted_spawn() && shots.insert(actor, shot).is_none());
            }
            world
                .take_emitted::<Began>()
                .into_iter()
                .for_each(|Began(actor)| assert!(began.insert(actor), "{actor:?}"));
            for outcome in world.take_emitted() {
                let (SpawnOutcome::Confirmed(actor) | SpawnOutcome::Refused(actor)) = outcome;
                assert!(settled.insert(actor, outcome == SpawnOutcome::Confirmed(actor)).is_none());
            }
            drawn.retain(|&bolt, _| world.contains(bolt));
            for bolt in world.actors::<Bolt>() {
                let x = world.info(bolt).unwrap().drawn_location().x;
                strides.extend(drawn.insert(bolt, x).map(|last| (x - last) / (SPEED * dt)));
            }
        });
        made.extend(fired(sim.server()));
        // The gunner is shoved now and then, so that its moves are replayed.
        if ticks % 10 == 0 {
            sim.server().update(gunner, |_, cx| cx.set_location(Vector::new(0.0, ticks as f32, 0.0))).unwrap();
        }
    }
    let longest = strides.iter().fold(0.0, |longest, stride| stride.abs().max(longest));
    let uneven = strides.iter().filter(|stride| (*stride - 1.0).abs() > 0.35).count() as f32 / strides.len() as f32;
    println!(
        "{} made; the longest stride was {longest:.2} frames' flight; {:.1}% were uneven",
        made.len(),
        uneven * 100.0
    );
    assert!(sim.client(id).info(gunner).unwrap().corrections() > 1000);
    assert!(began.iter().eq(shots.keys()) && settled.keys().eq(shots.keys()));
    assert!(settled.iter().filter(|(_, is_made)| **is_made).map(|(actor, _)| actor).eq(&made));
    assert!(shots.iter().all(|(actor, shot)| shot.is_jammed != made.contains(actor)));
    assert_eq!(sim.client(id).actors::<Bolt>().count(), 0);
    assert!(longest <= 1.5 && uneven < 0.05, "{longest} {uneven}");
}

#[test]
fn a_predicted_call_spawns_at_once_and_the_servers_actors_take_the_same_handles() {
    let (mut sim, id, gunner) = start(Link::perfect());
    let other = sim.join(Link::perfect());
    sim.client(id).take_changes();
    sim.client(id).update(gunner, |gunner, cx| gunner.throw(cx, FAR, 3)).unwrap();
    let bolts = fired(sim.client(id));
    let info = sim.client(id).info(bolts[0]).unwrap();
    assert_eq!((bolts.len(), info.role(), info.is_predicted_spawn()), (3, Role::SimulatedProxy, true));
    sim.client(id).take_changes();

    sim.run(millis(500));
    assert_eq!(fired(sim.server()), bolts);
    assert!(
        bolts
            .iter()
            .all(|&bolt| sim.client(other).contains(bolt) && !sim.client(id).info(bolt).unwrap().is_predicted_spawn())
    );
    assert_eq!(
        sim.client(id).take_emitted::<SpawnOutcome>(),
        Vec::from_iter(bolts.into_iter().map(SpawnOutcome::Confirmed))
    );
    let is_news = |change: &ActorChange| matches!(change, ActorChange::Appeared(_) | ActorChange::Gone(_));
    assert!(!sim.client(id).take_changes().iter().any(is_news));
    assert_eq!(sim.client(id).get(gunner).unwrap().bombs, 8);
}

#[test]
fn a_rejected_call_takes_back_its_spawn_and_what_it_wrote() {
    let (mut sim, id, gunner) = start(Link::perfect());
    sim.client(id).update(gunner, |gunner, cx| gunner.throw(cx, Shot { range: 9000.0, ..FAR }, 1)).unwrap();
    let bolt = fired(sim.client(id))[0];
    sim.client(id).take_changes();
    assert_eq!(sim.client(id).get(gunner).unwrap().bombs, 8);

    sim.run(millis(400));
    let world = sim.client(id);
    world.take_changes();
    assert_eq!((world.why_gone(bolt), world.get(gunner).unwrap().bombs), (Some(EndReason::Refused), 9));
    assert_eq!(world.take_emitted::<SpawnOutcome>(), [SpawnOutcome::Refused(bolt)]);
}

#[test]
fn spawns_beyond_the_limit_show_when_they_arrive() {
    let (mut sim, id, gunner) = start(Link::perfect());
    sim.client(id).update(gunner, |gunner, cx| gunner.throw(cx, FAR, 40)).unwrap();
    assert_eq!(sim.client(id).actors::<Bolt>().count(), 32);
    sim.run(millis(500));
    assert_eq!(sim.client(id).actors::<Bolt>().count(), 40);
}

#[test]
fn shots_that_the_server_never_hears_of_go_however_the_gunner_is_lost() {
    let losses: [fn(&mut Sim, ConnectionId, ActorRef<Gunner>); 3] = [
        |sim, _, gunner| sim.server().destroy(gunner).unwrap(),
        |sim, _, gunner| sim.server().update(gunner, |_, cx| cx.clear_owner()).unwrap().unwrap(),
        |sim, id, _| sim.server().kick(id, "bye").unwrap(),
    ];
    for lose in losses {
        let (mut sim, id, gunner) = start(Link::perfect());
        lose(&mut sim, id, gunner);
        sim.client(id).update(gunner, |gunner, cx| gunner.drive(cx, Some(FAR), 0.01)).unwrap().unwrap();
        assert_eq!(sim.client(id).actors::<Bolt>().count(), 1);
        sim.run(millis(1500));
        assert_eq!(sim.client(id).actors::<Bolt>().count(), 0);
    }
}

#[test]
fn a_shot_whose_move_is_lost_for_good_is_refused() {
    let (mut sim, id, gunner) = start(Link::perfect());
    sim.set_link(id, Link::perfect().loss(1.0));
    for tick in 0..60 {
        sim.step_with(|_, world, dt| {
            _ = world.update(gunner, |gunner, cx| gunner.drive(cx, (tick == 0).then_some(FAR), dt))
        });
    }
    let bolt = fired(sim.client(id))[0];
    sim.set_link(id, Link::perfect());
    sim.run(millis(1500));
    assert_eq!(sim.client(id).take_emitted::<SpawnOutcome>(), [SpawnOutcome::Refused(bolt)]);
}

#[test]
fn outside_a_step_or_a_predicted_call_only_a_server_spawns() {
    let (mut sim, id, gunner) = start(Link::perfect());
    sim.client(id).update(gunner, |_, cx| fire(cx, FAR)).unwrap();
    sim.server().update(gunner, |_, cx| fire(cx, FAR)).unwrap();
    assert_eq!(sim.client(id).problem_count(ProblemKind::Refused), 1);
    assert_eq!((sim.client(id).actors::<Bolt>().count(), sim.server().actors::<Bolt>().count()), (0, 1));
}
