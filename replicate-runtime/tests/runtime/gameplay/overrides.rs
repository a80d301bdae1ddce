//! An actor's real class and state decide which body runs.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, World};

use crate::support::*;

#[derive(NetValue, Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Walking,
    Stunned(u8),
    Dead,
}

impl State for Mode {
    fn is_simulated(&self) -> bool {
        false
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Pawn {
    #[replicated(notify)]
    health: i32,
    #[actor(state)]
    #[replicated]
    mode: Mode,
}

#[actor]
impl Pawn {
    #[event]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        self.health = self.absorb(cx, -100).unwrap_or(0).abs();
    }

    #[function(virtual, authority)]
    fn absorb(&mut self, _: &mut Context<Self>, damage: i32) -> Option<i32> {
        Some(damage)
    }

    fn hurt(&mut self, cx: &mut Context<Self>, damage: i32) {
        self.health -= self.absorb(cx, damage).unwrap();
    }

    #[rpc(server, reliable, virtual, validate)]
    fn attack(&mut self, cx: &mut Context<Self>, target: &str) {
        note(cx, format!("punch {target}"));
        self.cheer(cx);
    }

    fn validate_attack(&self, _: &Context<Self>, target: &str) -> Result<(), Reject> {
        if target.is_empty() { Err(Reject::new("whom?")) } else { Ok(()) }
    }

    #[rpc(override, state = Mode::Stunned(1..) | Mode::Dead)]
    fn attack(&mut self, cx: &mut Context<Self>, _target: &str) {
        note(cx, "cannot move");
    }

    #[rpc(multicast, reliable, virtual)]
    fn cheer(&mut self, cx: &mut Context<Self>) {
        note(cx, "hooray");
    }

    #[rpc(server, reliable, virtual, reply = on_named)]
    fn name(&mut self, _: &mut Context<Self>) -> String {
        "pawn".into()
    }

    fn on_named(&mut self, cx: &mut Context<Self>, reply: Reply<String>) {
        note(cx, reply.result.unwrap());
    }

    #[function(virtual, simulated)]
    fn on_rep_health(&mut self, cx: &mut Context<Self>, _old: i32) {
        note(cx, "bleed");
    }
}

#[derive(Actor, Default)]
struct Knight {
    armour: i32,
    #[actor(base)]
    pawn: Pawn,
}

#[actor]
impl Knight {
    #[event]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        self.armour = 10;
        super.begin_play(cx);
    }

    #[function(override)]
    fn absorb(&mut self, cx: &mut Context<Self>, damage: i32) -> Option<i32> {
        super.absorb(cx, damage - self.armour)
    }

    #[rpc(override, server, reliable)]
    fn attack(&mut self, cx: &mut Context<Self>, target: &str) {
        note(cx, format!("draw with {} health", self.pawn.health));
        super.attack(cx, target);
    }

    #[function(override)]
    fn on_rep_health(&mut self, cx: &mut Context<Self>, old: i32) {
        note(cx, "clang");
        super.on_rep_health(cx, old);
    }
}

#[derive(Actor, Default)]
struct Paladin(#[actor(base)] Knight);

#[actor]
impl Paladin {
    #[rpc(override)]
    fn cheer(&mut self, cx: &mut Context<Self>) {
        note(cx, "amen");
    }

    #[rpc(override, reply)]
    fn name(&mut self, cx: &mut Context<Self>) -> String {
        format!("holy {}", super.name(cx))
    }

    #[rpc(override, state = Mode::Dead)]
    fn attack(&mut self, cx: &mut Context<Self>, target: &str) {
        note(cx, format!("haunt {target}"));
        super.attack(cx, target);
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Paladin>()
}

#[test]
fn a_bases_code_reaches_the_override_whatever_the_handle() {
    let mut world = World::new(classes()).unwrap();
    let pawn = world.spawn(Pawn::default(), SpawnParams::default());
    let paladin = world.spawn(Paladin::default(), SpawnParams::default());
    let health = |world: &World| [pawn, paladin.upcast()].map(|each| world.get(each).unwrap().health);
    assert_eq!(health(&world), [100, 110]);

    for each in [pawn, paladin.upcast()] {
        world.update(each, |pawn, cx| pawn.hurt(cx, 30)).unwrap();
    }
    assert_eq!(health(&world), [70, 90]);
    world.update(paladin, |this, cx| cx.as_base(this, |pawn: &mut Pawn, cx| pawn.hurt(cx, 15))).unwrap();
    assert_eq!(health(&world), [70, 85]);
    assert_eq!(world.update(paladin.upcast::<Knight>(), |knight, cx| knight.absorb(cx, 11)), Ok(Some(1)));
}

#[test]
fn a_call_is_sent_once_and_overridden_where_it_runs() {
    for link in [Link::perfect(), bad_link()] {
        let mut sim = Sim::new(classes(), 2);
        let (ann, anns) = join(&mut sim, link);
        let paladin = sim.server().spawn(Paladin::default(), SpawnParams::default().owner(anns).autonomous());
        sim.run(secs(2));
        assert_eq!(notes(sim.client(ann)), ["clang", "bleed"]);

        sim.client(ann).update(paladin.upcast::<Pawn>(), |pawn, cx| pawn.attack(cx, "rat")).unwrap();
        sim.client(ann).update(paladin.upcast::<Knight>(), |knight, cx| knight.attack(cx, "")).unwrap();
        sim.client(ann).update(paladin.upcast::<Knight>(), |knight, cx| knight.attack(cx, "bat")).unwrap();
        sim.client(ann).update(paladin, Paladin::name).unwrap();
        assert_eq!(sim.client(ann).update(paladin.upcast::<Knight>(), |knight, cx| knight.absorb(cx, 1)), Ok(None));
        assert_eq!(notes(sim.client(ann)), NOTHING);
        sim.run(secs(3));
        let draw = "draw with 110 health";
        assert_eq!(notes(sim.server()), [draw, "punch rat", "amen", draw, "punch bat", "amen"]);
        assert_eq!(notes(sim.client(ann)), ["amen", "amen", "holy pawn"]);
    }
}

#[test]
fn a_states_body_goes_before_every_plain_one() {
    let mut world = World::new(classes()).unwrap();
    let paladin: ActorRef<Pawn> = world.spawn(Paladin::default(), SpawnParams::default()).upcast();
    let mut attack_while = |mode| {
        world.update(paladin, |pawn, _| pawn.mode = mode).unwrap();
        world.update(paladin, |pawn, cx| pawn.attack(cx, "rat")).unwrap();
        notes(&mut world)
    };
    assert_eq!(attack_while(Mode::Stunned(2)), ["cannot move"]);
    assert_eq!(attack_while(Mode::Dead), ["haunt rat", "cannot move"]);
    assert_eq!(attack_while(Mode::Stunned(0)), ["draw with 110 health", "punch rat", "amen"]);
}

#[test]
fn an_actor_is_whole_after_a_panic_in_its_bases_code() {
    let mut world = World::new(classes()).unwrap();
    let knight = world.spawn(Knight::default(), SpawnParams::default());
    let fail = |pawn: &mut Pawn, _: &mut Context<Pawn>| {
        pawn.health = 1;
        panic!("on purpose");
    };
    let attempt = std::panic::AssertUnwindSafe(|| world.update(knight, |knight, cx| cx.as_base(knight, fail)));
    assert!(std::panic::catch_unwind(attempt).is_err());
    let knight = world.get(knight).unwrap();
    assert_eq!((knight.armour, knight.pawn.health), (10, 1));
}
