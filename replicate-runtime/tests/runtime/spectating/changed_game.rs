//! Playing a demo in a later version of its game.

use replicate_runtime::demo::{Playback, PlaybackConfig, Unmatched};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Sim;
use replicate_runtime::{Classes, Map};

use super::game::{self, heard, open, record_server, seconds, stop_server};

mod before {
    use replicate_runtime::prelude::*;

    #[derive(Actor, Default)]
    pub struct Dodo;

    #[derive(Actor, Default)]
    pub struct Hero {
        #[replicated]
        pub health: i32,
        #[replicated]
        pub mana: u8,
        #[replicated]
        pub title: u8,
        #[replicated]
        pub level: u32,
        #[replicated(precision = 0.5)]
        pub speed: f32,
        #[replicated]
        pub slots: [u8; 3],
        #[replicated]
        pub lives: u8,
        #[replicated]
        pub friends: Vec<String>,
    }

    #[actor]
    impl Hero {
        #[rpc(multicast, reliable)]
        pub fn dance(&mut self, _: &mut Context<Self>) {}

        #[rpc(multicast, reliable)]
        pub fn sing(&mut self, _: &mut Context<Self>, _note: u8) {}

        #[rpc(multicast, reliable)]
        pub fn wave(&mut self, _: &mut Context<Self>, _times: u8) {}

        #[rpc(server, reliable)]
        pub fn cheat(&mut self, _: &mut Context<Self>) {}
    }
}

mod after {
    use replicate_runtime::prelude::*;

    #[derive(Actor, Default)]
    pub struct Being {
        #[replicated(notify)]
        pub health: i64,
    }

    #[actor]
    impl Being {
        fn on_rep_health(&mut self, cx: &mut Context<Self>, old: i64) {
            cx.emit(format!("health {old} to {}", self.health));
        }
    }

    #[derive(Actor)]
    #[actor(location_precision = 0.01)]
    pub struct Hero {
        #[actor(base)]
        pub being: Being,
        #[replicated]
        pub friends: Vec<String>,
        #[replicated]
        pub armour: u8,
        #[replicated]
        pub lives: u8,
        #[replicated]
        pub slots: [u8; 2],
        #[replicated]
        pub speed: f64,
        #[replicated]
        pub level: u8,
        #[replicated]
        pub title: String,
    }

    impl Default for Hero {
        fn default() -> Self {
            let (being, friends, title) = (Being::default(), Vec::new(), "none".into());
            Self { being, friends, armour: 8, lives: 3, slots: [0; 2], speed: 0.0, level: 0, title }
        }
    }

    #[actor]
    impl Hero {
        #[rpc(multicast, reliable)]
        fn bow(&mut self, cx: &mut Context<Self>) {
            cx.emit("bow".to_string());
        }

        #[rpc(multicast, reliable)]
        fn sing(&mut self, cx: &mut Context<Self>, song: String) {
            cx.emit(song);
        }

        #[rpc(multicast, unreliable)]
        fn wave(&mut self, cx: &mut Context<Self>, count: u8) {
            cx.emit(format!("wave {count}"));
        }
    }
}

#[test]
fn what_is_still_there_plays_and_the_rest_is_reported() {
    let mut sim = Sim::new(Classes::new().with::<before::Hero>().with::<before::Dodo>(), 1);
    let writer = record_server(&mut sim);
    let friends = vec!["Ada".to_string()];
    let hero =
        before::Hero { health: -5, mana: 1, title: 2, level: 300, speed: 1.5, slots: [4, 5, 6], lives: 0, friends };
    let hero = sim.server().spawn(hero, SpawnParams::at(Vector::new(7.0, -8.0, 9.0)));
    let dodo = sim.server().spawn(before::Dodo, SpawnParams::default());
    sim.step();
    let script = |hero: &mut before::Hero, cx: &mut Context<before::Hero>| {
        hero.dance(cx);
        hero.sing(cx, 1);
        hero.wave(cx, 2);
        (hero.health, hero.mana) = (20, 2);
        hero.friends.push("Bo".into());
    };
    sim.server().update(hero, script).unwrap();
    sim.step();

    let demo = open(&stop_server(&mut sim, writer));
    let mut playback = Playback::new(Classes::new().with::<after::Hero>(), PlaybackConfig::default(), demo).unwrap();
    playback.tick(seconds(1.0)).unwrap();
    assert_eq!(heard(playback.world_mut()), ["health 0 to -5", "wave 2", "health -5 to 20"]);
    let now = playback.world().get_as::<after::Hero>(hero).unwrap();
    assert_eq!((now.armour, now.lives, now.slots, now.speed, now.level), (8, 0, [4, 5], 1.5, 255));
    assert_eq!((&*now.title, &now.friends[..]), ("none", &["Ada".to_string(), "Bo".to_string()][..]));
    assert_eq!(playback.world().info(hero).unwrap().location(), Vector::new(7.0, -8.0, 9.0));
    assert!(!playback.world().contains(dodo));
    assert_eq!(
        playback.unmatched().iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "the class `Dodo` is gone",
            "the field `Hero.mana` is gone",
            "the field `Hero.slots` has only the first 2 of its 3 elements",
            "the field `Hero.title` was `u8` and is `String`",
            "the call `Hero.dance` is gone",
            "the call `Hero.sing` was `(u8)` and is `(String)`",
        ]
    );
}

#[test]
fn recorded_actors_play_on_a_map_that_is_missing_or_has_changed() {
    #[derive(Actor, Default)]
    #[actor(no_delete)]
    struct Pillar;

    let (map, door) = game::map("hall");
    let mut sim = Sim::builder(game::classes()).map(map).build().unwrap();
    let (writer, door) = (record_server(&mut sim), sim.server().placed(door));
    sim.step();
    let demo = stop_server(&mut sim, writer);

    let mut changed = Map::new("hall");
    changed.place(SpawnParams::default(), || Pillar);
    for (config, flaw) in [
        (PlaybackConfig::default(), Unmatched::MapMissing("hall".into())),
        (PlaybackConfig::default().map(changed), Unmatched::MapChanged("hall".into())),
    ] {
        let mut playback = Playback::new(game::classes().with::<Pillar>(), config, open(&demo)).unwrap();
        playback.seek(seconds(0.0)).unwrap();
        assert!(playback.world().get(door).unwrap().is_open);
        assert_eq!(playback.unmatched(), [flaw]);
    }
}

#[test]
fn a_collection_can_become_watched_or_plain_between_builds() {
    macro_rules! build {
        ($build:ident, $Laps:ty, $Scores:ty) => {
            mod $build {
                use std::collections::BTreeMap;

                use replicate_runtime::prelude::*;

                #[derive(Actor, Default)]
                #[save(all)]
                pub struct Ladder {
                    #[replicated]
                    pub laps: $Laps,
                    #[replicated]
                    pub scores: $Scores,
                }
            }
        };
    }
    build!(old, Vec<u8>, Watched<BTreeMap<u8, String>>);
    build!(new, Watched<Vec<u8>>, BTreeMap<u8, String>);

    let mut sim = Sim::new(Classes::new().with::<old::Ladder>(), 1);
    let ladder = sim.server().spawn(old::Ladder { laps: vec![4, 5], ..Default::default() }, SpawnParams::default());
    let writer = record_server(&mut sim);
    sim.step();
    sim.server().update(ladder, |it, _| (it.laps.push(6), it.scores.insert(1, "Ada".into()))).unwrap();
    sim.run(seconds(0.5));
    let (demo, mut save) = (open(&stop_server(&mut sim, writer)), Vec::new());
    assert_eq!(sim.server().save(&mut save).unwrap().to_string(), "");

    let classes = Classes::new().with::<new::Ladder>();
    let mut playback = Playback::new(classes.clone(), PlaybackConfig::default(), demo).unwrap();
    playback.tick(seconds(0.4)).unwrap();
    let mut loaded = replicate_runtime::World::new(classes).unwrap();
    assert_eq!((loaded.load(&save[..]).unwrap().to_string(), playback.unmatched()), (String::new(), &[][..]));
    for world in [playback.world(), &loaded] {
        let new::Ladder { laps, scores } = world.get_as(ladder).unwrap();
        assert_eq!((&laps[..], scores), (&[4, 5, 6][..], &[(1, "Ada".to_string())].into()));
    }
}
