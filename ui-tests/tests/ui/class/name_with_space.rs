use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(name = "Big Pawn")]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
