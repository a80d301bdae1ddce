use replicate_core::prelude::*;

#[derive(Default)]
struct Weapon;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    weapon: Weapon,
}

fn main() {}
