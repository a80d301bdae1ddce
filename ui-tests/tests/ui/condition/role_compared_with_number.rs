use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = role == 3)]
    ammo: u8,
}

fn main() {}
