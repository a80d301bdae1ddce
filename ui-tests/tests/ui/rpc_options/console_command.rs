use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable, exec)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
