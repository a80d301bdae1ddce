use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(if = net_owner, if = net_initial)]
    ammo: u8,
}

fn main() {}
