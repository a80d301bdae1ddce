//! A save from one build, loaded by another.

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Map, World};

use super::{saved, seconds};

mod before {
    use super::*;

    #[derive(NetValue, Clone, Default, PartialEq)]
    pub enum Kind {
        #[default]
        Sword,
        Bow,
        Wand,
    }

    #[derive(NetValue, Clone, Default, PartialEq)]
    pub struct Item {
        pub kind: Kind,
        pub wear: u8,
        pub curse: bool,
    }

    #[derive(ActorComponent, Default)]
    pub struct Purse(#[save] pub u16);

    #[derive(Actor, Default)]
    #[save(all)]
    pub struct Hero {
        pub hp: u8,
        pub fame: u32,
        pub luck: u8,
        pub title: u8,
        pub bag: Vec<Item>,
        pub spare: Item,
        #[component]
        pub pouch: Purse,
    }

    #[actor]
    impl Hero {
        pub fn rest(&mut self, cx: &mut Context<Self>) {
            cx.set_timer(1.0, Self::heal);
            cx.set_timer(1.0, Self::dream);
        }

        fn heal(&mut self, _: &mut Context<Self>) {}

        fn dream(&mut self, _: &mut Context<Self>) {}
    }

    #[derive(Actor, Default)]
    pub struct Ghost;
}

mod after {
    use super::*;

    #[derive(NetValue, Clone, Debug, Default, PartialEq)]
    pub enum Kind {
        #[default]
        Axe,
        Bow,
        Sword,
    }

    #[derive(NetValue, Clone, Debug, Default, PartialEq)]
    pub struct Gear {
        pub name: String,
        pub wear: u32,
        pub kind: Kind,
    }

    #[derive(ActorComponent, Default)]
    pub struct Purse(#[save] pub u64);

    #[derive(Actor)]
    #[save(all, alias = "Hero")]
    pub struct Knight {
        pub mana: u8,
        #[component]
        #[save(alias = "pouch")]
        pub purse: Purse,
        pub spare: Gear,
        pub bag: Vec<Gear>,
        pub title: String,
        pub fame: u8,
        #[save(alias("life", "hp"))]
        pub health: u16,
    }

    impl Default for Knight {
        fn default() -> Self {
            let (purse, spare, bag) = Default::default();
            Self { mana: 9, purse, spare, bag, title: "Sir".into(), fame: 0, health: 0 }
        }
    }

    #[actor]
    impl Knight {
        #[event]
        fn begin_play(&mut self, cx: &mut Context<Self>) {
            cx.set_timer(1.0, Self::heal);
        }

        fn heal(&mut self, _: &mut Context<Self>) {
            self.health += 1;
        }
    }
}

#[test]
fn fields_and_classes_go_by_name_and_every_loss_is_reported() {
    use before::{Ghost, Hero, Item, Kind, Purse};
    let mut world = World::new(Classes::new().with::<Hero>().with::<Ghost>()).unwrap();
    let [bag, spare] = [Kind::Sword, Kind::Wand].map(|kind| Item { kind, wear: 5, curse: true });
    let hero = Hero { hp: 40, fame: 1000, luck: 1, title: 2, bag: vec![bag], spare, pouch: Purse(300) };
    let hero = world.spawn(hero, SpawnParams::default());
    world.update(hero, |hero, cx| hero.rest(cx)).unwrap();
    (0..2).for_each(|_| _ = world.spawn(Ghost, SpawnParams::default().owner(hero)));

    let mut later = World::new(Classes::new().with::<after::Knight>()).unwrap();
    let report = later.load(&saved(&world)[..]).unwrap();
    later.tick(seconds(1.0));
    let knight = later.get_as::<after::Knight>(hero).unwrap();
    assert_eq!((knight.mana, knight.purse.0, &*knight.title, knight.fame, knight.health), (9, 300, "Sir", 255, 41));
    assert_eq!(knight.bag, [after::Gear { name: String::new(), wear: 5, kind: after::Kind::Sword }]);
    let losses = [
        "`Ghost` is gone, or is missing from `Classes` (2)",
        "`Hero.bag` has a new `Gear.name`, which starts as zero or empty (1)",
        "`Hero.bag` has lost `Gear.curse` (1)",
        "`Hero.luck` is gone (1)",
        "`Hero.spare` has a new `Gear.name`, which starts as zero or empty (1)",
        "`Hero.spare` has lost `Gear.curse` (1)",
        "`Hero.title` was `u8` and is `String` (1)",
        "`Hero::dream` is no longer given to a timer (1)",
        "`Knight.fame` has a number that no longer fits, and now has the nearest (1)",
        "`Knight.spare` cannot be read: the variant `Wand` is gone (1)",
    ];
    assert_eq!(Vec::from_iter(report.to_string().lines()), losses);
}

#[test]
fn placed_actors_are_found_in_a_map_that_has_changed() {
    use super::vault::{Chest, Key, classes};
    let world_with = |places: &[f32]| {
        let (mut world, mut map) = (World::new(classes()).unwrap(), Map::new("vault"));
        places.iter().for_each(|&x| _ = map.place(SpawnParams::at(Vector::new(x, 0.0, 0.0)), Chest::default));
        world.travel(map).unwrap();
        world
    };
    let mut world = world_with(&[1.0, 2.0, 3.0, 4.0]);
    let chests: Vec<_> = world.actors::<Chest>().collect();
    chests.iter().for_each(|&chest| world.update(chest, |chest, cx| chest.weight = cx.location().x).unwrap());
    world.destroy(chests[1]).unwrap();
    let key = world.spawn(Key { opens: chests[2], ..Key::default() }, SpawnParams::default());

    let mut later = world_with(&[3.0, 9.0, 2.0, 1.0]);
    let report = later.load(&saved(&world)[..]).unwrap();
    assert_eq!(report.to_string(), "`Chest` was placed in the map, and is no longer (1)\n");
    let mut found: Vec<_> = later
        .iter::<Chest>()
        .map(|(id, chest)| (later.info(id).unwrap().location().x as u8, chest.weight as u8, chest.begun))
        .collect();
    found.sort_unstable();
    assert_eq!(found, [(1, 1, 0), (3, 3, 0), (9, 0, 1)]);
    assert_eq!(later.get(later.get(key).unwrap().opens).unwrap().weight, 3.0);
}
