use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(client, reliable, if = net_owner)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
