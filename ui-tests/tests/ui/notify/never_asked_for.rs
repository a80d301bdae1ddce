use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    health: i32,
}

#[actor]
impl Pawn {
    fn on_rep_health(&mut self, _: &mut Context<Self>, _old: i32) {}
}

fn main() {}
