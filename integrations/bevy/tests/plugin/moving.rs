//! Moving actors through their entities, and by input.

use bevy::prelude::*;
use replicate_bevy::prelude::*;

use crate::rig::*;

#[test]
fn a_servers_transform_moves_and_turns_its_actor_and_is_left_exact() {
    for (axes, axis) in [
        (Axes::SAME, Vec3::Y),
        (Axes::SAME, Vec3::Z),
        (Axes::Z_UP.scale(0.01), Vec3::Y),
        (Axes::Z_UP, Vec3::X),
        (Axes::SAME, vec3(0.1, 1.0, 0.0).normalize()),
    ] {
        let mut rig = Rig::with(axes, |_| {});
        let barrel = rig.spawn::<Barrel>(SpawnParams::default());
        let (mut wanted, mut last) = (Transform::IDENTITY, Quat::IDENTITY);
        for frame in 0..700_u16 {
            let seconds = f32::from(frame) * FRAME.as_secs_f32();
            wanted =
                Transform::from_xyz(seconds, 2.0, -seconds).with_rotation(Quat::from_axis_angle(axis, 2.0 * seconds));
            *transform(&mut rig.host, barrel) = wanted;
            rig.frame();
            assert_eq!(*transform(&mut rig.host, barrel), wanted);
            let drawn = transform(&mut rig.client, barrel).rotation;
            assert!(drawn.angle_between(std::mem::replace(&mut last, drawn)) < 0.2, "{axes:?} {axis} {frame}");
        }
        rig.run(1.0);
        let shown = *transform(&mut rig.client, barrel);
        assert!(
            shown.translation.abs_diff_eq(wanted.translation, 0.02)
                && shown.rotation.angle_between(wanted.rotation) < 0.002
        );
        rig.assert_no_problems();
    }
}

#[test]
fn a_client_moves_what_it_may_and_the_server_overrules_it() {
    let mut rig = Rig::new();
    let params = rig.for_client();
    let (cart, barrel) = (rig.spawn::<Cart>(params), rig.spawn::<Barrel>(params));
    let walk = |rig: &mut Rig| {
        for _ in 0..200 {
            transform(&mut rig.client, cart).translation.x += SPEED * FRAME.as_secs_f32();
            transform(&mut rig.client, barrel).translation.x += 1.0;
            rig.frame();
        }
        rig.run(1.0);
        let [truth, own] = rig.apps().map(|app| transform(app, cart).translation);
        assert!(truth.abs_diff_eq(own, 0.01), "{truth} {own}");
        truth
    };
    assert!(walk(&mut rig).abs_diff_eq(Vec3::X * 140.0, 0.01));
    transform(&mut rig.host, cart).translation.y = 30.0;
    let end = walk(&mut rig);
    assert!((end.y - 30.0).abs() < 0.01 && end.x > 230.0, "{end}");
    assert_eq!(transform(&mut rig.host, barrel).translation, Vec3::ZERO);
    rig.assert_no_problems();
}

#[test]
fn a_driven_pawn_is_predicted_and_drawn_evenly_between_fixed_steps() {
    let mut rig = Rig::with(Axes::SAME, |app| _ = app.drive::<Runner, _>(|| Vec3::X));
    let params = [SpawnParams::default().owner(net(&mut rig.host).local_player::<Player>()), rig.for_client()];
    let runners = params.map(|params| rig.spawn::<Runner>(params));
    rig.run(1.0);
    let places = |rig: &mut Rig| {
        [transform(&mut rig.host, runners[0]).translation.x, transform(&mut rig.client, runners[1]).translation.x]
    };
    for _ in 0..300 {
        let before = places(&mut rig);
        rig.frame();
        for (after, before) in places(&mut rig).into_iter().zip(before) {
            assert!((after - before - SPEED * FRAME.as_secs_f32()).abs() < 0.05, "{before} {after}");
        }
    }
    let lead = places(&mut rig)[1] - transform(&mut rig.host, runners[1]).translation.x;
    assert!((2.0..25.0).contains(&lead), "{lead}");
    rig.assert_no_problems();
}

#[test]
fn under_a_tight_budget_what_is_in_front_by_bevys_axes_is_fresher() {
    for axes in [Axes::SAME, Axes::Z_UP] {
        let mut rig = Rig::with(axes, |_| {});
        let (player, turn) = (net(&mut rig.client).local_player::<Player>(), Quat::from_rotation_y(1.0));
        rig.update(player, |_, cx| cx.set_rotation(axes.rotation_to_actor(turn, Rotator::ZERO)));
        let groups = [Vec3::NEG_Z, Vec3::Z].map(|way| {
            let place = SpawnParams::at(axes.to_actor(turn * way * 1000.0));
            (0..60).map(|_| net(&mut rig.host).spawn(Runner, place)).collect::<Vec<_>>()
        });
        rig.run(2.0);
        let connection = net(&mut rig.host).connections().next().unwrap();
        net(&mut rig.host).server_mut().unwrap().set_bytes_per_second(connection, 2000).unwrap();
        let mut lags = [0.0; 2];
        for _ in 0..600 {
            for (lag, group) in lags.iter_mut().zip(&groups) {
                for &runner in group {
                    rig.update(runner, |_, cx| cx.set_location(cx.location() + Vector::new(0.1, 0.0, 0.0)));
                    let [truth, seen] = rig.apps().map(|app| net(app).info(runner).unwrap().location().x);
                    *lag += truth - seen;
                }
            }
            rig.frame();
        }
        assert!(lags[0] < 0.85 * lags[1], "{axes:?}: {lags:?}");
    }
}
