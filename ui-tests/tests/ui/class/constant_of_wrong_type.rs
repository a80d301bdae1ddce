use replicate_core::prelude::*;

const RANGE: &str = "far";

#[derive(Actor, Default)]
#[actor(cull_distance = RANGE)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
