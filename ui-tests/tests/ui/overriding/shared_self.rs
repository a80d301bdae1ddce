use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(virtual)]
    fn look(&self, _: &Context<Self>) {}
}

fn main() {}
