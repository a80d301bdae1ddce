use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn destroyed(&mut self, _: &mut Context<Self>, _cause: u8) {}
}

fn main() {}
