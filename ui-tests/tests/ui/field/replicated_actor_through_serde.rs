use replicate_core::prelude::*;

#[derive(Actor, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Pawn {
    secret: u8,
}

#[derive(Actor, Default)]
struct Tank {
    #[replicated]
    crew: Vec<Pawn>,
}

fn main() {}
