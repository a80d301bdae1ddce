use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(cull_distance = "100")]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
