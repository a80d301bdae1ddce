use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Score(#[replicated(notify)] i32);

fn main() {}
