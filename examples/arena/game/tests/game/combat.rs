//! Shots, deaths and supplies.

use arena_game::level::point;
use arena_game::{Ammo, Controls, Effect, Game, Pawn, Player, Rocket, Weapon, all};
use replicate_runtime::{ConnectionId, Vector};

use crate::Arena;

const HERE: Vector = point(100.0, 60.0);
const THERE: Vector = point(500.0, 60.0);

fn firing(weapon: Weapon) -> Controls {
    Controls { target: THERE, fire: Some(weapon), ..Controls::default() }
}

fn on_server(arena: &mut Arena, id: ConnectionId) -> &Pawn {
    let pawn = arena.pawn(id);
    arena.sim.server().get(pawn).unwrap()
}

#[test]
fn a_kill_scores_leaves_a_body_and_gives_the_victim_a_new_life() {
    let mut arena = Arena::new();
    let Arena { ann, bob, cat, .. } = arena;
    arena.place(&[(ann, HERE), (bob, THERE)]);
    let body = arena.pawn(bob);
    arena.play(2.5, &[(ann, firing(Weapon::Rifle))]);
    arena.wait(3.0);

    assert!(!arena.sim.server().contains(body));
    let copy = arena.sim.client(ann).info(body).unwrap();
    assert!(copy.has_authority() && copy.location().x > THERE.x + 20.0, "{:?}", copy.location());
    assert_eq!(on_server(&mut arena, bob).health, 100);
    assert_eq!((arena.row(ann, cat).kills, arena.row(bob, cat).deaths), (1, 1));
    assert_eq!(all::<Game>(arena.sim.client(cat)).next().unwrap().1.score, [1, 0]);
    assert_eq!(arena.feed(cat).last().unwrap(), "* Ann killed Bob");
    arena.wait(4.0);
    assert!(!arena.sim.client(ann).contains(body));
}

#[test]
fn a_teammate_is_not_hurt() {
    let mut arena = Arena::new();
    let Arena { ann, cat, .. } = arena;
    arena.place(&[(ann, HERE), (cat, THERE)]);
    arena.play(1.0, &[(ann, firing(Weapon::Rifle))]);
    assert!(on_server(&mut arena, ann).ammo.bullets < Ammo::FULL.bullets);
    assert_eq!(on_server(&mut arena, cat).health, 100);
}

#[test]
fn a_rocket_is_sent_once_and_explodes_on_every_machine() {
    let mut arena = Arena::new();
    let Arena { ann, bob, .. } = arena;
    arena.place(&[(ann, HERE), (bob, THERE)]);
    arena.sim.client_endpoint(bob).measure_traffic(true);
    arena.play(0.1, &[(ann, firing(Weapon::Launcher))]);
    arena.wait(2.0);

    let traffic = arena.sim.client_endpoint(bob).take_traffic();
    assert_eq!(traffic.class("Rocket").unwrap().member("movement").unwrap().count, 1);
    assert!((1..60).contains(&on_server(&mut arena, bob).health));
    for id in [ann, bob] {
        let effects = arena.sim.client(id).take_emitted::<Effect>();
        assert!(effects.iter().any(|effect| matches!(effect, Effect::Explosion(at) if at.is_within(40.0, THERE))));
        assert_eq!(arena.sim.client(id).actors::<Rocket>().count(), 0);
    }
}

#[test]
fn a_long_tick_does_not_carry_a_rocket_through_its_target() {
    let mut arena = Arena::new();
    let Arena { ann, bob, .. } = arena;
    arena.place(&[(ann, HERE), (bob, THERE)]);
    arena.play(0.4, &[(ann, firing(Weapon::Launcher))]);
    assert_eq!(arena.sim.server().actors::<Rocket>().count(), 1);
    arena.sim.server_endpoint().tick(std::time::Duration::from_millis(900));
    assert!(on_server(&mut arena, bob).health < 60);
}

#[test]
fn a_client_whose_clock_runs_fast_fires_no_faster() {
    let mut arena = Arena::new();
    for _ in 0..60 {
        arena.sim.step_with(|_, world, dt| Player::control(world, firing(Weapon::Rifle), dt * 4.0));
    }
    let ann = arena.ann;
    let fired = Ammo::FULL.bullets - on_server(&mut arena, ann).ammo.bullets;
    assert!((1..=20).contains(&fired), "{fired} shots in two seconds");
}

#[test]
fn a_pickup_refills_ammo() {
    let mut arena = Arena::new();
    let (ann, pawn) = (arena.ann, arena.pawn(arena.ann));
    arena.play(1.0, &[(ann, firing(Weapon::Rifle))]);
    arena.wait(0.5);
    assert_ne!(arena.sim.client(ann).get(pawn).unwrap().ammo, Ammo::FULL);
    arena.place(&[(ann, point(490.0, 235.0))]);
    assert_eq!(arena.sim.client(ann).get(pawn).unwrap().ammo, Ammo::FULL);
    assert!(arena.sim.client(ann).take_emitted::<Effect>().contains(&Effect::Taken(point(490.0, 235.0))));
}
