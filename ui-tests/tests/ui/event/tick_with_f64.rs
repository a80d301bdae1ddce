use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn tick(&mut self, _: &mut Context<Self>, _dt: f64) {}
}

fn main() {}
