use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

impl Pawn {
    #[function]
    fn heal(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
