use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    on_hit: Option<Box<dyn Fn()>>,
}

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

fn classes() -> replicate_core::Classes {
    replicate_core::Classes::new().with::<Pawn>()
}

fn main() {}
