//! What heroes, monsters, chests and the shop are made of.

use std::collections::BTreeMap;

use replicate_runtime::prelude::*;

use super::items::{Item, Why};

#[derive(ActorComponent, Default)]
#[save(all)]
pub struct Health {
    #[replicated(range = 0..=100)]
    pub points: u8,
}

#[derive(ActorComponent, Default)]
#[save(all)]
pub struct Purse {
    #[replicated]
    pub gold: u32,
}

impl Purse {
    pub fn empty_into(&mut self, other: &mut Self) -> u32 {
        other.gold += self.gold;
        std::mem::take(&mut self.gold)
    }

    pub fn pay(&mut self, payee: &mut Self, gold: u32) -> Result<(), Why> {
        self.gold = self.gold.checked_sub(gold).ok_or_else(|| Why::TooDear(gold - self.gold))?;
        payee.gold += gold;
        Ok(())
    }
}

#[derive(ActorComponent, Default)]
#[save(all)]
pub struct Bag {
    #[replicated(notify(each))]
    pub items: Vec<Item>,
}

#[actor]
impl Bag {
    pub fn check_space(&self) -> Result<(), Why> {
        if self.items.len() < 12 { Ok(()) } else { Err(Why::BagFull) }
    }

    pub fn find(&self, item: Item) -> Result<usize, Why> {
        self.items.iter().position(|&held| held == item).ok_or(Why::NoSuchItem)
    }

    fn on_rep_items(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, Item>) {
        if let ItemChange::Added { new, .. } | ItemChange::Changed { new, .. } = change {
            cx.emit(format!("gets a new {new:?}"));
        }
    }
}

/// The items that are in effect, and until when.
#[derive(ActorComponent, Default)]
#[save(all)]
pub struct Buffs {
    #[replicated]
    pub active: BTreeMap<Item, Deadline>,
}

#[actor]
impl Buffs {
    pub fn grant(&mut self, cx: &mut Context<Self>, item: Item, seconds: f32) {
        self.active.insert(item, Deadline::after(cx, seconds));
        cx.set_timer(seconds, Self::expire);
    }

    fn expire(&mut self, cx: &mut Context<Self>) {
        self.active.retain(|_, until| !until.is_over(cx));
    }

    /// 2 while the item is in effect, and else 1.
    pub fn factor(&self, item: Item) -> u8 {
        1 + u8::from(self.active.contains_key(&item))
    }
}
