use replicate_core::prelude::*;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated]
    points: u8,
}

#[derive(Actor, Default)]
struct Pawn {
    #[component(notify)]
    health: Health,
}

fn main() {}
