use replicate_core::prelude::*;

trait Damageable {}

#[derive(Actor, Default)]
#[actor(implements(Damageable))]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {}
