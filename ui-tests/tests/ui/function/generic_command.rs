use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(exec)]
    fn say<T>(&mut self, _: &mut Context<Self>, _text: T) {}
}

fn main() {}
