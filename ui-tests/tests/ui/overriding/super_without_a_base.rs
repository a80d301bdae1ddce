use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[event]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        super.begin_play(cx);
    }
}

fn main() {}
