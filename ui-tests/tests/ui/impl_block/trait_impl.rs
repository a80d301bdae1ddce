use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

trait Armed {
    fn fire(&mut self, cx: &mut Context<Pawn>);
}

#[actor]
impl Armed for Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
