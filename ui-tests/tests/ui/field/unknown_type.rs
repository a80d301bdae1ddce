use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    weapon: Waepon,
}

fn main() {}
