use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(kind = pwan, hiden, net_priority = 0)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
