use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    health: i32,
}

#[derive(Actor, Default)]
struct Tank {
    #[actor(base)]
    base: Pawn,
}

#[actor]
impl Tank {
    fn on_rep_health(&mut self, _: &mut Context<Self>, _old: i32) {}
}

fn main() {}
