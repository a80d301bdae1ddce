//! Calls' arrival, order and cost.

use super::*;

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
    assert_eq!(outcomes, [Ok(()), Err(NotRun::Rejected)]);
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
