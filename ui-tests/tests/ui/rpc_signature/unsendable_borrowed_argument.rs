use replicate_core::prelude::*;

struct Weapon;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn equip(&mut self, _: &mut Context<Self>, _weapons: &[Weapon]) {}
}

fn main() {}
