use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated = "bNetOwner"]
    health: i32,
}

fn main() {}
