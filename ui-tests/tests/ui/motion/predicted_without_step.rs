use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(predicted)]
struct Pawn;

fn main() {}
