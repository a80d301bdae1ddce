//! What all heroes do. `classes.rs` overrides some of it, and `trade.rs` has the rest.

use replicate_runtime::prelude::*;

use super::components::{Bag, Buffs, Health, Purse};
use super::items::{Item, Why};
use super::places::{Chest, Monster, Zone};
use super::trade::Offer;

const SPEED: f32 = 6.0;
pub const ARMS_LENGTH: f32 = 2.0;

#[derive(NetValue, Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Up,
    Down,
}

impl State for Mode {
    fn is_simulated(&self) -> bool {
        false
    }
}

/// What has come of something that the player asked for.
pub struct Outcome {
    pub ticket: Ticket,
    pub text: Result<String, String>,
}

#[derive(Actor, Default)]
#[actor(kind = pawn, parts(trade), smoothing = interpolate)]
#[save(all)]
pub struct Hero {
    #[replicated]
    pub name: String,
    #[actor(state)]
    #[replicated]
    pub mode: Mode,
    #[component]
    pub health: Health,
    #[component]
    pub purse: Purse,
    #[component(if = net_owner)]
    pub bag: Bag,
    #[component]
    pub buffs: Buffs,
    #[replicated]
    pub offer: Option<Offer>,
    #[replicated(if = net_owner)]
    pub next_blow: Deadline,
    goal: Vector,
}

#[actor]
impl Hero {
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        let way = self.goal - cx.location();
        if self.mode == Mode::Up && way.length() > 0.0 {
            cx.set_location(cx.location() + way * (SPEED * dt / way.length()).min(1.0));
        }
    }

    #[rpc(server, reliable)]
    pub fn walk(&mut self, _: &mut Context<Self>, #[net(range = -50.0..=50.0)] goal: Vector) {
        self.goal = goal;
    }

    /// Checks that another actor is within reach, and walks to it if not.
    pub fn approach(&mut self, cx: &Context<Self>, other: ActorRef<impl ?Sized>, reach: f32) -> Result<(), Why> {
        let there = cx.info(other).ok().filter(|other| other.room() == cx.room()).ok_or(Why::NotHere)?.location();
        let is_near = (there - cx.location()).length() <= reach;
        self.goal = if is_near { cx.location() } else { there };
        if is_near { Ok(()) } else { Err(Why::TooFar) }
    }

    #[rpc(server, reliable, reply = on_answer)]
    pub fn travel(&mut self, cx: &mut Context<Self>, to: u8) -> Result<String, Why> {
        Zone::travel(cx, self.purse.gold, Room(to.into()))?;
        Ok(if to == 1 { "is in town".into() } else { format!("enters dungeon {to}") })
    }

    #[rpc(server, reliable, virtual, reply = on_answer)]
    pub fn attack(&mut self, cx: &mut Context<Self>, target: ActorRef<Monster>) -> Result<String, Why> {
        self.approach(cx, target, ARMS_LENGTH)?;
        self.strike(cx, vec![target], 15)
    }

    #[rpc(override, reply, state = Mode::Down)]
    fn attack(&mut self, _: &mut Context<Self>, _: ActorRef<Monster>) -> Result<String, Why> {
        Err(Why::NotYet)
    }

    /// Hurts monsters, and takes the gold of those that die.
    pub fn strike(
        &mut self,
        cx: &mut Context<Self>,
        targets: Vec<ActorRef<Monster>>,
        damage: u8,
    ) -> Result<String, Why> {
        if !self.next_blow.is_over(cx) {
            return Err(Why::NotYet);
        }
        self.next_blow = Deadline::after(cx, 0.4);
        let damage = damage * self.buffs.factor(Item::Elixir);
        let loot: u32 = cx.atomically(targets, |monsters, cx| {
            monsters.into_iter().map(|monster| monster.hurt(&mut cx.of(monster), damage, &mut self.purse)).sum()
        })?;
        Ok(if loot > 0 { format!("slays for {loot} gold") } else { format!("hits for {damage}") })
    }

    #[function(authority, virtual)]
    pub fn hurt(&mut self, cx: &mut Context<Self>, damage: u8) {
        self.health.points = self.health.points.saturating_sub(damage / self.buffs.factor(Item::Charm));
        if self.health.points == 0 {
            self.mode = Mode::Down;
            cx.set_timer(3.0, Self::get_up);
        }
    }

    fn get_up(&mut self, _: &mut Context<Self>) {
        (self.mode, self.health.points) = (Mode::Up, 50);
    }

    #[function(override, state = Mode::Down)]
    fn hurt(&mut self, _: &mut Context<Self>, _: u8) {}

    #[rpc(server, reliable, reply = on_answer)]
    pub fn open(&mut self, cx: &mut Context<Self>, chest: ActorRef<Chest>) -> Result<String, Why> {
        self.approach(cx, chest, ARMS_LENGTH)?;
        Ok(cx.atomically(chest, |chest, cx| chest.give(&mut cx.of(chest), self))?)
    }

    #[rpc(server, reliable, reply = on_answer)]
    pub fn consume(&mut self, cx: &mut Context<Self>, item: Item) -> Result<String, Why> {
        match self.bag.items.remove(self.bag.find(item)?) {
            Item::Potion => self.health.points = 100,
            _ => self.buffs.grant(&mut cx.of(&self.buffs), item, 5.0),
        }
        Ok(format!("uses the {item:?}"))
    }

    /// By now the call's changes have arrived, so the gold is current.
    pub fn on_answer(&mut self, cx: &mut Context<Self>, reply: Reply<Result<String, Why>>) {
        let text = match reply.result {
            Ok(Ok(deed)) => Ok(format!("{deed}, and has {} gold", self.purse.gold)),
            Ok(Err(why)) => Err(why.to_string()),
            Err(failure) => Err(failure.to_string()),
        };
        cx.emit(Outcome { ticket: reply.ticket, text });
    }
}
