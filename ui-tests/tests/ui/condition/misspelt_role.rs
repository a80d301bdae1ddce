use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = "Role == ROLE_Authorty")]
    ammo: u8,
}

fn main() {}
