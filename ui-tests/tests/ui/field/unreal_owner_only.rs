use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(owner_only)]
    health: i32,
}

fn main() {}
