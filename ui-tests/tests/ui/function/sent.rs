use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(server)]
    fn heal(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
