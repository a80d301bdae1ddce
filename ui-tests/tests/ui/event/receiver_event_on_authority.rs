use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event(authority)]
    fn torn_off(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
