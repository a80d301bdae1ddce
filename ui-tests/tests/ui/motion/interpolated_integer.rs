use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(interpolate)]
    health: u8,
}

fn main() {}
