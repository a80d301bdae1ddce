//! A small game that uses most of the language, played with no network.

use std::time::Duration;

use replicate_core::{Classes, ProblemKind, World, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Hit {
    by: ActorRef<Pawn>,
    damage: i32,
}
struct Sound(String);

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Controller {
    #[replicated]
    pawn: ActorRef<Pawn>,
    #[replicated]
    score: i32,
}

#[derive(Actor, Default)]
#[actor(kind = pawn, cull_distance = 15_000.0)]
struct Pawn {
    #[replicated(notify)]
    health: i32,
    #[replicated(if = "bNetOwner", notify)]
    ammo: [u8; 2],
    #[replicated(if = net_owner && self.health > 0)]
    last_hit: Option<Hit>,
    controller: ActorRef<Controller>,
}

#[actor]
impl Pawn {
    #[event(authority)]
    fn begin_play(&mut self, _: &mut Context<Self>) {
        (self.health, self.ammo) = (100, [5, 0]);
    }
    #[rpc(server, reliable, validate)]
    fn server_fire(&mut self, cx: &mut Context<Self>, aim: Vector) {
        if self.ammo[0] == 0 {
            return;
        }
        self.ammo[0] -= 1;
        cx.spawn(Rocket { velocity: aim, fuse: 0.1, shooter: cx.this() }, SpawnParams::at(cx.location()));
    }
    fn validate_server_fire(&self, _: &Context<Self>, aim: &Vector) -> Result<(), Reject> {
        if aim.length() <= 1000.0 { Ok(()) } else { Err(Reject::new("too fast")) }
    }
    #[rpc(client, unreliable)]
    fn client_play_sound(&mut self, cx: &mut Context<Self>, name: &str) {
        cx.emit(Sound(name.into()));
    }
    #[function(authority)]
    fn take_damage(&mut self, cx: &mut Context<Self>, hit: Hit) {
        self.health -= hit.damage;
        self.client_play_sound(cx, "ouch");
        if self.health <= 0 {
            cx.defer(hit.by, |killer, cx| cx.defer(killer.controller, |c, _| c.score += 1));
            cx.tear_off().unwrap();
        }
        self.last_hit = Some(hit);
    }
    fn on_rep_health(&mut self, cx: &mut Context<Self>, old: i32) {
        cx.emit((old, self.health))
    }
    fn on_rep_ammo(&mut self, cx: &mut Context<Self>, _old: [u8; 2]) {
        cx.emit(self.ammo)
    }
}

#[derive(Actor, Default)]
#[actor(kind = vehicle)]
struct Tank {
    #[actor(base)]
    pawn: Pawn,
    #[replicated(precision = 0.1)]
    fuel: f32,
}

#[derive(Actor, Default)]
#[actor(kind = projectile, net_temporary, life_span = 5.0)]
struct Rocket {
    #[replicated(if = "bNetInitial")]
    velocity: Vector,
    #[replicated(if = "bNetInitial")]
    fuse: f32,
    shooter: ActorRef<Pawn>,
}

#[actor]
impl Rocket {
    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        cx.set_location(cx.location() + self.velocity * dt);
        self.fuse -= dt;
        if self.fuse > 0.0 {
            return;
        }
        for victim in cx.within::<Pawn>(cx.location(), 200.0) {
            let hit = Hit { by: self.shooter, damage: 70 };
            cx.defer(victim, |pawn, cx| pawn.take_damage(cx, hit));
        }
        cx.destroy(cx.this()).unwrap();
    }
}

fn classes() -> Classes {
    Classes::new().with::<Controller>().with::<Tank>().with::<Rocket>()
}

fn game() -> (World, ActorRef<Controller>, ActorRef<Pawn>) {
    let mut world = World::new(classes()).unwrap();
    let me = world.spawn(Controller::default(), SpawnParams::local_player());
    let pawn = world.spawn(Pawn { controller: me, ..Pawn::default() }, SpawnParams::default().owner(me));
    (world, me, pawn)
}

fn fire(world: &mut World, pawn: ActorRef<Pawn>, speed: f32) {
    world.update(pawn, |pawn, cx| pawn.server_fire(cx, Vector::new(speed, 0.0, 0.0))).unwrap();
    (0..10).for_each(|_| world.tick(Duration::from_millis(33)));
}

#[test]
fn a_rocket_hurts_its_shooter_and_a_tank() {
    let (mut world, me, pawn) = game();
    let tank = world.spawn(Tank::default(), SpawnParams::at(Vector::new(100.0, 0.0, 0.0)));
    fire(&mut world, pawn, 500.0);
    let shooter = world.get(pawn).unwrap();
    assert_eq!((shooter.health, shooter.ammo), (30, [4, 0]));
    assert_eq!(world.get(tank).unwrap().pawn.last_hit, Some(Hit { by: pawn, damage: 70 }));
    let sounds: Vec<_> = world.take_emitted::<Sound>().into_iter().map(|sound| sound.0).collect();
    assert_eq!(sounds, ["ouch", "ouch"]);
    fire(&mut world, pawn, 500.0);
    assert_eq!(world.get(me).unwrap().score, 2);
}

#[test]
fn the_validator_stops_a_shot_that_is_too_fast() {
    let (mut world, _, pawn) = game();
    fire(&mut world, pawn, 5000.0);
    assert_eq!(world.get(pawn).unwrap().ammo, [5, 0]);
    let problems = world.take_problems();
    assert_eq!(problems[0].kind, ProblemKind::CallRejected);
    assert_eq!(problems[0].to_string(), "`Pawn.server_fire`: too fast");
}
