use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable, validate)]
    fn fire(&mut self, _: &mut Context<Self>, _aim: Vector) {}
}

fn main() {}
