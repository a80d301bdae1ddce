use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = net_owner and net_initial)]
    ammo: u8,
}

fn main() {}
