use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(predicted = "yes")]
struct Pawn;

fn main() {}
