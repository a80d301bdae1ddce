use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Tank {
    #[actor(base)]
    base: base_classes::levels::Level6,
}

#[actor]
impl Tank {
    #[function]
    fn add(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
