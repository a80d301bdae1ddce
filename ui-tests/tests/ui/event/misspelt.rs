use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn begin_paly(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
