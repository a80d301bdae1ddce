use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(pawn)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
