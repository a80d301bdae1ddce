use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>, rounds: u8) {
        let _left: u16 = rounds;
    }
}

fn main() {}
