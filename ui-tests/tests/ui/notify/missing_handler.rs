use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify)]
    health: i32,
}

fn main() {}
