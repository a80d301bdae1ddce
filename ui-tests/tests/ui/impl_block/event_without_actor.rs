use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

impl Pawn {
    #[event]
    fn begin_play(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
