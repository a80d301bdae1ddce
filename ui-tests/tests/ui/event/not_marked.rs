use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    fn begin_play(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
