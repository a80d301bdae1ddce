//! The vehicle.

use arena_game::level::{CENTRE, point};
use arena_game::{Ammo, Controls, Pawn, Player, Tank};
use replicate_runtime::{ActorRef, Role};

use crate::Arena;

fn use_tank(arena: &mut Arena) {
    Player::control(arena.sim.client(arena.ann), Controls { use_tank: true, ..Controls::default() }, 0.0);
    arena.wait(1.5);
}

/// The game, Ann's soldier, and the tank that she is in.
fn with_ann_in_the_tank() -> (Arena, ActorRef<Pawn>, ActorRef<Pawn>) {
    let mut arena = Arena::new();
    let (soldier, tank) = (arena.pawn(arena.ann), arena.sim.server().actors::<Tank>().next().unwrap().upcast());
    use_tank(&mut arena);
    assert_eq!(arena.pawn(arena.ann), soldier, "it was out of reach");
    arena.place(&[(arena.ann, CENTRE - point(50.0, 0.0))]);
    use_tank(&mut arena);
    assert_eq!(arena.pawn(arena.ann), tank);
    (arena, soldier, tank)
}

#[test]
fn a_driver_steers_the_tank_and_gets_out_where_it_stands() {
    let (mut arena, soldier, tank) = with_ann_in_the_tank();
    let Arena { ann, bob, .. } = arena;
    assert_eq!(arena.sim.client(ann).get(tank).unwrap().ammo, Ammo::FULL);
    let east = Controls { walk: point(1.0, 0.0), ..Controls::default() };
    arena.play(0.5, &[(ann, east)]);
    use_tank(&mut arena);

    let place = arena.sim.client(bob).info(tank).unwrap().location();
    assert!(place.is_within(15.0, CENTRE + point(90.0, 0.0)), "{place:?}");
    assert_eq!(arena.sim.client(ann).info(tank).unwrap().role(), Role::SimulatedProxy);
    assert!(arena.sim.client(ann).info(soldier).unwrap().location().is_within(1.0, place));

    arena.play(0.5, &[(ann, Controls { walk: point(-1.0, 0.0), ..Controls::default() })]);
    arena.wait(1.0);
    assert!(arena.sim.server().info(soldier).unwrap().location().x < place.x - 100.0);
    assert_eq!(arena.sim.client(bob).info(tank).unwrap().location(), place);
}

#[test]
fn the_tank_stays_when_its_driver_leaves_the_game() {
    let (mut arena, soldier, tank) = with_ann_in_the_tank();
    arena.sim.leave(arena.ann);
    arena.wait(2.0);
    let world = arena.sim.client(arena.bob);
    assert!(world.get(tank).unwrap().player.is_none() && !world.contains(soldier));
    assert_eq!(arena.feed(arena.bob).last().unwrap(), "* Ann left");
}

#[test]
fn a_driver_dies_with_the_tank_and_another_tank_comes() {
    let (mut arena, soldier, tank) = with_ann_in_the_tank();
    arena.exec(arena.ann, "give_up");
    arena.wait(12.0);
    let world = arena.sim.client(arena.ann);
    assert!(!world.contains(soldier) && !world.contains(tank));
    assert_eq!(world.actors::<Tank>().count(), 1);
    assert_eq!(arena.row(arena.ann, arena.bob).deaths, 1);
    assert!(arena.pawn(arena.ann).is_some());
}
