use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    health: i32,
}

type Crew = Vec<(u8, Option<Box<Pawn>>)>;

#[derive(Actor, Default)]
struct Tank {
    crew: [Crew; 2],
}

fn main() {}
