use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(always_relevant, only_relevant_to_owner)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
