use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(state = Mode::Dead)]
    fn fire(&mut self, _: &mut Context<Self>, _power: u8) {}
}

fn main() {}
