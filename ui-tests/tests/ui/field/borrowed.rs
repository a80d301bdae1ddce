use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    name: &'static str,
}

fn main() {}
