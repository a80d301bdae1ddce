use replicate_core::prelude::*;

#[derive(NetValue)]
enum Order {
    Wait,
    Equip(Weapon),
}

struct Weapon;

fn main() {}
