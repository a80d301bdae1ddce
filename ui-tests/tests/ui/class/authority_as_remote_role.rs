use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(remote_role = Authority)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
