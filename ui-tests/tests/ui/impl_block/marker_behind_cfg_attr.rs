use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[cfg_attr(all(), rpc(server, reliable))]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
