use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(reliable)]
    health: i32,
}

fn main() {}
