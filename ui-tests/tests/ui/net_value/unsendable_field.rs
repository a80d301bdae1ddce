use replicate_core::prelude::*;

#[derive(NetValue)]
struct Loadout {
    weapon: Weapon,
}

struct Weapon;

fn main() {}
