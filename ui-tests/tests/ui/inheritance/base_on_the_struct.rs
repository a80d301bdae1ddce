use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Thing;

#[derive(Actor, Default)]
#[actor(extends = Thing)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
