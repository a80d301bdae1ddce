//! Twelve levels of inheritance, six of them in another crate that knows the library under another name.

use std::time::Duration;

use base_classes::{
    level,
    levels::{Level1, Level6, Named},
    strict::{Aim, Turret},
};
use replicate_core::{Classes, ProblemKind, World, prelude::*};

level!(Level7: Level6, 7, add7 calls add6);
level!(Level8: Level7, 8, add8 calls add7, life_span = 4);
level!(Level9: Level8, 9, add9 calls add8, implements(Named));
level!(Level10: Level9, 10, add10 calls add9);
level!(Level11: Level10, 11, add11 calls add10);
level!(Level12: Level11, 12, add12 calls add11);

impl Named for Level9 {
    fn name(&self) -> &'static str {
        "ninth"
    }
}

/// It does not list the trait again.
impl Named for Level11 {
    fn name(&self) -> &'static str {
        "eleventh"
    }
}

fn world() -> (World, ActorRef<Level12>) {
    let mut world = World::new(Classes::new().with::<Level12>().with::<Turret>()).unwrap();
    let deepest = world.spawn(Level12::default(), SpawnParams::default());
    (world, deepest)
}

#[test]
fn the_deepest_event_runs_and_reaches_every_base() {
    let (world, deepest) = world();
    let root: &Level1 = world.get(deepest.upcast()).unwrap();
    assert_eq!(root.begun, (1..=12).collect::<Vec<_>>());
}

#[test]
fn a_call_reaches_those_of_every_base() {
    let (mut world, deepest) = world();
    world.update(deepest.upcast::<Level6>(), |middle, cx| middle.add6(cx, 100)).unwrap();
    assert_eq!(world.get(deepest.upcast::<Level1>()).unwrap().total, 105);
    world.update(deepest, |deepest, cx| deepest.add12(cx, 1000)).unwrap();
    assert_eq!(world.exec(deepest, "total").unwrap().as_deref(), Some("1116"));
}

#[test]
fn a_private_notify_of_the_root_fires_for_the_deepest_class() {
    let (mut world, _) = world();
    world.tick(Duration::from_millis(30));
    assert_eq!(world.take_emitted::<(Vec<u8>, Vec<u8>)>(), [(vec![], (1..=12).collect())]);
}

#[test]
fn the_nearest_class_default_wins() {
    let (mut world, deepest) = world();
    let seventh = world.spawn(Level7::default(), SpawnParams::default());
    world.tick(Duration::from_secs(3));
    assert_eq!((world.contains(seventh), world.contains(deepest)), (false, true));
    world.tick(Duration::from_secs(2));
    assert!(!world.contains(deepest));
}

#[test]
fn the_nearest_impl_of_a_trait_wins() {
    let (mut world, deepest) = world();
    let eighth = world.spawn(Level8::default(), SpawnParams::default());
    let tenth = world.spawn(Level10::default(), SpawnParams::default());
    assert_eq!(world.get_as::<dyn Named>(deepest).unwrap().name(), "eleventh");
    assert_eq!(world.get_as::<dyn Named>(tenth).unwrap().name(), "ninth");
    assert_eq!(world.get_as::<dyn Named>(eighth).unwrap().name(), "first");
    assert_eq!(world.actors::<dyn Named>().count(), 3);
}

#[test]
fn a_subclass_replaces_only_the_traits_that_it_implements() {
    trait Counts<const N: u8> {
        fn count(&mut self) -> u8 {
            N
        }
    }
    #[derive(Actor, Default)]
    #[actor(implements(Counts<1>, Counts<2>))]
    struct Base(#[actor(base)] Level6);
    #[derive(Actor, Default)]
    struct Heir(#[actor(base)] Base, u8);
    impl Counts<1> for Base {}
    impl Counts<2> for Base {}
    impl Counts<2> for Heir {
        fn count(&mut self) -> u8 {
            self.1
        }
    }
    impl Named for Heir {
        fn name(&self) -> &'static str {
            "heir"
        }
    }

    let mut world = World::new(Classes::new().with::<Heir>()).unwrap();
    let base: ActorRef<Base> = world.spawn(Heir(Base::default(), 9), SpawnParams::default()).upcast();
    assert_eq!(world.update(base.upcast::<dyn Counts<1>>(), |it, _| it.count()), Ok(1));
    assert_eq!(world.update(base.upcast::<dyn Counts<2>>(), |it, _| it.count()), Ok(9));
    assert_eq!(world.get_as::<dyn Named>(base).unwrap().name(), "heir");
}

#[test]
fn a_cast_down_is_checked_as_the_game_runs() {
    let (mut world, deepest) = world();
    let sixth = world.spawn(Level6::default(), SpawnParams::default());
    assert_eq!(world.cast::<Level12>(deepest.upcast::<Level1>()), Some(deepest));
    assert_eq!(world.cast::<Level7>(sixth), None);
}

#[test]
fn a_call_whose_body_was_left_out_of_the_build_says_so() {
    let (mut world, _) = world();
    let turret = world.spawn(Turret::default(), SpawnParams::default());
    assert_eq!(world.update(turret, |turret, cx| turret.turn(cx, Aim::default())), Ok(Err(NotRun::Dropped)));
    let problem = world.take_problems().remove(0);
    assert_eq!((problem.kind, problem.class, problem.member), (ProblemKind::CallDropped, "Gun", "turn"));
    assert!(problem.detail.contains("server_cfg"), "{problem}");
}

#[test]
fn the_commands_of_a_part_are_found() {
    let (mut world, _) = world();
    let turret = world.spawn(Turret::default(), SpawnParams::default());
    world.exec(turret, "heal 40").unwrap();
    assert_eq!(world.update(turret, |turret, cx| turret.hurt(cx, (5, 6), true, 0)), Ok(30));
}

#[test]
fn a_plain_method_may_pass_a_call_on_to_its_base() {
    #[derive(Actor, Default)]
    struct Heir(#[actor(base)] Level1);
    #[actor]
    impl Heir {
        fn add(&mut self, cx: &mut Context<Self>, amount: u32) {
            self.0.add(&mut cx.upcast(), amount);
        }
    }

    let mut world = World::new(Classes::new().with::<Heir>()).unwrap();
    let heir = world.spawn(Heir::default(), SpawnParams::default());
    world.update(heir, |heir, cx| heir.add(cx, 3)).unwrap();
    assert_eq!(world.get(heir).unwrap().0.total, 3);
}

#[test]
fn a_call_is_overridden_and_answered_across_crates() {
    use base_classes::strict::{Archer, Quiver, Ranger};

    #[derive(Actor, Default)]
    struct Sniper(#[actor(base)] Ranger);

    #[actor]
    impl Sniper {
        #[rpc(override, reply)]
        fn draw(&mut self, cx: &mut Context<Self>) -> Option<u8> {
            Some(super.draw(cx)? * 10)
        }
    }

    let mut world = World::new(Classes::new().with::<Sniper>()).unwrap();
    let sniper =
        world.spawn(Sniper(Ranger(Archer { quiver: Quiver { arrows: vec![1, 2, 3] } })), SpawnParams::default());
    world.update(sniper.upcast(), Archer::draw).unwrap();
    world.tick(std::time::Duration::from_millis(30));
    let heard = world.take_emitted::<(usize, Reply<Option<u8>>)>();
    assert_eq!(heard.into_iter().map(|(left, reply)| (left, reply.result)).collect::<Vec<_>>(), [(1, Ok(Some(50)))]);
}
