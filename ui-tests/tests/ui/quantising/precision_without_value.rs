use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(precision)]
    value: f32,
}

fn main() {}
