use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Tank {
    #[actor(base)]
    base: base_classes::strict::Turret,
}

#[actor]
impl Tank {
    #[function]
    fn heal(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
