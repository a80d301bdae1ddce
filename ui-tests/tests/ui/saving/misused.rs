use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[save]
struct Bare;

#[derive(Actor, Default)]
#[save(all, skip)]
struct Both;

#[derive(ActorComponent, Default)]
#[save(alias = "Wallet")]
struct Purse;

#[derive(Actor, Default)]
struct Hero {
    #[save(rename = "hp")]
    health: u8,
    #[save(precision = 0.1)]
    speed: f32,
    #[save]
    name: &'static str,
}

fn main() {}
