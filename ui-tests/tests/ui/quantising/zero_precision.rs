use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(precision = 0.0)]
    value: f32,
}

fn main() {}
