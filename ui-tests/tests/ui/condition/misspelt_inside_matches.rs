use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = matches!(remote_rol, Role::SimulatedProxy))]
    ammo: u8,
}

fn main() {}
