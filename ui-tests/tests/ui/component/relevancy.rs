use replicate_core::prelude::*;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated]
    points: u8,
}

#[actor]
impl Health {
    #[event]
    fn is_relevant_to(&self, _: &View) -> Option<bool> {
        None
    }
}

fn main() {}
