use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    health: i32,
    #[replicated(if = "Level.NetMod == NM_Client")]
    ammo: u8,
}

fn main() {}
