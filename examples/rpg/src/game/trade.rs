//! Buying from the shop, and from another hero.

use replicate_runtime::prelude::*;

use super::hero::{ARMS_LENGTH, Hero};
use super::items::{Item, Why};
use super::places::Shop;

#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
pub struct Offer {
    pub item: Item,
    pub price: u32,
}

#[actor(part = trade)]
impl Hero {
    #[rpc(server, reliable, reply = on_answer)]
    pub fn buy(&mut self, cx: &mut Context<Self>, item: Item) -> Result<String, Why> {
        let shop = cx.first::<Shop>();
        self.approach(cx, shop, ARMS_LENGTH)?;
        self.bag.check_space()?;
        cx.atomically(shop, |shop, _| self.purse.pay(&mut shop.till, item.price()))??;
        self.bag.items.push(item);
        Ok(format!("buys a {item:?}"))
    }

    #[rpc(server, reliable, reply = on_answer)]
    pub fn sell(&mut self, _: &mut Context<Self>, item: Item, price: u32) -> Result<String, Why> {
        self.bag.find(item)?;
        self.offer = Some(Offer { item, price });
        Ok(format!("offers a {item:?} for {price}"))
    }

    /// The buyer repeats the offer, since the seller may have changed it meanwhile.
    #[rpc(server, reliable, reply = on_answer)]
    pub fn accept(&mut self, cx: &mut Context<Self>, seller: ActorRef<Hero>, offer: Offer) -> Result<String, Why> {
        self.approach(cx, seller, 10.0 * ARMS_LENGTH)?;
        self.bag.check_space()?;
        cx.atomically(seller, |seller, _| {
            seller.offer.filter(|&standing| standing == offer).ok_or(Why::NoOffer)?;
            let place = seller.bag.find(offer.item)?;
            self.purse.pay(&mut seller.purse, offer.price)?;
            self.bag.items.push(seller.bag.items.remove(place));
            seller.offer = None;
            Ok(format!("trades {} gold for {}'s {:?}", offer.price, seller.name, offer.item))
        })?
    }
}
