use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(life_span = -1.0)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
