use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify(each))]
    ammo: Vec<u8>,
}

#[actor]
impl Pawn {
    fn on_rep_ammo(&mut self, _: &mut Context<Self>, _: Vec<u8>) {}
}

fn main() {}
