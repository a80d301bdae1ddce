use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[actor]
    health: i32,
}

fn main() {}
