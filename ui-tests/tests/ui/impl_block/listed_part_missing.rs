use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(parts(combat))]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
