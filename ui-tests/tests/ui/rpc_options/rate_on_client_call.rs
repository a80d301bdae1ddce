use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(client, reliable, rate = 10)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
