use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = self.health = 0)]
    ammo: u8,
}

fn main() {}
