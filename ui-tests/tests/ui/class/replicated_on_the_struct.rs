use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[replicated]
struct Pawn {
    health: i32,
}

fn main() {}
