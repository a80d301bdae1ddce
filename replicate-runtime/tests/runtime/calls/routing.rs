//! Which machines run a call.

use super::*;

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
    assert_eq!(call_all(scene.sim.server(), scene.radio), [Ok(()), Ok(()), Ok(())]);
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
        assert_eq!(call_all(scene.sim.client(scene.ann), scene.radio), [Ok(()), Ok(()), Ok(())]);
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
    assert_eq!(outcomes, [Err(NotRun::Dropped), Ok(())]);
    scene.sim.run(secs(4));
    assert_eq!(change(&mut scene.sim, scene.radio, |radio, cx| radio.maybe_to_client(cx, 3, "")), Ok(()));
    assert_eq!(scene.ran(), [vec![], vec![2, 3], vec![]]);
    assert_eq!(scene.sim.server().problem_count(ProblemKind::CallDropped), 1);
}

#[test]
fn calls_on_a_temporary_actor_arrive_in_its_first_tick_and_are_dropped_after() {
    let mut scene = scene();
    let flare = scene.sim.server().spawn(Flare::default(), SpawnParams::default().owner(scene.anns)).upcast();
    assert_eq!(call_all(scene.sim.server(), flare), [Ok(()), Ok(()), Ok(())]);
    assert_eq!(scene.ran(), [vec![1, 3], vec![2, 3], vec![3]]);
    assert_eq!(call_all(scene.sim.server(), flare), [Ok(()), Err(NotRun::Dropped), Ok(())]);
    assert_eq!(call_all(scene.sim.client(scene.ann), flare)[0], Err(NotRun::Dropped));
    assert_eq!(scene.ran(), [vec![1, 3], vec![2, 3], vec![]]);
}
