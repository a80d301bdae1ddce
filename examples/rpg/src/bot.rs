//! A player who shops, trades, and raids a dungeon with a partner.

use fastrand::Rng;
use replicate_runtime::World;
use replicate_runtime::prelude::*;

use crate::game::{Chest, Hero, Item, Monster, TOWN};

/// The next line to type.
pub fn think(world: &mut World, hero: ActorRef<Hero>, dungeon: usize, dice: &mut Rng) -> Option<String> {
    let (me, is_in_town) = (world.get(hero).ok()?, world.info(hero).ok()?.room() == TOWN);
    let (held, wanted) = (dice.choice(me.bag.items.iter().copied()), dice.choice(Item::ALL)?);
    let has_seller = world.iter::<Hero>().any(|(seller, other)| seller != hero && other.offer.is_some());
    Some(match (dice.u8(..20), held) {
        (..10, _) if has_seller => "accept".into(),
        (..6, Some(item)) if me.offer.is_none() => format!("sell {item:?} {}", dice.u8(1..20)),
        (6, Some(item)) => format!("consume {item:?}"),
        (7..10, _) if is_in_town => format!("go {dungeon}"),
        (10..15, _) if is_in_town => format!("buy {wanted:?}"),
        _ if is_in_town => {
            let goal = Vector::new(dice.f32() * -6.0, dice.f32() * 2.0, 0.0);
            return world.update(hero, |hero, cx| hero.walk(cx, goal)).ok().and(None);
        }
        _ if world.actors::<Monster>().next().is_some() => "attack".into(),
        _ if world.actors::<Chest>().next().is_some() => "open".into(),
        _ => "go".into(),
    })
}
