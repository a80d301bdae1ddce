use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(net_update_frequency = 0)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
