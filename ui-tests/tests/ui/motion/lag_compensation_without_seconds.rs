use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(lag_compensation)]
struct Pawn;

fn main() {}
