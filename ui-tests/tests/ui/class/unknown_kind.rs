use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(kind = monster)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
