use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(precision = 0.1)]
    value: i32,
}

fn main() {}
