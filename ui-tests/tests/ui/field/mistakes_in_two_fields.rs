use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notfy)]
    health: i32,
    #[replicated(if = net_ownr)]
    ammo: u8,
}

fn main() {}
