use replicate_core::prelude::*;

const LEAST: i32 = 0;
const MOST: i32 = 100;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(range = MOST..=LEAST)]
    health: i32,
}

fn main() {}
