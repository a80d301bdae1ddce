use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(range = 5..=5)]
    value: i32,
}

fn main() {}
