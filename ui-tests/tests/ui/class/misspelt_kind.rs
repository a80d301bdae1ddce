use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(kind = pwan)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
