use replicate_core::prelude::*;

#[actor(kind = pawn)]
#[derive(Actor, Default)]
struct Pawn;

fn main() {}
