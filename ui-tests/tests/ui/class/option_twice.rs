use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(hidden, hidden)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
