//! What a player can type, and a bot too. Each order becomes a call to the server.

use replicate_runtime::prelude::*;

use crate::game::{Chest, Hero, Item, Monster, Player, TOWN};

#[actor]
impl Player {
    /// Says what is here.
    #[function(exec, simulated, or_default)]
    fn look(&mut self, cx: &mut Context<Self>) -> String {
        let mut lines =
            vec![format!("{} monsters, {} chests", cx.actors::<Monster>().count(), cx.actors::<Chest>().count())];
        for (_, hero) in cx.iter_others::<Hero>() {
            let buffs =
                hero.buffs.active.iter().map(|(item, until)| format!(", {item:?} {:.0} s", until.remaining(cx)));
            let offer = hero.offer.map(|offer| format!(", sells a {:?} for {}", offer.item, offer.price));
            let rest: String =
                buffs.chain(offer).chain(hero.bag.items.iter().map(|item| format!(" [{item:?}]"))).collect();
            lines.push(format!("{}: {} health, {} gold{rest}", hero.name, hero.health.points, hero.purse.gold));
        }
        lines.join("\n")
    }

    /// Goes to a dungeon, from 2 up, or without a number to town.
    #[function(exec, simulated)]
    fn go(&mut self, cx: &mut Context<Self>, dungeon: Option<u8>) {
        self.ask(cx, |hero, cx| hero.travel(cx, dungeon.unwrap_or(TOWN.0 as u8)));
    }

    /// Attacks a monster, or walks up to it.
    #[function(exec, simulated)]
    fn attack(&mut self, cx: &mut Context<Self>) {
        self.ask(cx, |hero, cx| hero.attack(cx, cx.first()));
    }

    /// Opens a chest, or walks up to it.
    #[function(exec, simulated)]
    fn open(&mut self, cx: &mut Context<Self>) {
        self.ask(cx, |hero, cx| hero.open(cx, cx.first()));
    }

    /// Uses a potion, an elixir or a charm.
    #[function(exec, simulated)]
    fn consume(&mut self, cx: &mut Context<Self>, item: Item) {
        self.ask(cx, |hero, cx| hero.consume(cx, item));
    }

    /// Buys from the shop in town, or walks up to it.
    #[function(exec, simulated)]
    fn buy(&mut self, cx: &mut Context<Self>, item: Item) {
        self.ask(cx, |hero, cx| hero.buy(cx, item));
    }

    /// Offers an item to the other heroes.
    #[function(exec, simulated)]
    fn sell(&mut self, cx: &mut Context<Self>, item: Item, price: u32) {
        self.ask(cx, |hero, cx| hero.sell(cx, item, price));
    }

    /// Takes up the cheapest offer of another hero.
    #[function(exec, simulated)]
    fn accept(&mut self, cx: &mut Context<Self>) {
        let offers = cx.iter_others::<Hero>().filter_map(|(seller, hero)| Some((seller, hero.offer?)));
        match offers.filter(|&(seller, _)| seller != self.hero).min_by_key(|(_, offer)| offer.price) {
            Some((seller, offer)) => self.ask(cx, |hero, cx| hero.accept(cx, seller, offer)),
            None => cx.emit("finds no offer".to_string()),
        }
    }

    fn ask(&self, cx: &mut Context<Self>, call: impl FnOnce(&mut Hero, &mut Context<Hero>) -> Ticket) {
        if let Ok(ticket) = cx.update(self.hero, call) {
            cx.emit(ticket);
        }
    }
}
