use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(is_static, life_span = 5.0)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
