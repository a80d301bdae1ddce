use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    health: i32,
}

#[derive(Actor, Default)]
struct Tank {
    #[replicated]
    driver: Pawn,
}

fn main() {}
