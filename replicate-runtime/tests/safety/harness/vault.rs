//! A world with one of everything that a save keeps. The sample save is of it, so only add to it.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Map, ServerConfig, ServerEvent, World};

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
pub enum Loot {
    #[default]
    Dust,
    Gem {
        carats: f64,
        from: Vector,
    },
    Note(String),
}

#[derive(serde::Serialize, serde::Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Diary {
    pub about: ActorRef<Chest>,
    pub until: Deadline,
}

#[derive(ActorComponent, Debug, Default)]
#[save(all)]
pub struct Fuse {
    pub bangs: u32,
    pub timer: Option<TimerHandle>,
}

#[actor]
impl Fuse {
    pub fn light(&mut self, cx: &mut Context<Self>) {
        self.timer = Some(cx.set_repeating_timer(2.0, Self::bang));
    }

    fn bang(&mut self, _: &mut Context<Self>) {
        self.bangs += 1;
    }
}

#[derive(Actor, Debug, Default)]
#[actor(always_relevant)]
pub struct Chest {
    #[save]
    #[replicated(precision = 0.5)]
    pub weight: f32,
    #[save]
    pub loot: BTreeMap<u8, Loot>,
    #[component]
    pub fuse: Fuse,
    pub begun: u8,
    pub loads: u8,
}

#[actor]
impl Chest {
    #[event]
    fn begin_play(&mut self, _: &mut Context<Self>) {
        self.begun += 1;
    }

    #[event]
    fn loaded(&mut self, _: &mut Context<Self>) {
        self.loads += 1;
    }
}

#[derive(Actor, Debug, Default)]
#[actor(always_relevant)]
#[save(all)]
pub struct Key {
    #[replicated]
    pub opens: ActorRef<Chest>,
    #[replicated]
    pub until: Deadline,
    pub diary: Diary,
}

#[derive(Actor, Debug, Default)]
#[actor(kind = controller)]
pub struct Player(#[save] pub u8);

pub fn classes() -> Classes {
    Classes::new().with::<Chest>().with::<Key>().with::<Player>()
}

pub fn map() -> Map {
    let mut map = Map::new("vault");
    for x in [1.0, 2.0, 3.0] {
        map.place(SpawnParams::at(Vector::new(x, 0.0, 0.0)), Chest::default);
    }
    map
}

pub fn config() -> ServerConfig {
    ServerConfig::default().map(map()).rejoin_within(Duration::from_secs(30)).on_event(|world, event| {
        if let ServerEvent::Joined { connection, .. } = event {
            world.spawn(Player(7), SpawnParams::player(connection));
        }
    })
}

/// Changes the map's first chest and destroys its second. Adds a chest that owns and carries its key.
pub fn furnish(world: &mut World) -> (ActorRef<Chest>, ActorRef<Key>) {
    let placed: Vec<_> = world.actors::<Chest>().collect();
    world.update(placed[0], |chest, _| chest.weight = 0.123).unwrap();
    world.destroy(placed[1]).unwrap();
    let gem = Loot::Gem { carats: 1.0 / 3.0, from: Vector::new(0.001, -1e9, 3.0) };
    let chest =
        Chest { weight: 1.234_567, loot: [(1, gem), (9, Loot::Note("ünï".into()))].into(), ..Chest::default() };
    let params =
        SpawnParams::at(Vector::new(0.123_456, 7.0, -8.0)).velocity(Vector::new(0.001, 0.0, 0.0)).room(Room(4));
    let chest = world.spawn(chest, params.rotation(Rotator::new(1, 2, 3)));
    let key = world.spawn(Key::default(), SpawnParams::default().owner(chest));
    world.update(chest, |chest, cx| chest.fuse.light(&mut cx.of(&chest.fuse))).unwrap();
    let fill = |key: &mut Key, cx: &mut Context<Key>| {
        (key.opens, key.until) = (chest, Deadline::after(cx, 10.0));
        key.diary = Diary { about: chest, until: key.until };
        cx.set_life_span(Some(20.0));
        cx.attach_to(chest).unwrap();
    };
    world.update(key, fill).unwrap();
    (chest, key)
}
