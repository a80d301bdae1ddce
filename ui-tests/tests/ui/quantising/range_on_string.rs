use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(range = 0..=16)]
    value: String,
}

fn main() {}
