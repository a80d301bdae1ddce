use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor(server_cfg(unix))]
impl Pawn {
    #[event(authority)]
    fn begin_play(&mut self, _: &mut Context<Self>) {}
}

fn main() {}
