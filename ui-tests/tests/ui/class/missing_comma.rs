use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(hidden always_relevant)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
