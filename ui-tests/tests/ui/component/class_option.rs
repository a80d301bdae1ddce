use replicate_core::prelude::*;

#[derive(ActorComponent, Default)]
#[actor(always_relevant)]
struct Health {
    #[replicated]
    points: u8,
}

fn main() {}
