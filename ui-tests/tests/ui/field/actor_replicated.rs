use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(replicated)]
    health: i32,
}

fn main() {}
