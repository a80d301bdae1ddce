use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    const fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
