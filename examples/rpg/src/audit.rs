//! Checks on what a client shows.

use std::collections::BTreeMap;

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use crate::game::{Health, Hero, Item, Purse, Zone};

/// Counts a client's gold on every frame.
#[derive(Default)]
pub struct Treasurer {
    /// The room that has arrived in full. Until then, purses are missing.
    arrived: Option<ActorRef<Zone>>,
    /// The frames on which it has waited for that.
    waited: u32,
    counted: u32,
}

impl Treasurer {
    pub fn count(&mut self, world: &World) -> Result<(), String> {
        let zone = world.iter::<Zone>().next();
        let gold: u32 = world.iter::<Purse>().map(|(_, purse)| purse.gold).sum();
        match zone {
            Some((id, zone)) if zone.gold == gold => {
                (self.arrived, self.waited, self.counted) = (Some(id), 0, self.counted + 1)
            }
            Some((id, zone)) if self.arrived == Some(id) || gold > zone.gold || self.waited > 300 => {
                return Err(format!("the purses hold {gold} gold, in a room that has {}", zone.gold));
            }
            _ => (self.arrived, self.waited) = (None, self.waited + 1),
        }
        Ok(())
    }

    /// After a rejoin, purses are brought up to date one by one.
    pub fn start_over(&mut self) {
        (self.arrived, self.waited) = (None, 0);
    }

    pub fn has_room(&self) -> bool {
        self.arrived.is_some()
    }

    pub fn frames(&self) -> u32 {
        self.counted
    }
}

/// All that the player of a hero may know, as one machine has it. `is_all` takes in whatever else that machine has.
pub fn describe(world: &World, hero: ActorRef<Hero>, is_all: bool) -> BTreeMap<ActorRef<Purse>, String> {
    let room = world.info(hero).map(|hero| hero.room()).ok();
    let about = |(id, purse): (ActorRef<Purse>, &Purse)| {
        let info = world.info(id).ok().filter(|info| is_all || Some(info.room()) == room)?;
        let health = world.component::<Health>(id).map(|health| health.points).ok();
        let person = world.get_as::<Hero>(id).ok().map(|other| {
            let bag = if is_all || world.cast(id) == Some(hero) { &other.bag.items[..] } else { &[] };
            (&other.name, &other.buffs.active, other.offer, bag)
        });
        Some((id, format!("{} gold in {}, health {health:?}, {person:?}", purse.gold, info.room())))
    };
    world.iter::<Purse>().filter_map(about).collect()
}

/// The gold and the items of everything that has a purse.
pub fn holdings(world: &World) -> BTreeMap<ActorRef<Purse>, (u32, Vec<Item>)> {
    let items = |id| world.get_as::<Hero>(id).map(|hero| hero.bag.items.clone()).unwrap_or_default();
    world.iter::<Purse>().map(|(id, purse)| (id, (purse.gold, items(id)))).collect()
}
