use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(interpolate)]
struct Pawn;

fn main() {}
