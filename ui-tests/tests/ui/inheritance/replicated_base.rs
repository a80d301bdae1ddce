use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Thing;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(base)]
    #[replicated]
    thing: Thing,
}

fn main() {}
