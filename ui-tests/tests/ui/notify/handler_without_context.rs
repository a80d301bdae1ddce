use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(notify)]
    health: i32,
}

#[actor]
impl Pawn {
    fn on_rep_health(&mut self, _old: i32) {}
}

fn main() {}
