use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(condition = net_owner)]
    health: i32,
}

fn main() {}
