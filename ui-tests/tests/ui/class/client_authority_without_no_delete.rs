use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(client_authoritative)]
struct Pawn;

fn main() {}
