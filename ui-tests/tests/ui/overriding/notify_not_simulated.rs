use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify)]
    ammo: u8,
}

#[actor]
impl Pawn {
    #[function(virtual)]
    fn on_rep_ammo(&mut self, _: &mut Context<Self>, _: u8) {}
}

fn main() {}
