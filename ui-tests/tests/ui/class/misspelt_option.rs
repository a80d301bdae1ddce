use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(always_relevent)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
