use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event(simulated)]
    fn state_code(&mut self, _: &mut Context<Self>, _dt: f32) {}
}

fn main() {}
