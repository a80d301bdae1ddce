use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(if net_owner)]
    ammo: u8,
}

fn main() {}
