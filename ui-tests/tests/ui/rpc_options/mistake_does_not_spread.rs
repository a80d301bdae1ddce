use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server)]
    fn fire(&mut self, _: &mut Context<Self>, #[net(range = 0..=3)] _weapon: u8) {}

    #[event]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        self.fire(cx, 1);
    }
}

fn main() {}
