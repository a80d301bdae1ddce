use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable, virtual)]
    fn fire(&mut self, _: &mut Context<Self>, _power: u8) {}
}

#[derive(Actor, Default)]
struct Tank {
    #[actor(base)]
    base: Pawn,
}

#[actor]
impl Tank {
    #[rpc(override)]
    fn fire(&mut self, _: &mut Context<Self>, _power: f32) {}
}

fn main() {}
