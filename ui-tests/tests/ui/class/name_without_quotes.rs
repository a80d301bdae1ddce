use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(name = Hero)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
