use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable, reply = on_bought)]
    fn buy(&mut self, _: &mut Context<Self>) -> u32 {
        1
    }

    fn on_bought(&mut self, _: &mut Context<Self>, _: u32) {}
}

fn main() {}
