use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(authority)]
    fn heal(&mut self, _amount: i32) {}
}

fn main() {}
