use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(exec)]
    #[rpc(server, reliable)]
    fn god(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
