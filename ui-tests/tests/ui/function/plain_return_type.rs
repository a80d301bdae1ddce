use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function]
    fn heal(&mut self, _: &mut Context<Self>) -> i32 {
        1
    }
}

fn main() {}
