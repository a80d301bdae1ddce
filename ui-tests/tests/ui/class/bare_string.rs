use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor("Pawn")]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
