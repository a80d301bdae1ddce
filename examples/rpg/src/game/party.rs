//! The four heroes, and who plays them.

use replicate_runtime::prelude::*;
use replicate_runtime::{Approval, Classes, ServerConfig, ServerEvent, World};

use super::classes::{Mage, Warrior};
use super::hero::Hero;
use super::places::{Chest, Monster, Shop, TOWN, Zone};

/// A player logs in with one of these names. Warriors and mages alternate.
pub const PARTY: [&str; 4] = ["Ada", "Bram", "Cyra", "Dorn"];

#[derive(Actor, Default)]
#[actor(kind = controller)]
#[save(all)]
pub struct Player {
    #[replicated]
    pub hero: ActorRef<Hero>,
}

pub fn classes() -> Classes {
    let people = Classes::new().with::<Player>().with::<Warrior>().with::<Mage>();
    people.with::<Zone>().with::<Shop>().with::<Monster>().with::<Chest>()
}

pub fn server_config() -> ServerConfig {
    let config = ServerConfig::default().approve(|world, login| match free_hero(world, login.text()) {
        Some(_) => Approval::Admit,
        None => Approval::Refuse("no hero of that name is free".into()),
    });
    config.on_event(|world, event| {
        if let ServerEvent::Joined { connection, login, .. } = event
            && let Some(hero) = free_hero(world, login.text())
        {
            if let Some(absent) = player_of(world, hero) {
                _ = world.kick(absent, "the hero has a new player");
            }
            let player = world.spawn(Player { hero }, SpawnParams::player(connection));
            _ = world.update(player, |_, cx| cx.set_view_target(hero));
            _ = world.update(hero, |_, cx| cx.set_owner(player));
        }
    })
}

fn free_hero(world: &World, name: Option<&str>) -> Option<ActorRef<Hero>> {
    let (hero, _) = world.iter::<Hero>().find(|(_, hero)| Some(&*hero.name) == name)?;
    player_of(world, hero).is_none_or(|player| world.is_away(player)).then_some(hero)
}

fn player_of(world: &World, hero: ActorRef<Hero>) -> Option<ConnectionId> {
    world.info(hero).ok()?.connection()
}

/// Builds the town, with the party in it.
pub fn found_town(world: &mut World) {
    let in_town = |x| SpawnParams::at(Vector::new(x, 0.0, 0.0)).room(TOWN);
    world.spawn(Zone { gold: 4 * 40, heroes: 4 }, in_town(0.0));
    world.spawn(Shop::default(), in_town(-3.0));
    for (place, name) in PARTY.into_iter().enumerate() {
        let mut hero = Hero::default();
        (hero.name, hero.health.points, hero.purse.gold) = (name.into(), 100, 40);
        if place % 2 == 0 {
            world.spawn(Warrior(hero), in_town(0.0));
        } else {
            world.spawn(Mage(hero), in_town(0.0));
        }
    }
}
