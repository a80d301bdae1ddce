use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = self.is_alive())]
    ammo: u8,
}

fn main() {}
