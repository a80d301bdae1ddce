use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(always_relevant, cull_distance = 100.0)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
