use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(simulated)]
    fn tick(&mut self, _: &mut Context<Self>, _dt: f32) {}
}

fn main() {}
