use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(precision = 10.0, range = 0.0..=1.0)]
    value: f32,
}

fn main() {}
