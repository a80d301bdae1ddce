//! A whole small game, which uses most of the macro language.
#![expect(unused_must_use, reason = "the game ignores refusals, which are also reported as problems")]

use replicate_runtime::{
    Classes,
    prelude::*,
    sim::{Link, Sim},
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)] // travels through bitcode
struct Hit {
    by: ActorRef<Pawn>,
    damage: i32,
}
struct Sound(String); // for the host engine

#[derive(Actor, Default)] // no calls, no events: no impl block needed
#[actor(kind = controller)]
struct Controller {
    #[replicated]
    pawn: ActorRef<Pawn>, // nullable: Default is ActorRef::NONE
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
    controller: ActorRef<Controller>, // plain fields stay local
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
    #[function(authority)] // absorbed on every proxy
    fn take_damage(&mut self, cx: &mut Context<Self>, hit: Hit) {
        self.health -= hit.damage;
        self.client_play_sound(cx, "ouch"); // sent to the owning client
        if self.health <= 0 {
            cx.defer(hit.by, |killer, cx| cx.defer(killer.controller, |c, _| c.score += 1));
            cx.tear_off();
        }
        self.last_hit = Some(hit);
    }
    fn on_rep_health(&mut self, _: &mut Context<Self>, old: i32) {
        println!("health {old} -> {}", self.health)
    }
    fn on_rep_ammo(&mut self, _: &mut Context<Self>, _old: [u8; 2]) {
        println!("ammo {:?}", self.ammo)
    }
}

#[derive(Actor, Default)]
#[actor(kind = vehicle)]
struct Tank {
    #[actor(base)]
    pawn: Pawn, // inherits fields, conditions, notifies, calls, events and class defaults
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
    #[event(simulated)] // also runs on simulated proxies
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        cx.set_location(cx.location() + self.velocity * dt);
        self.fuse -= dt;
        if self.fuse > 0.0 {
            return;
        }
        for victim in cx.within::<Pawn>(cx.location(), 200.0) {
            // tanks and the shooter too
            let hit = Hit { by: self.shooter, damage: 70 };
            cx.defer(victim, |pawn, cx| pawn.take_damage(cx, hit)); // absorbed on clients
        }
        cx.destroy(cx.this());
    }
}

fn classes() -> Classes {
    // one list for client and server; bases are added for you
    Classes::new().with::<Controller>().with::<Tank>().with::<Rocket>()
}

#[test]
fn a_rocket_fired_by_a_client_hurts_its_pawn() {
    let mut sim = Sim::new(classes(), 7);
    let ann = sim.join(Link::perfect().loss(0.1).latency(Duration::from_millis(50)));
    let me = sim.server().spawn(Controller::default(), SpawnParams::player(ann));
    let pawn = Pawn { controller: me, ..Pawn::default() };
    let pawn = sim.server().spawn(pawn, SpawnParams::default().owner(me).autonomous());
    sim.run(Duration::from_secs(1));
    sim.client(ann).update(pawn, |p, cx| p.server_fire(cx, Vector::new(500.0, 0.0, 0.0))).unwrap();
    sim.run(Duration::from_secs(2));
    let mine = sim.client(ann).get(pawn).unwrap();
    assert_eq!((mine.health, mine.ammo), (30, [4, 0]));
    assert_eq!(mine.last_hit, Some(Hit { by: pawn, damage: 70 }));
    let sounds: Vec<_> = sim.client(ann).take_emitted::<Sound>().into_iter().map(|Sound(name)| name).collect();
    assert_eq!(sounds, ["ouch"]);
}
