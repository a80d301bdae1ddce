use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Door;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Door>) {}
}

fn main() {}
