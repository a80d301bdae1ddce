use replicate_core::prelude::*;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated]
    points: u8,
}

#[actor]
impl Health {
    #[function(virtual)]
    fn hurt(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
