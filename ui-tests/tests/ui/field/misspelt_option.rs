use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notfy)]
    health: i32,
}

fn main() {}
