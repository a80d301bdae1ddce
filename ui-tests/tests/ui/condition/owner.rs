use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = owner)]
    ammo: u8,
}

fn main() {}
