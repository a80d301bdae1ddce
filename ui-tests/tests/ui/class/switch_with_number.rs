use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(hidden = 1)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
