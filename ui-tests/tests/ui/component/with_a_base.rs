use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[derive(ActorComponent, Default)]
struct Health {
    #[actor(base)]
    pawn: Pawn,
}

fn main() {}
