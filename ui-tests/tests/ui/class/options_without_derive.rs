use replicate_core::prelude::*;

#[actor(kind = pawn)]
#[derive(Default)]
struct Pawn;

fn main() {}
