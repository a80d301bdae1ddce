use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn crouch(&mut self, _: &mut Context<Self>, #[net(precision = 0.1)] _down: bool) {}
}

fn main() {}
