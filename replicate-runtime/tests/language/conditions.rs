//! Every variable of a condition, in both spellings.

mod polling;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use replicate_runtime::prelude::*;

use super::{Controller, Game};

/// A class with one field for each spelling of a condition.
macro_rules! class {
    ($rust:expr, $unreal:literal) => {
        #[derive(Actor, Default)]
        #[actor(always_relevant)]
        struct Subject {
            #[replicated(if = $rust)]
            rust: u8,
            #[replicated(if = $unreal)]
            unreal: u8,
        }

        impl Subject {
            fn of(value: u8) -> Self {
                Self { rust: value, unreal: value }
            }

            fn value(&self) -> u8 {
                assert_eq!(self.rust, self.unreal, "the two spellings disagree");
                self.rust
            }
        }
    };
}

/// Each case gives what the owner and another player hold, after a spawn with 1 and then a write of 2.
macro_rules! cases {
    ($($name:ident: $rust:expr, $unreal:literal => $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            class!($rust, $unreal);
            let mut game = Game::with::<Subject>();
            let subject = game.spawn_for_ann(Subject::of(1));
            game.write(subject, |subject, _| *subject = Subject::of(2));
            assert_eq!(game.seen(subject, Subject::value), $expected);
        }
    )*};
}

cases! {
    the_owner_alone: net_owner, "bNetOwner" => [2, 0];
    all_but_the_owner: !net_owner, "!BNETOWNER" => [0, 2];
    the_opening_alone: net_initial, "bnetinitial" => [1, 1];
    the_opening_or_the_owner: net_initial || net_owner, "bNetInitial || bNetOwner == True" => [2, 1];
    a_change_is_always_dirty: net_dirty, "bNetDirty" => [2, 2];
    the_sender_is_the_authority: role == Role::Authority, "Role==ROLE_Authority" => [2, 2];
    the_sender_is_no_proxy: role < Role::Authority, "ROLE < role_authority" => [0, 0];
    the_autonomous_copy: remote_role == Role::AutonomousProxy, "RemoteRole == ROLE_AutonomousProxy" => [2, 0];
    the_lesser_copies: remote_role <= Role::SimulatedProxy, "remoterole <= ROLE_SimulatedProxy" => [0, 2];
    roles_in_a_pattern: matches!(remote_role, Role::None | Role::DumbProxy | Role::SimulatedProxy),
        "matches!(RemoteRole, ROLE_None | ROLE_DumbProxy | ROLE_SimulatedProxy)" => [0, 2];
    a_player_is_no_recorder: !demo_recording && !client_demo_recording && !rep_client_demo,
        "!bDemoRecording && !bClientDemoRecording && !bRepClientDemo" => [2, 2];
    a_dedicated_server: net_mode == NetMode::DedicatedServer, "Level.NetMode == NM_DedicatedServer" => [2, 2];
    other_net_modes: matches!(net_mode, NetMode::Standalone | NetMode::ListenServer | NetMode::Client),
        "matches!(worldinfo.netmode, NM_Standalone | NM_ListenServer | NM_Client)" => [0, 0];
    a_viewer_of_one_team: world.get_as::<Controller>(viewer).is_ok_and(|player| player.team == 2),
        "world.get_as::<Controller>(Level.ReplicationViewer).is_ok_and(|player| player.team == 2)" => [0, 2];
    a_leading_block: match role { Role::Authority => !hidden, _ => false } && net_owner,
        "if bNetOwner { !bHidden } else { bHidden } || Role < ROLE_Authority" => [2, 0];
    an_own_field: self.rust == 1, "self.unreal == 1" => [1, 1];
}

#[test]
fn a_field_for_hidden_actors_arrives_when_the_actor_hides() {
    class!(hidden, "bHidden");
    let mut game = Game::with::<Subject>();
    let subject = game.spawn_for_ann(Subject::of(1));
    assert_eq!(game.seen(subject, Subject::value), [0, 0]);
    game.write(subject, |_, cx| cx.set_hidden(true));
    assert_eq!(game.seen(subject, Subject::value), [1, 1]);
}

#[test]
fn a_field_for_torn_off_actors_arrives_with_the_tear_off() {
    class!(torn_off, "bTearOff");
    let mut game = Game::with::<Subject>();
    let subject = game.spawn_for_ann(Subject::of(1));
    assert_eq!(game.seen(subject, Subject::value), [0, 0]);
    game.write(subject, |_, cx| cx.tear_off().unwrap());
    assert_eq!(game.seen(subject, Subject::value), [1, 1]);
}

#[test]
fn a_field_arrives_when_its_time_comes_with_no_write() {
    class!(time > 20.0, "WorldInfo.TimeSeconds > 20.0");
    let mut game = Game::with::<Subject>();
    let subject = game.spawn_for_ann(Subject::of(1));
    assert_eq!(game.seen(subject, Subject::value), [0, 0]);
    game.sim.run(Duration::from_secs(20));
    assert_eq!(game.seen(subject, Subject::value), [1, 1]);
}

#[test]
fn a_field_for_spectators_follows_the_view_target() {
    class!(view_target != viewer, "Level.ReplicationViewTarget != Level.ReplicationViewer");
    let mut game = Game::with::<Subject>();
    let subject = game.spawn_for_ann(Subject::of(1));
    assert_eq!(game.seen(subject, Subject::value), [0, 0]);
    game.write(game.bobs_controller, |_, cx| cx.set_view_target(subject).unwrap());
    assert_eq!(game.seen(subject, Subject::value), [0, 1]);
}

#[test]
fn a_field_for_split_screens_arrives_with_the_second_viewer() {
    class!(viewers.len() > 1, "WorldInfo.ReplicationViewers.len() > 1");
    let mut game = Game::with::<Subject>();
    let subject = game.spawn_for_ann(Subject::of(1));
    assert_eq!(game.seen(subject, Subject::value), [0, 0]);
    game.sim.server().spawn(Controller::default(), SpawnParams::player(game.bob));
    game.settle();
    assert_eq!(game.seen(subject, Subject::value), [0, 1]);
}

#[test]
fn a_condition_that_reads_a_static_is_polled() {
    static REVEALED: AtomicBool = AtomicBool::new(false);
    fn is_revealed() -> bool {
        REVEALED.load(Ordering::Relaxed)
    }
    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct ByMethod(#[replicated(if = REVEALED.load(Ordering::Relaxed))] u8);
    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct ByFunction(#[replicated(if = is_revealed())] u8);

    let (mut first, mut second) = (Game::with::<ByMethod>(), Game::with::<ByFunction>());
    let (by_method, by_function) = (first.spawn_for_ann(ByMethod(1)), second.spawn_for_ann(ByFunction(1)));
    for expected in [0, 1] {
        assert_eq!(first.seen(by_method, |actor| actor.0), [expected; 2]);
        assert_eq!(second.seen(by_function, |actor| actor.0), [expected; 2]);
        REVEALED.store(true, Ordering::Relaxed);
        first.settle();
        second.settle();
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Soldier {
    team: u8,
    health: i32,
    #[replicated(if = world.get_as::<Controller>(viewer).is_ok_and(|player| player.team == self.team))]
    waypoint: u32,
    #[replicated(if = self.is_dead())]
    last_words: String,
}

impl Soldier {
    fn is_dead(&self) -> bool {
        self.health <= 0
    }
}

#[test]
fn a_team_only_field_follows_a_change_of_team() {
    let mut game = Game::with::<Soldier>();
    let soldier = game.spawn_for_ann(Soldier { team: 1, waypoint: 7, ..Soldier::default() });
    assert_eq!(game.seen(soldier, |soldier| soldier.waypoint), [7, 0]);
    game.write(game.bobs_controller, |bob, _| bob.team = 1);
    assert_eq!(game.seen(soldier, |soldier| soldier.waypoint), [7, 7]);
    game.write(game.anns_controller, |ann, _| ann.team = 2);
    game.write(soldier, |soldier, _| soldier.waypoint = 8);
    assert_eq!(game.seen(soldier, |soldier| soldier.waypoint), [7, 8]);
}

#[test]
fn a_write_to_a_local_field_can_turn_a_condition_true() {
    let mut game = Game::with::<Soldier>();
    let soldier = game.spawn_for_ann(Soldier { health: 1, last_words: "oh".into(), ..Soldier::default() });
    assert_eq!(game.seen(soldier, |soldier| soldier.last_words.clone()), ["", ""]);
    game.write(soldier, |soldier, _| soldier.health = 0);
    assert_eq!(game.seen(soldier, |soldier| soldier.last_words.clone()), ["oh", "oh"]);
}

#[test]
fn the_same_words_in_a_base_and_its_heir_are_two_conditions() {
    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct Base {
        is_open: bool,
        #[replicated(if = self.is_open)]
        value: u8,
    }
    #[derive(Actor, Default)]
    struct Heir {
        #[actor(base)]
        base: Base,
        is_open: bool,
        #[replicated(if = self.is_open)]
        value: u8,
    }
    let mut game = Game::with::<Heir>();
    let heir = game.spawn_for_ann(Heir { base: Base { is_open: false, value: 1 }, is_open: true, value: 2 });
    assert_eq!(game.seen(heir, |heir| (heir.base.value, heir.value)), [(0, 2); 2]);
}
