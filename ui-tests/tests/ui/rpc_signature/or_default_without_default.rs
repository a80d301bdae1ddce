use replicate_core::prelude::*;

struct Shot;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable, or_default)]
    fn fire(&mut self, _: &mut Context<Self>) -> Shot {
        Shot
    }
}

fn main() {}
