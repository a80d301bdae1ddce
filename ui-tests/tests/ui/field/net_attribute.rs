use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    #[net(precision = 0.1)]
    fuel: f32,
}

fn main() {}
