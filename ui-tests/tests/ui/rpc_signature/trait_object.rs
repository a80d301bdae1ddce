use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn say(&mut self, _: &mut Context<Self>, _text: &dyn ToString) {}
}

fn main() {}
