use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event(simulated, authority)]
    fn begin_play(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
