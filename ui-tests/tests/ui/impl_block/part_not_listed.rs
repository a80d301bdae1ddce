use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor(part = combat)]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
