use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(state)]
    phase: u8,
}

fn main() {}
