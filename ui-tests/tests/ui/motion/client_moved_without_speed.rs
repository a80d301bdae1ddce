use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(client_moved)]
struct Hero;

fn main() {}
