use replicate_core::prelude::*;

#[derive(Default)]
struct Thing;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(base)]
    thing: Thing,
}

fn main() {}
