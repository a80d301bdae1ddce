//! Teleports of a predicted actor. It walks along the ground, so any other height is in between.

use std::io::Cursor;

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::sim::Link;

use super::game::{drawn, jittery, lossy, millis, slow};
use super::mage::*;

fn links() -> impl Iterator<Item = (u64, Link)> {
    (0..).zip([slow(), lossy(), jittery(), jittery().loss(0.2)])
}

/// Sets how far a cast goes on the server and on the owner.
fn set_blinks(duel: &mut Duel, [server, owner]: [f32; 2]) {
    duel.on_server(|mage, _| mage.blink = server);
    duel.sim.client(duel.owner).update(duel.mage, |mage, _| mage.blink = owner).unwrap();
}

/// Walks and casts in these frames. Every frame is drawn at a whole number of tens, and all end at the server's.
fn cast_in(duel: &mut Duel, frames: &[u32]) -> f32 {
    let mage = duel.mage;
    let gesture = |frame| Some(Gesture { casts: frames.contains(&frame), ..Gesture::walking() });
    duel.play(2.5, gesture, |is_owner, world| assert_eq!(drawn(world, mage).z % 10.0, 0.0, "owner: {is_owner}"));
    let height = drawn(duel.sim.server(), mage).z;
    assert_eq!([duel.owner, duel.other].map(|id| drawn(duel.sim.client(id), mage).z), [height; 2]);
    height
}

#[test]
fn nobody_draws_a_frame_in_between_wherever_the_step_teleports() {
    for (seed, link) in links() {
        for blinks in [[10.0, 0.0], [10.0, 10.0], [0.0, 10.0], [10.0, 30.0]] {
            let mut duel = Duel::new(link, 60, seed);
            set_blinks(&mut duel, blinks);
            assert_eq!(cast_in(&mut duel, &[3]), blinks[0]);
            assert_eq!(cast_in(&mut duel, &[3, 4, 7, 20]), 5.0 * blinks[0]);
        }
    }
}

#[test]
fn many_teleports_in_one_tick_are_still_a_teleport() {
    let mut duel = Duel::new(slow(), 60, 1);
    for count in [8, 16] {
        duel.on_server(|_, cx| (0..count).for_each(|_| cx.teleport(cx.location() + UP * 10.0)));
        cast_in(&mut duel, &[]);
    }
    assert_eq!(drawn(duel.sim.server(), duel.mage).z, 240.0);
}

#[test]
fn a_teleport_that_only_a_replay_makes_is_not_eased() {
    let mut duel = Duel::new(slow(), 60, 2);
    set_blinks(&mut duel, [10.0; 2]);
    duel.sim.client(duel.owner).update(duel.mage, |mage, _| mage.practice = 5).unwrap();
    duel.on_server(|mage, _| mage.casts = 5);
    assert_eq!(cast_in(&mut duel, &[1]), 10.0);
}

#[test]
fn a_teleport_that_was_predicted_needs_no_correction_and_a_later_push_is_eased() {
    let mut duel = Duel::new(slow(), 60, 3);
    set_blinks(&mut duel, [10.0; 2]);
    duel.play(0.5, |frame| Some(Gesture { casts: frame == 0, ..Gesture::default() }), |_, _| {});
    assert_eq!(duel.corrections(), 0);
    duel.on_server(|_, cx| cx.set_location(UP * 11.0));
    let (mage, mut between) = (duel.mage, 0);
    duel.play(
        1.0,
        |_| Some(Gesture::default()),
        |is_owner, world| {
            between += u32::from(is_owner && drawn(world, mage).z.fract() != 0.0);
        },
    );
    assert!((7..10).contains(&between), "{between}");
}

#[test]
fn a_player_who_is_given_an_actor_as_it_is_teleported_sees_it_jump() {
    for (seed, link) in links() {
        let mut duel = Duel::new(link, 60, seed);
        let (mage, other) = (duel.mage, duel.controllers[1]);
        duel.on_server(|_, cx| {
            cx.teleport(UP * 10.0);
            cx.set_owner(other).unwrap();
        });
        duel.play(3.0, |_| None, |_, world| assert_eq!(drawn(world, mage).z % 10.0, 0.0));
        assert_eq!(drawn(duel.sim.client(duel.other), mage).z, 10.0);
    }
}

#[test]
fn the_owners_demo_has_nothing_in_between_either() {
    for blinks in [[10.0, 0.0], [10.0, 10.0], [0.0, 10.0]] {
        let mut duel = Duel::new(lossy(), 60, 4);
        let (recording, writer) = Recording::manual(Vec::new());
        duel.sim.client_endpoint(duel.owner).start_recording(recording);
        set_blinks(&mut duel, blinks);
        let (height, mage) = (cast_in(&mut duel, &[30]), duel.mage);
        drop(duel);
        let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
        let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
        while !playback.is_finished() {
            playback.tick(millis(3)).unwrap();
            assert_eq!(drawn(playback.world(), mage).z % 10.0, 0.0);
        }
        assert_eq!(drawn(playback.world(), mage).z, height);
    }
}
