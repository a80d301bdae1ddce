use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(smoothing = interpolated)]
struct Pawn;

fn main() {}
