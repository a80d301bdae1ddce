use replicate_core::prelude::*;

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Weapon;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    weapon: Weapon,
}

fn main() {}
