use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(range = 0..=1000)]
    value: u8,
}

fn main() {}
