//! What a client is never sent.

use arena_game::level::{CENTRE, point};
use arena_game::{Ammo, Door, all};

use crate::Arena;

#[test]
fn an_enemy_is_sent_only_while_no_wall_hides_it() {
    let mut arena = Arena::new();
    let (ann, bob, bobs_pawn) = (arena.ann, arena.bob, arena.pawn(arena.bob));
    assert!(!arena.sim.client(ann).contains(bobs_pawn));
    arena.place(&[(bob, point(200.0, 500.0))]);
    assert!(arena.sim.client(ann).contains(bobs_pawn));
    arena.place(&[(bob, point(300.0, 500.0))]);
    assert!(!arena.sim.client(ann).contains(bobs_pawn));
}

#[test]
fn a_shut_door_hides_the_vault_and_opens_for_whoever_comes_near() {
    let mut arena = Arena::new();
    let (ann, bob, bobs_pawn) = (arena.ann, arena.bob, arena.pawn(arena.bob));
    let open_doors = |arena: &mut Arena| all::<Door>(arena.sim.client(ann)).filter(|(_, door)| door.is_open).count();
    arena.place(&[(ann, point(522.0, 500.0)), (bob, CENTRE)]);
    assert_eq!((open_doors(&mut arena), arena.sim.client(ann).contains(bobs_pawn)), (0, false));
    arena.place(&[(ann, point(600.0, 500.0))]);
    assert_eq!((open_doors(&mut arena), arena.sim.client(ann).contains(bobs_pawn)), (1, true));
}

#[test]
fn only_its_owner_knows_a_pawns_ammo() {
    let mut arena = Arena::new();
    let anns_pawn = arena.pawn(arena.ann);
    assert_eq!(arena.sim.client(arena.ann).get(anns_pawn).unwrap().ammo, Ammo::FULL);
    assert_eq!(arena.sim.client(arena.cat).get(anns_pawn).unwrap().ammo, Ammo::default());
}

#[test]
fn only_teammates_know_where_a_hidden_player_is() {
    let mut arena = Arena::new();
    let Arena { ann, bob, cat, .. } = arena;
    arena.place(&[(ann, CENTRE - point(0.0, 4.0))]);
    let anns_pawn = arena.pawn(ann);
    assert!(!arena.sim.client(cat).contains(anns_pawn));
    assert_eq!(arena.row(ann, cat).beacon, Some(point(800.0, 496.0)));
    assert_eq!(arena.row(ann, bob).beacon, None);
}
