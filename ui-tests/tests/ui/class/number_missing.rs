use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(net_priority)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
