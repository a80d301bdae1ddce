//! The town, the dungeons, and what stands in them. Each is a room, and all have the same coordinates.

use replicate_runtime::prelude::*;

use super::components::{Health, Purse};
use super::hero::{ARMS_LENGTH, Hero};
use super::items::{Item, Why};

/// Every other room is a dungeon, which is made for the first hero who enters and goes with the last.
pub const TOWN: Room = Room(1);

/// A room's account of itself.
#[derive(Actor, Default)]
#[save(all)]
pub struct Zone {
    /// What all the room's purses hold.
    #[replicated]
    pub gold: u32,
    #[replicated]
    pub heroes: u8,
}

impl Zone {
    pub fn of(world: &replicate_runtime::World, room: Room) -> Option<ActorRef<Self>> {
        world.within_room(room, Vector::ZERO, 1.0).next()
    }

    /// Takes a hero who has so much gold to another room.
    pub fn travel(cx: &mut Context<Hero>, gold: u32, to: Room) -> Result<(), Why> {
        let (from, left) = (cx.room(), Self::of(cx.world(), cx.room()).ok_or(Why::NotHere)?);
        let entered = Self::of(cx.world(), to).unwrap_or_else(|| Self::dig(cx, to));
        let is_empty = cx.atomically((left, entered), |(left, entered), cx| {
            (left.gold, left.heroes) = (left.gold - gold, left.heroes - 1);
            (entered.gold, entered.heroes) = (entered.gold + gold, entered.heroes + 1);
            _ = cx.set_room(to);
            left.heroes == 0
        })?;
        if is_empty && from != TOWN {
            let contents = cx.world().within_room::<Purse>(from, Vector::ZERO, 100.0).map(ActorRef::upcast);
            contents.chain([left.upcast()]).for_each(|actor: ActorRef| _ = cx.destroy(actor));
        }
        Ok(())
    }

    fn dig(cx: &mut Context<Hero>, room: Room) -> ActorRef<Self> {
        let at = |x: f32, y: f32| SpawnParams::at(Vector::new(x, y, 0.0)).room(room);
        for y in [-4.0, 1.0, 3.0] {
            cx.spawn(Monster { health: Health { points: 40 }, hoard: Purse { gold: 7 } }, at(8.0, y));
        }
        cx.spawn(Chest { hoard: Purse { gold: 30 }, item: Item::ALL.get(room.0 as usize % 4).copied() }, at(12.0, 0.0));
        cx.spawn(Self { gold: 3 * 7 + 30, heroes: 0 }, at(0.0, 0.0))
    }
}

#[derive(Actor, Default)]
pub struct Shop {
    #[component]
    pub till: Purse,
}

#[derive(Actor, Default)]
#[actor(kind = pawn)]
pub struct Monster {
    #[component]
    health: Health,
    #[component]
    hoard: Purse,
}

#[actor]
impl Monster {
    #[event(authority)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        cx.set_repeating_timer(1.0, Self::bite);
    }

    fn bite(&mut self, cx: &mut Context<Self>) {
        if let Some(hero) = cx.within::<Hero>(cx.location(), 4.0 * ARMS_LENGTH).next() {
            cx.defer(hero, |hero, cx| hero.hurt(cx, 12));
        }
    }

    /// Returns the gold that its death has left to the victor.
    pub fn hurt(&mut self, cx: &mut Context<Self>, damage: u8, victor: &mut Purse) -> u32 {
        self.health.points = self.health.points.saturating_sub(damage);
        if self.health.points > 0 {
            return 0;
        }
        _ = cx.destroy(cx.this());
        self.hoard.empty_into(victor)
    }

    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        if cx.end_reason() == Some(EndReason::Destroyed) {
            cx.emit("sees a monster fall".to_string());
        }
    }
}

#[derive(Actor, Default)]
#[actor(kind = pickup)]
#[save(all)]
pub struct Chest {
    #[component]
    hoard: Purse,
    item: Option<Item>,
}

impl Chest {
    pub fn give(&mut self, cx: &mut Context<Self>, hero: &mut Hero) -> String {
        hero.bag.items.extend(self.item.filter(|_| hero.bag.check_space().is_ok()));
        _ = cx.destroy(cx.this());
        format!("finds {} gold in a chest", self.hoard.empty_into(&mut hero.purse))
    }
}
