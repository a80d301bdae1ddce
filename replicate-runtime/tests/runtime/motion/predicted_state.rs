//! What a step changes besides the pose, replicated or not.

use replicate_runtime::ProblemKind;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Toward;

use super::game::{EAST, links, location, lossy, slow};
use super::mage::*;

fn casting(frame: u32) -> Option<Gesture> {
    Some(Gesture { casts: frame.is_multiple_of(5), tires: frame % 60 < 30, ..Gesture::walking() })
}

#[test]
fn a_replicated_field_that_is_predicted_never_runs_backwards_for_its_owner() {
    for (_, link) in links() {
        let mut duel = Duel::new(link, 60, 1);
        let (mage, before, mut last) = (duel.mage, duel.corrections(), [(0, 0.0, 0.0); 2]);
        duel.play(5.0, casting, |is_owner, world| {
            let fields = world.get(mage).unwrap();
            let now = (fields.casts, fields.fatigue, world.drawn(mage, |mage| &mage.fatigue).unwrap());
            let last = std::mem::replace(&mut last[usize::from(is_owner)], now);
            assert!(now.0 >= last.0 && now.1 >= last.1 && now.2 >= last.2, "{now:?} after {last:?}");
        });
        duel.rest();
        assert_eq!((duel.everywhere(|mage| mage.casts), duel.corrections()), ([60; 3], before));
        assert_eq!(duel.sim.client(duel.owner).take_problems(), []);
    }
}

#[test]
fn the_servers_own_changes_reach_the_owner_and_notify_once_whether_it_drives_or_not() {
    for (seed, gesture) in (0..8).zip([Some(Gesture::walking()), None].into_iter().cycle()) {
        let mut duel = Duel::new(lossy().loss(0.2), 60, seed);
        for round in 1..4 {
            duel.on_server(|mage, _| (mage.casts, mage.score) = (round * 10, round));
            duel.play(2.0, |_| gesture, |_, _| {});
            assert_eq!(duel.everywhere(|mage| (mage.casts, mage.score)), [(round * 10, round); 3]);
            let mut heard = duel.sim.client(duel.owner).take_emitted::<Notified>();
            heard.sort_by_key(|notified| notified.0);
            assert_eq!(heard, [Notified("casts", round * 10 - 10, round * 10), Notified("score", round - 1, round)]);
        }
    }
}

#[test]
fn what_the_server_never_got_is_undone_however_prediction_ends() {
    type End = fn(&mut Context<Mage>, ActorRef<super::game::Controller>);
    let ends: [End; 3] = [
        |cx, _| cx.set_remote_role(Role::SimulatedProxy).unwrap(),
        |cx, other| cx.set_owner(other).unwrap(),
        |cx, _| cx.tear_off().unwrap(),
    ];
    for end in ends {
        let mut duel = Duel::new(slow(), 60, 2);
        duel.play(1.0, casting, |_, _| {});
        duel.rest();
        duel.sim.set_link_toward(duel.owner, Toward::Server, slow().loss(1.0));
        duel.play(0.3, casting, |_, _| {});
        assert_eq!(duel.everywhere(|mage| mage.casts), [12, 16, 12]);
        let other = duel.controllers[1];
        duel.on_server(|_, cx| end(cx, other));
        duel.play(1.0, |_| None, |_, _| {});
        assert_eq!(duel.everywhere(|mage| mage.casts), [12; 3]);
    }
}

#[test]
fn a_new_owner_goes_on_from_the_servers_value() {
    let mut duel = Duel::new(lossy(), 60, 3);
    duel.play(1.0, casting, |_, _| {});
    duel.rest();
    let other = duel.controllers[1];
    duel.on_server(|_, cx| cx.set_owner(other).unwrap());
    duel.play(0.5, |_| None, |_, _| {});
    (duel.owner, duel.other) = (duel.other, duel.owner);
    duel.play(1.0, casting, |_, _| {});
    duel.rest();
    assert_eq!(duel.everywhere(|mage| mage.casts), [24; 3]);
}

#[test]
fn short_steps_add_up_in_metres_whatever_the_states_precision() {
    for frame_rate in [30, 240, 1000] {
        let mut duel = Duel::new(slow(), frame_rate, 4);
        let tiring = |_| Some(Gesture { tires: true, walk: EAST * 0.125, ..Gesture::default() });
        duel.play(1.0, tiring, |_, _| {});
        duel.on_server(|mage, _| mage.casts = 1);
        duel.play(1.0, tiring, |_, _| {});
        duel.rest();
        let [truth, predicted, _] = duel.everywhere(|mage| (mage.fatigue, mage.drift.z));
        assert!((truth.0 - 2.0).abs() < 0.04 && (truth.1 - 0.2).abs() < 0.004, "{truth:?} at {frame_rate}");
        assert_eq!((predicted, duel.corrections()), (truth, 1));
        let gone = location(duel.sim.server(), duel.mage).x;
        assert!((gone - 0.25 * PACE).abs() < 0.01, "{gone} at {frame_rate}");
    }
}

#[test]
fn a_press_in_one_very_short_frame_counts_once() {
    let mut duel = Duel::new(slow(), 4000, 5);
    let tapping = |frame: u32| Some(Gesture { casts: frame % 100 == 7, ..Gesture::restless(f64::from(frame) / 4e3) });
    duel.play(1.0, tapping, |_, _| {});
    duel.rest();
    assert_eq!((duel.everywhere(|mage| mage.casts), duel.corrections()), ([40; 3], 0));
}

#[test]
fn turning_a_predicted_actor_outside_its_step_is_reported_and_undone() {
    let mut duel = Duel::new(slow(), 60, 6);
    let world = duel.sim.client(duel.owner);
    world.update(duel.mage, |_, cx| cx.set_location(EAST)).unwrap();
    duel.rest();
    let world = duel.sim.client(duel.owner);
    let [problem] = &world.take_problems()[..] else { panic!("one problem") };
    assert!(problem.kind == ProblemKind::ProxyWrite && problem.detail.contains("outside `step`"), "{problem}");
    assert_eq!(location(world, duel.mage), Vector::ZERO);
}
