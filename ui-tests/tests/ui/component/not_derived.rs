use replicate_core::prelude::*;

#[derive(Default)]
struct Health;

#[derive(Actor, Default)]
struct Pawn {
    #[component]
    health: Health,
}

fn main() {}
