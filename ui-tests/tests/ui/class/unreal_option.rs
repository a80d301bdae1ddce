use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(NetUpdateFrequency = 10)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
