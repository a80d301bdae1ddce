use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(server_cfg(feature = "server"))]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
