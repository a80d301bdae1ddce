use replicate_core::prelude::*;

struct Weapon;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    weapons: Vec<Weapon>,
}

fn main() {}
