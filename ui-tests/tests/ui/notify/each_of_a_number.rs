use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify(each))]
    ammo: u8,
}

#[actor]
impl Pawn {
    fn on_rep_ammo(&mut self, _: &mut Context<Self>, _: ItemChange<usize, u8>) {}
}

fn main() {}
