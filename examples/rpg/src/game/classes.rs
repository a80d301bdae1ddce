//! The two kinds of hero. Everything else holds them as a `Hero`, and still reaches these overrides.

use replicate_runtime::prelude::*;

use super::hero::{ARMS_LENGTH, Hero};
use super::items::Why;
use super::places::Monster;

/// Wears armour.
#[derive(Actor, Default)]
pub struct Warrior(#[actor(base)] pub Hero);

#[actor]
impl Warrior {
    #[function(override)]
    fn hurt(&mut self, cx: &mut Context<Self>, damage: u8) {
        super.hurt(cx, damage.saturating_sub(3));
    }
}

/// Burns all the monsters around the target, from afar.
#[derive(Actor, Default)]
pub struct Mage(#[actor(base)] pub Hero);

#[actor]
impl Mage {
    #[rpc(override, reply)]
    fn attack(&mut self, cx: &mut Context<Self>, target: ActorRef<Monster>) -> Result<String, Why> {
        cx.as_base(self, |hero: &mut Hero, cx| {
            hero.approach(cx, target, 4.0 * ARMS_LENGTH)?;
            let caught = cx.within(cx.info(target)?.location(), 3.0).collect();
            hero.strike(cx, caught, 10)
        })
    }
}
