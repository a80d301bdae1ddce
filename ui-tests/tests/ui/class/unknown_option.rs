use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(colour = 3)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
