use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event(authority)]
    fn is_relevant_to(&self, _: &replicate_core::View) -> Option<bool> {
        None
    }
}

fn main() {}
