use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn begin_play(&mut self) {}
}

fn main() {}
