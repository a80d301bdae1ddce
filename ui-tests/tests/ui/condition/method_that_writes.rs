use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(if = self.spend())]
    ammo: u8,
}

impl Pawn {
    fn spend(&mut self) -> bool {
        self.ammo -= 1;
        true
    }
}

fn main() {}
