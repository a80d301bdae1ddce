use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(range = 0..100)]
    value: i32,
}

fn main() {}
