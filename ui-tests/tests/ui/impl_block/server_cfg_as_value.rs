use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor(server_cfg = "server")]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
