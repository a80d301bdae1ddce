use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = "self.health")]
    ammo: u8,
}

fn main() {}
