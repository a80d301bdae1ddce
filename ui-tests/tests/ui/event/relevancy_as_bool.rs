use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn is_relevant_to(&self, _: &replicate_core::View) -> bool {
        true
    }
}

fn main() {}
