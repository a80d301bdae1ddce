use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify = true)]
    health: i32,
}

fn main() {}
