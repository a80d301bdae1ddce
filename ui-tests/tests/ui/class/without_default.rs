use replicate_core::prelude::*;

#[derive(Actor)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
