use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(remote_role = ROLE_SimulatedProxy)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
