use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = COND_OwnerOnly)]
    ammo: u8,
}

fn main() {}
