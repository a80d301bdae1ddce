use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(always_relevant_distance = 20.0)]
struct Barrel;

fn main() {}
