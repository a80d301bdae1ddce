use replicate_core::prelude::*;

#[derive(Clone, Default, PartialEq, serde::Serialize)]
struct Weapon;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    weapon: Weapon,
}

fn main() {}
