//! How the game plays at a round trip of 200 ms.

use arena_game::level::point;
use arena_game::{Controls, Ferry, Player, Rocket, Weapon};

use crate::Arena;

fn walking(x: f32, y: f32) -> Controls {
    Controls { walk: point(x, y), ..Controls::default() }
}

#[test]
fn a_key_moves_the_own_pawn_in_the_same_frame() {
    let mut arena = Arena::new();
    let pawn = arena.pawn(arena.ann);
    let world = arena.sim.client(arena.ann);
    let before = world.info(pawn).unwrap().drawn_location();
    Player::control(world, walking(1.0, 0.0), 0.02);
    assert!(world.info(pawn).unwrap().drawn_location().is_within(0.1, before + point(5.4, 0.0)));
}

#[test]
fn a_rocket_leaves_in_the_same_frame_and_is_the_servers() {
    let mut arena = Arena::new();
    arena.place(&[(arena.ann, point(100.0, 60.0))]);
    let world = arena.sim.client(arena.ann);
    Player::control(
        world,
        Controls { target: point(900.0, 60.0), fire: Some(Weapon::Launcher), ..Controls::default() },
        0.02,
    );
    let rocket = world.first::<Rocket>();
    assert!(rocket.is_some());
    arena.wait(0.3);
    assert!(
        arena.sim.server().actors::<Rocket>().eq([rocket])
            && arena.sim.client(arena.ann).actors::<Rocket>().eq([rocket])
    );
}

#[test]
fn a_ferry_carries_a_pawn_with_no_correction() {
    let mut arena = Arena::new();
    let (ann, pawn, ferry) = (arena.ann, arena.pawn(arena.ann), arena.sim.server().first::<Ferry>());
    let ahead = arena
        .sim
        .server()
        .info(ferry)
        .map(|ferry| ferry.location() + ferry.velocity().normalize_or_zero() * 10.0)
        .unwrap();
    arena.place(&[(ann, ahead)]);
    let seen = |arena: &mut Arena| {
        arena.sim.client(ann).info(pawn).map(|pawn| (pawn.corrections(), pawn.drawn_location())).unwrap()
    };
    let before = seen(&mut arena);
    arena.wait(3.0);
    let after = seen(&mut arena);
    assert!(after.0 == before.0 && after.1.distance(before.1) > 100.0, "{before:?} {after:?}");
}

#[test]
fn sliding_along_walls_while_firing_needs_almost_no_corrections() {
    let mut arena = Arena::new();
    let (ann, pawn) = (arena.ann, arena.pawn(arena.ann));
    let before = arena.sim.client(ann).info(pawn).unwrap().corrections();
    for (x, y) in [(1.0, 0.2), (-0.3, -1.0), (-1.0, 1.0), (0.0, 1.0), (0.5, -1.0)] {
        arena.play(2.0, &[(ann, Controls { fire: Some(Weapon::Rifle), ..walking(x, y) })]);
    }
    let corrections = arena.sim.client(ann).info(pawn).unwrap().corrections() - before;
    assert!(corrections < 3, "{corrections} in 300 ticks");
}

#[test]
fn shots_at_a_runner_hit_where_it_is_drawn() {
    let mut arena = Arena::new();
    let Arena { ann, bob, cat, .. } = arena;
    arena.place(&[(ann, point(60.0, 500.0)), (bob, point(130.0, 60.0)), (cat, point(800.0, 60.0))]);
    let (rifle, runner) = (arena.pawn(ann), arena.pawn(bob));
    for tick in 0..75 {
        arena.sim.step_with(|id, world, dt| {
            let controls = match world.info(runner).map(|runner| runner.drawn_location()) {
                Ok(target) if id == ann => {
                    Controls { target, fire: (40..66).contains(&tick).then_some(Weapon::Rifle), ..Controls::default() }
                }
                _ if id == bob => walking(0.0, 1.0),
                _ => Controls::default(),
            };
            Player::control(world, controls, dt);
        });
    }
    arena.wait(1.0);
    let fired = u16::from(60 - arena.sim.server().get(rifle).unwrap().ammo.bullets);
    assert!(fired >= 6, "{fired}");
    assert_eq!(arena.sim.server().get(runner).unwrap().health, 100 - 12 * fired);
}
