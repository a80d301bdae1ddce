use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function]
    fn push(&mut self, _: &mut Context<Self>, #[net(precision = 0.1)] _force: f32) {}
}

fn main() {}
