use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _ammo: &mut u8) {}
}

fn main() {}
