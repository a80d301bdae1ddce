//! Where calls run, and what is promised about their arrival.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, DisconnectReason, Limits, ProblemKind, ServerConfig, World};

use crate::support::*;

type Outcome = Result<(), NotRun>;

/// The number that a call carried.
#[derive(Debug, PartialEq, PartialOrd)]
struct Got(u32);

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0)]
struct Radio {
    #[replicated]
    volume: u32,
    #[replicated]
    noise: String,
}

#[actor]
impl Radio {
    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        note(cx, "destroyed");
    }

    #[rpc(server, reliable)]
    fn tell_server(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(server, reliable, simulated)]
    fn tell_server_simulated(&mut self, _: &mut Context<Self>) -> Outcome {
        Ok(())
    }

    #[rpc(client, reliable)]
    fn tell_client(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        note(cx, format!("{number} at volume {}", self.volume));
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(multicast, reliable)]
    fn tell_all(&mut self, cx: &mut Context<Self>, number: u32) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(client, unreliable)]
    fn maybe_to_client(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(client, sequenced)]
    fn newest_to_client(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) {
        cx.emit(Got(number));
    }

    #[rpc(server, sequenced, max_size = 20_000)]
    fn newest_to_server(&mut self, cx: &mut Context<Self>, number: u32, _padding: &str) -> Outcome {
        cx.emit(Got(number));
        Ok(())
    }

    #[rpc(server, reliable, rate = 10)]
    fn chat(&mut self, cx: &mut Context<Self>, number: u32) {
        cx.emit(Got(number));
    }

    #[rpc(server, reliable, validate)]
    fn tune(
        &mut self,
        cx: &mut Context<Self>,
        _aim: Vector,
        frequency: f32,
        target: ActorRef,
        reply: &mut String,
    ) -> Outcome {
        *reply = "tuned".into();
        note(cx, format!("tuned to {frequency}, with a target: {}", target.is_some()));
        Ok(())
    }

    fn validate_tune(
        &self,
        _: &Context<Self>,
        _: &Vector,
        frequency: &f32,
        _: &ActorRef,
        _: &String,
    ) -> Result<(), Reject> {
        match *frequency {
            ..0.0 => Err(Reject::new("negative")),
            1000.0.. => Err(Reject::kick("jamming")),
            _ => Ok(()),
        }
    }

    #[rpc(client, reliable)]
    fn point_at(&mut self, cx: &mut Context<Self>, target: ActorRef<Radio>) {
        note(cx, format!("resolved: {}", cx.contains(target)));
    }

    #[rpc(client, reliable)]
    #[expect(clippy::too_many_arguments, reason = "their cost is what is measured")]
    fn wide(
        &mut self,
        _: &mut Context<Self>,
        _: u64,
        _: f64,
        _: String,
        _: Vec<u32>,
        _: Option<i32>,
        _: Vector,
        _: Quat,
        _: [u32; 8],
    ) {
    }

    #[rpc(client, reliable)]
    fn narrow(&mut self, _: &mut Context<Self>) {}
}

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Flare {
    #[actor(base)]
    radio: Radio,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Flare>()
}

fn got(world: &mut World) -> Vec<u32> {
    world.take_emitted::<Got>().into_iter().map(|Got(number)| number).collect()
}

struct Scene {
    sim: Sim,
    ann: ConnectionId,
    anns: ActorRef<Player>,
    bob: ConnectionId,
    bobs: ActorRef<Player>,
    /// Ann's.
    radio: ActorRef<Radio>,
}

fn scene_with(link: Link, config: ServerConfig) -> Scene {
    let mut sim = sim_with(classes(), config);
    let ((ann, anns), (bob, bobs)) = (join(&mut sim, link), join(&mut sim, link));
    let radio = sim.server().spawn(Radio::default(), SpawnParams::default().owner(anns));
    sim.run(secs(3));
    Scene { sim, ann, anns, bob, bobs, radio }
}

fn scene() -> Scene {
    scene_with(Link::perfect(), ServerConfig::default())
}

/// Calls the server, client and multicast functions with 1, 2 and 3.
fn call_all(world: &mut World, radio: ActorRef<Radio>) -> [Outcome; 3] {
    world
        .update(radio, |radio, cx| [radio.tell_server(cx, 1), radio.tell_client(cx, 2), radio.tell_all(cx, 3)])
        .unwrap()
}

impl Scene {
    /// What has run on the server, for Ann and for Bob, once all has arrived.
    fn ran(&mut self) -> [Vec<u32>; 3] {
        self.sim.run(ms(200));
        [got(self.sim.server()), got(self.sim.client(self.ann)), got(self.sim.client(self.bob))]
    }
}

#[test]
fn every_call_runs_here_in_standalone_play_and_on_a_clients_own_actor() {
    let mut standalone = Sim::builder(classes()).standalone().build().unwrap();
    let player = standalone.server().spawn(Player::default(), SpawnParams::local_player());
    let radio = standalone.server().spawn(Radio::default(), SpawnParams::default().owner(player));
    assert_eq!(call_all(standalone.server(), radio), [Ok(()); 3]);

    let mut scene = scene();
    let local = scene.sim.client(scene.ann).spawn(Radio::default(), SpawnParams::default().owner(scene.anns));
    assert_eq!(call_all(scene.sim.client(scene.ann), local), [Ok(()); 3]);
    assert_eq!(scene.ran(), [vec![], vec![1, 2, 3], vec![]]);
}

#[test]
fn on_the_server_a_client_call_goes_to_the_owner_alone_and_a_multicast_everywhere() {
    let mut scene = scene();
    assert_eq!(call_all(scene.sim.server(), scene.radio), [Ok(()), Err(NotRun::Sent), Ok(())]);
    assert_eq!(scene.ran(), [vec![1, 3], vec![2, 3], vec![3]]);
}

#[test]
fn on_the_server_a_client_call_runs_there_if_no_connection_owns_the_actor_or_it_is_not_replicated() {
    let mut scene = scene();
    let unowned = scene.sim.server().spawn(Radio::default(), SpawnParams::default());
    assert_eq!(call_all(scene.sim.server(), unowned), [Ok(()); 3]);
    assert_eq!(scene.ran(), [vec![1, 2, 3], vec![3], vec![3]]);
    let private =
        scene.sim.server().spawn(Radio::default(), SpawnParams::default().owner(scene.anns).remote_role(Role::None));
    assert_eq!(call_all(scene.sim.server(), private), [Ok(()); 3]);
    assert_eq!(scene.ran(), [vec![1, 2, 3], vec![], vec![]]);
}

#[test]
fn the_owning_client_sends_server_calls_whatever_its_proxy_role() {
    let mut scene = scene();
    for role in [Role::DumbProxy, Role::SimulatedProxy, Role::AutonomousProxy] {
        change(&mut scene.sim, scene.radio, |_, cx| cx.set_remote_role(role)).unwrap();
        scene.sim.step();
        assert_eq!(call_all(scene.sim.client(scene.ann), scene.radio), [Err(NotRun::Sent), Ok(()), Ok(())]);
        assert_eq!(scene.ran(), [vec![1], vec![2, 3], vec![]]);
    }
}

#[test]
fn another_client_never_sends_a_server_call_and_runs_it_only_if_it_is_simulated() {
    let mut scene = scene();
    assert_eq!(call_all(scene.sim.client(scene.bob), scene.radio), [Err(NotRun::Absorbed), Ok(()), Ok(())]);
    assert_eq!(
        scene.sim.client(scene.bob).update(scene.radio, |radio, cx| radio.tell_server_simulated(cx)),
        Ok(Ok(()))
    );
    assert_eq!(scene.ran(), [vec![], vec![], vec![2, 3]]);
    assert_eq!(scene.sim.server().problem_count(ProblemKind::CallNotOwned), 0);
}

#[test]
fn an_unreliable_call_on_a_saturated_connection_is_dropped_and_a_reliable_one_is_not() {
    let mut scene = scene_with(Link::perfect(), ServerConfig::default().bytes_per_second(3000));
    change(&mut scene.sim, scene.radio, |radio, _| radio.noise = "x".repeat(6000));
    scene.sim.step();
    let outcomes =
        change(&mut scene.sim, scene.radio, |radio, cx| [radio.maybe_to_client(cx, 1, ""), radio.tell_client(cx, 2)]);
    assert_eq!(outcomes, [Err(NotRun::Dropped), Err(NotRun::Sent)]);
    scene.sim.run(secs(4));
    assert_eq!(change(&mut scene.sim, scene.radio, |radio, cx| radio.maybe_to_client(cx, 3, "")), Err(NotRun::Sent));
    assert_eq!(scene.ran(), [vec![], vec![2, 3], vec![]]);
    assert_eq!(scene.sim.server().problem_count(ProblemKind::CallDropped), 1);
}

#[test]
fn calls_on_a_temporary_actor_arrive_in_its_first_tick_and_are_dropped_after() {
    let mut scene = scene();
    let flare = scene.sim.server().spawn(Flare::default(), SpawnParams::default().owner(scene.anns)).upcast();
    assert_eq!(call_all(scene.sim.server(), flare), [Ok(()), Err(NotRun::Sent), Ok(())]);
    assert_eq!(scene.ran(), [vec![1, 3], vec![2, 3], vec![3]]);
    assert_eq!(call_all(scene.sim.server(), flare), [Ok(()), Err(NotRun::Dropped), Ok(())]);
    assert_eq!(call_all(scene.sim.client(scene.ann), flare)[0], Err(NotRun::Dropped));
    assert_eq!(scene.ran(), [vec![1, 3], vec![2, 3], vec![]]);
}

fn tune(scene: &mut Scene, aim: Vector, frequency: f32, target: ActorRef) -> Outcome {
    let mut reply = String::from("untouched");
    let outcome =
        scene.sim.client(scene.ann).update(scene.radio, |radio, cx| radio.tune(cx, aim, frequency, target, &mut reply));
    scene.sim.run(ms(200));
    assert_eq!(reply, "untouched");
    outcome.unwrap()
}

#[test]
fn a_validator_drops_a_call_or_kicks_its_caller() {
    let mut scene = scene();
    assert_eq!(tune(&mut scene, Vector::ZERO, -1.0, ActorRef::NONE), Err(NotRun::Sent));
    assert_eq!(scene.sim.server().take_problems()[0].to_string(), "`Radio.tune`: negative (connection 1)");
    assert!(scene.sim.is_connected(scene.ann));
    let local = change(&mut scene.sim, scene.radio, |radio, cx| {
        radio.tune(cx, Vector::ZERO, 5000.0, ActorRef::NONE, &mut String::new())
    });
    scene.sim.run(ms(200));
    assert!(local == Err(NotRun::Rejected) && scene.sim.is_connected(scene.ann), "the server's own call kicks nobody");
    assert_eq!(tune(&mut scene, Vector::ZERO, 5000.0, ActorRef::NONE), Err(NotRun::Sent));
    assert_eq!(
        scene.sim.client_endpoint(scene.ann).disconnect_reason(),
        Some(&DisconnectReason::Kicked("jamming".into()))
    );
    assert_eq!(notes(scene.sim.server()), NOTHING);
}

#[test]
fn a_client_cannot_send_a_nan_or_an_infinity_and_its_local_handles_arrive_as_none() {
    let mut scene = scene();
    assert_eq!(tune(&mut scene, x(f32::NAN), 1.0, ActorRef::NONE), Err(NotRun::Rejected));
    assert_eq!(tune(&mut scene, Vector::ZERO, f32::INFINITY, ActorRef::NONE), Err(NotRun::Rejected));
    let (local, shared) = (scene.sim.client(scene.ann).spawn(Radio::default(), SpawnParams::default()), scene.radio);
    for target in [local, shared] {
        assert_eq!(tune(&mut scene, Vector::ZERO, 1.0, target.upcast()), Err(NotRun::Sent));
    }
    assert_eq!(notes(scene.sim.server()), ["tuned to 1, with a target: false", "tuned to 1, with a target: true"]);
}

#[test]
fn a_call_that_loses_a_race_is_dropped_and_counted_and_later_calls_run() {
    let races: [fn(&mut Scene, ActorRef<Radio>); 2] = [
        |scene, radio| scene.sim.server().destroy(radio).unwrap(),
        |scene, radio| change(&mut scene.sim, radio, |_, cx| cx.set_owner(scene.bobs)).unwrap(),
    ];
    for race in races {
        let mut scene = scene_with(Link::perfect().latency(ms(50)), ServerConfig::default());
        let contested = scene.sim.server().spawn(Radio::default(), SpawnParams::default().owner(scene.anns));
        scene.sim.run(ms(300));
        for (radio, number) in [(contested, 1), (scene.radio, 2)] {
            assert_eq!(
                scene.sim.client(scene.ann).update(radio, |radio, cx| radio.tell_server(cx, number)),
                Ok(Err(NotRun::Sent))
            );
        }
        race(&mut scene, contested);
        assert_eq!(scene.ran()[0], [2]);
        assert_eq!(scene.sim.server().problem_count(ProblemKind::CallNotOwned), 1);
        assert!(scene.sim.is_connected(scene.ann));
    }
}

#[test]
fn over_a_rate_reliable_calls_wait_their_turn() {
    let mut scene = scene();
    scene
        .sim
        .client(scene.ann)
        .update(scene.radio, |radio, cx| (0..40).for_each(|number| radio.chat(cx, number)))
        .unwrap();
    scene.sim.run(ms(1100));
    let mut ran = got(scene.sim.server());
    assert!((19..=21).contains(&ran.len()), "a second's burst and a second's rate, but {}", ran.len());
    scene.sim.run(ms(2100));
    ran.extend(got(scene.sim.server()));
    assert_eq!(ran, Vec::from_iter(0..40));
}

#[test]
fn over_a_rate_other_calls_are_dropped() {
    let mut scene = scene_with(Link::perfect(), ServerConfig::default().limits(Limits::default().calls_per_second(20)));
    for number in 0..50 {
        assert_eq!(
            scene.sim.client(scene.ann).update(scene.radio, |radio, cx| radio.newest_to_server(cx, number, "")),
            Ok(Err(NotRun::Sent))
        );
    }
    scene.sim.run(secs(3));
    assert_eq!(got(scene.sim.server()), Vec::from_iter(0..20));
    assert_eq!(scene.sim.server().problem_count(ProblemKind::CallOverRate), 30);
}

#[test]
fn an_honest_backlog_after_an_outage_loses_nothing() {
    let mut scene = scene();
    scene.sim.set_link(scene.ann, Link::perfect().loss(1.0));
    for tick in 0..150 {
        scene
            .sim
            .client(scene.ann)
            .update(scene.radio, |radio, cx| (0..25).for_each(|call| _ = radio.tell_server(cx, tick * 25 + call)))
            .unwrap();
        scene.sim.step();
    }
    scene.sim.set_link(scene.ann, Link::perfect());
    scene.sim.run(secs(5));
    assert_eq!(got(scene.sim.server()), Vec::from_iter(0..3750));
}

#[test]
fn reliable_calls_arrive_once_and_in_order_across_actors_on_a_bad_link() {
    let mut scene = scene_with(bad_link(), ServerConfig::default());
    let radios = [scene.radio, scene.sim.server().spawn(Radio::default(), SpawnParams::default().owner(scene.anns))];
    scene.sim.run(secs(2));
    for number in 0..600 {
        let radio = radios[number as usize % 2];
        change(&mut scene.sim, radio, |radio, cx| {
            if number % 3 == 0 { radio.tell_all(cx, number) } else { radio.tell_client(cx, number) }
        })
        .ok();
        scene.sim.client(scene.ann).update(radio, |radio, cx| radio.tell_server(cx, 1000 + number)).unwrap().ok();
        if number % 4 == 0 {
            scene.sim.step();
        }
    }
    scene.sim.run(secs(5));
    let [mut on_server, for_ann, for_bob] = scene.ran();
    on_server.retain(|&number| number >= 1000);
    assert_eq!(
        [on_server, for_ann, for_bob],
        [(1000..1600).collect(), Vec::from_iter(0..600), (0..600).step_by(3).collect()]
    );
}

#[test]
fn a_spawn_calls_and_a_destroy_in_one_tick_are_all_delivered() {
    let mut scene = scene();
    let radio =
        scene.sim.server().spawn(Radio { volume: 4, ..Radio::default() }, SpawnParams::default().owner(scene.anns));
    change(&mut scene.sim, radio, |radio, cx| {
        [radio.tell_client(cx, 1), radio.maybe_to_client(cx, 2, ""), radio.tell_all(cx, 3)].len()
    });
    scene.sim.server().destroy(radio).unwrap();
    assert_eq!(scene.ran(), [vec![3], vec![1, 2, 3], vec![3]]);
    assert_eq!(notes(scene.sim.client(scene.ann)), ["1 at volume 4", "destroyed"]);
}

#[test]
fn a_multicast_opens_no_channel_for_an_old_actor_and_late_joiners_never_get_it() {
    let mut scene = scene();
    let far = scene.sim.server().spawn(Radio::default(), SpawnParams::at(x(5000.0)));
    change(&mut scene.sim, far, |radio, cx| radio.tell_all(cx, 1)).unwrap();
    scene.sim.step();
    change(&mut scene.sim, far, |radio, cx| {
        radio.tell_all(cx, 2).unwrap();
        cx.set_location(Vector::ZERO);
    });
    let (late, _) = join(&mut scene.sim, Link::perfect());
    scene.sim.run(ms(300));
    assert_eq!(scene.ran(), [vec![1, 2], vec![], vec![]]);
    assert!(got(scene.sim.client(late)).is_empty() && scene.sim.client(late).contains(far));
}

#[test]
fn a_call_waits_for_its_actors_large_opening() {
    let mut scene = scene_with(bad_link(), ServerConfig::default());
    let radio = Radio { volume: 1, noise: "x".repeat(50_000) };
    let radio = scene.sim.server().spawn(radio, SpawnParams::default().owner(scene.anns));
    scene.sim.step();
    change(&mut scene.sim, radio, |radio, cx| radio.tell_client(cx, 9)).ok();
    scene.sim.server().destroy(radio).unwrap();
    scene.sim.run(secs(8));
    assert_eq!(notes(scene.sim.client(scene.ann)), ["9 at volume 1", "destroyed"]);
    assert_eq!(notes(scene.sim.client(scene.bob)), ["destroyed"]);
}

#[test]
fn unreliable_calls_may_be_lost_or_reordered_but_never_run_twice() {
    let mut scene = scene_with(bad_link(), ServerConfig::default());
    for number in 0..300 {
        change(&mut scene.sim, scene.radio, |radio, cx| radio.maybe_to_client(cx, number, "")).ok();
        scene.sim.step();
    }
    let mut ran = scene.ran()[1].clone();
    assert!(!ran.is_sorted() && (190..260).contains(&ran.len()), "{}", ran.len());
    ran.sort_unstable();
    assert!(ran.is_sorted_by(|a, b| a < b));
}

#[test]
fn sequenced_calls_never_run_after_a_later_one_whatever_their_size() {
    let mut scene = scene_with(bad_link(), ServerConfig::default());
    for number in 0..600 {
        let padding = "x".repeat(if number % 31 == 0 { 2500 } else { 1 });
        change(&mut scene.sim, scene.radio, |radio, cx| radio.newest_to_client(cx, number, &padding));
        scene
            .sim
            .client(scene.ann)
            .update(scene.radio, |radio, cx| radio.newest_to_server(cx, number, &padding))
            .unwrap()
            .ok();
        if number % 2 == 0 {
            scene.sim.step();
        }
    }
    for ran in &scene.ran()[..2] {
        assert!(ran.is_sorted_by(|a, b| a < b) && ran.len() > 250, "{}", ran.len());
    }
}

#[test]
fn unreliable_calls_larger_than_a_packet_arrive_and_one_over_its_limit_is_refused_at_once() {
    let mut scene = scene();
    change(&mut scene.sim, scene.radio, |radio, cx| radio.maybe_to_client(cx, 1, &"x".repeat(9000))).ok();
    let outcomes = [19_000, 21_000].map(|size| {
        scene
            .sim
            .client(scene.ann)
            .update(scene.radio, |radio, cx| radio.newest_to_server(cx, size, &"x".repeat(size as usize)))
            .unwrap()
    });
    scene.sim.run(ms(300));
    assert_eq!(outcomes, [Err(NotRun::Sent), Err(NotRun::Rejected)]);
    assert_eq!(scene.ran(), [vec![19_000], vec![1], vec![]]);
    let problem = scene.sim.client(scene.ann).take_problems().remove(0).to_string();
    assert!(
        problem.starts_with("`Radio.newest_to_server`: its arguments take 21")
            && problem.contains("the limit is 20000"),
        "{problem}"
    );
}

#[test]
fn a_call_goes_out_ahead_of_the_field_changes_of_its_tick() {
    let mut scene = scene();
    change(&mut scene.sim, scene.radio, |radio, cx| {
        radio.volume = 11;
        radio.tell_client(cx, 1).ok();
    });
    scene.sim.step();
    assert_eq!(notes(scene.sim.client(scene.ann)), ["1 at volume 0"]);
    assert_eq!(scene.sim.client(scene.ann).get(scene.radio).unwrap().volume, 11);
}

#[test]
fn an_argument_at_its_null_value_costs_one_bit() {
    let mut scene = scene();
    let mut cost = |call: fn(&mut Radio, &mut Context<Radio>)| {
        bytes_during(&mut scene.sim, scene.ann, |sim| {
            change(sim, scene.radio, |radio, cx| (0..100).for_each(|_| call(radio, cx)));
            sim.step();
        })
    };
    let narrow = cost(Radio::narrow);
    let wide =
        cost(|radio, cx| radio.wide(cx, 0, 0.0, String::new(), Vec::new(), None, Vector::ZERO, Quat::IDENTITY, [0; 8]));
    assert!((95..=105).contains(&(wide - narrow)), "{narrow} and {wide}");
}

#[test]
fn a_call_that_names_an_absent_actor_holds_nothing_up() {
    let mut scene = scene();
    let far = scene.sim.server().spawn(Radio::default(), SpawnParams::at(x(5000.0)));
    scene.sim.drop_next(scene.ann, Toward::Client, 1);
    change(&mut scene.sim, scene.radio, |radio, cx| {
        radio.point_at(cx, far);
        radio.point_at(cx, cx.this());
    });
    scene.sim.run(ms(500));
    assert_eq!(notes(scene.sim.client(scene.ann)), ["resolved: false", "resolved: true"]);
}
