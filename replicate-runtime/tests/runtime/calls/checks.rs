//! What the server checks before it runs a call.

use super::*;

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
    assert_eq!(tune(&mut scene, Vector::ZERO, -1.0, ActorRef::NONE), Ok(()));
    assert_eq!(scene.sim.server().take_problems()[0].to_string(), "`Radio.tune`: negative (connection 1)");
    assert!(scene.sim.is_connected(scene.ann));
    let local = change(&mut scene.sim, scene.radio, |radio, cx| {
        radio.tune(cx, Vector::ZERO, 5000.0, ActorRef::NONE, &mut String::new())
    });
    scene.sim.run(ms(200));
    assert!(local == Err(NotRun::Rejected) && scene.sim.is_connected(scene.ann), "the server's own call kicks nobody");
    assert_eq!(tune(&mut scene, Vector::ZERO, 5000.0, ActorRef::NONE), Ok(()));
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
        assert_eq!(tune(&mut scene, Vector::ZERO, 1.0, target.upcast()), Ok(()));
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
                Ok(Ok(()))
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
            Ok(Ok(()))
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
