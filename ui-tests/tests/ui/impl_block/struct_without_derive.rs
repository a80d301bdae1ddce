use replicate_core::prelude::*;

#[derive(Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
