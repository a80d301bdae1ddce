use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = world.get(viewer)?.class_name() == "Admin")]
    ammo: u8,
}

fn main() {}
