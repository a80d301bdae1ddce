use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(predicted, client_moved = 5.0)]
struct Hero;

impl Predict for Hero {
    type Input = ();
    type State = ();

    fn step(&mut self, _: &mut Context<Self>, _: &(), _: f32) {}
    fn save(&self) {}
    fn restore(&mut self, _: ()) {}
}

fn main() {}
