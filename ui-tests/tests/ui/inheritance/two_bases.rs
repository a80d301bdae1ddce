use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Thing;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(base)]
    thing: Thing,
    #[actor(base)]
    other: Thing,
}

fn main() {}
