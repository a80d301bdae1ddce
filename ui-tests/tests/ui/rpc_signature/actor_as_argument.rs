use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Door;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn open(&mut self, _: &mut Context<Self>, _door: &Door) {}
}

fn main() {}
